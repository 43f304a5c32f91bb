package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

func loadSections(l *result.Load) []section {
	counts, _, _ := l.Paced()
	lost, y := counts.Failed+counts.Unsent, yieldOf(l)
	figures := []fact{
		{y.noun + " a second", Rate(y.rate), plain},
		{y.timed + "p50 latency", optional(y.latency.P50, Seconds), plain},
		{y.timed + "p99 latency", optional(y.latency.P99, Seconds), plain},
		{"failed", Count(lost), badIf(lost > 0)},
	}
	sections := append([]section{
		{Title: loadTitle(l), Rank: setting, Remarks: []remark{{Text: loadAsked(l)}}},
		{Rank: answer, Remarks: loadHeadlines(l), Figures: figures},
		loadFacts(l), latencySection(l), {Charts: loadPlots(l)},
	}, shares(l)...)
	percentiles := section{Title: "All percentiles", Room: onPage, Fold: folded, Table: newTable("percentile", "latency")}
	for _, p := range l.Percentiles {
		percentiles.Table.add([]string{percentile(p.Percent), preciseMillis(p.Seconds)})
	}
	if !l.FullTable {
		return append(sections, percentiles)
	}
	percentiles.Room, percentiles.Fold = onScreen, unfolded
	return append(sections, percentiles, histogramSection(l.Histogram))
}

// histogramSection draws with characters, for formats without charts.
func histogramSection(buckets []result.Bucket) section {
	const longestBar = 40 // With the two numbers, that fills 80 columns at most.
	t := table{Columns: []column{{Title: "up to", Numeric: true}, {Title: "requests", Numeric: true}, {}}}
	fullest := slices.Max(append(each(buckets, func(b result.Bucket) int64 { return b.Count }), 1))
	for _, b := range buckets {
		t.add([]string{Seconds(b.To), Count(b.Count), strings.Repeat("■", int(float64(max(b.Count, 0))/float64(fullest)*longestBar))})
	}
	return section{Title: "Histogram", Fold: folded, Table: t}
}

func loadTitle(l *result.Load) string {
	if len(l.Targets) > 1 && l.Journeys == nil {
		return l.Asked.Target + " and other targets"
	}
	return l.Asked.Target
}

// loadAsked says what load was asked for.
func loadAsked(l *result.Load) string {
	a := l.Asked
	var pace, depth string
	switch {
	case a.RampFrom != a.RampTo:
		pace = fmt.Sprintf("ramp from %s to %s a second", Rate(a.RampFrom), Rate(a.RampTo))
	case a.Rate > 0:
		pace = "open loop at " + Rate(a.Rate) + " a second"
	default:
		pace = "closed loop"
	}
	if a.Pipeline > 1 {
		depth = fmt.Sprintf("up to %d in flight on each", a.Pipeline)
	}
	return joinSome(", ", plural(a.Connections, "connection"), depth, a.Protocol, pace, Elapsed(l.Seconds))
}

// loadHeadlines is the answer: what the server did, and what the checks made of it.
func loadHeadlines(l *result.Load) []remark {
	var b section
	if s := l.Search; s != nil && s.Rate != nil {
		b.say("The highest rate that passed every check is "+Rate(*s.Rate)+" a second.", strong)
	} else if s != nil {
		b.say("No rate passed every check.", bad)
	}
	r, _, noun := l.Paced()
	y := yieldOf(l)
	text := Rate(y.rate) + " " + y.noun + " a second"
	if y.latency.P50 != nil && y.latency.P99 != nil {
		text += fmt.Sprintf(", %sp50 %s, p99 %s", y.timed, Seconds(*y.latency.P50), Seconds(*y.latency.P99))
	}
	switch lost := r.Failed + r.Unsent; {
	case r.OK == 0 && (l.Streams == nil || r.Unfinished == 0):
		b.say("No "+noun+" succeeded.", bad)
	case lost == 0:
		b.say(text+"; none failed.", strong)
	case r.Unsent > 0:
		b.say(text+"; "+Percent(float64(lost)/float64(r.Sent+r.Unsent))+" failed or were never sent.", bad)
	default:
		b.say(text+"; "+Percent(float64(lost)/float64(r.Sent))+" failed.", bad)
	}
	for _, c := range l.Checks {
		measured := joinSome("; ", "measured "+optional(c.Value, checkFormat(c.Unit)), c.Reason)
		if c.Value == nil {
			measured = joinSome("; ", "nothing to measure", c.Reason)
		}
		if c.Passed {
			b.say(fmt.Sprintf("Check passed: --fail-on %s did not trip (%s).", c.Expr, measured), good)
		} else {
			b.say(fmt.Sprintf("Check failed: --fail-on %s tripped (%s).", c.Expr, measured), bad)
		}
	}
	return b.Remarks
}

func checkFormat(unit string) func(float64) string {
	switch unit {
	case "sec":
		return Seconds
	case "fraction":
		return Percent
	case "1/sec":
		return func(v float64) string { return Rate(v) + " a second" }
	}
	return Rate
}

// counted writes "12 failed", or nothing when there were none.
func counted(n int64, what string) string {
	if n == 0 {
		return ""
	}
	return Count(n) + " " + what
}

func badIf(wrong bool) tone {
	if wrong {
		return bad
	}
	return plain
}

func loadFacts(l *result.Load) section {
	b := section{Rank: finding}
	stateJourneys(&b, l)
	stateCounts(&b, "Requests", "sent", l.Requests)
	statuses := each(slices.Sorted(maps.Keys(l.Status)), func(code string) string { return code + ": " + Count(l.Status[code]) })
	b.state("Status", strings.Join(statuses, "; "), plain)
	for _, class := range slices.Sorted(maps.Keys(l.Errors)) {
		text := class + ": " + Count(l.Errors[class])
		if example := l.ErrorExamples[class]; example != "" {
			text += " (" + example + ")"
		}
		b.state("Error", text, bad)
	}
	b.state("Error", counted(l.BodyMismatches, "did not match --expect-body"), bad)
	if l.BodyBytes > 0 && l.Seconds > 0 {
		b.state("Bodies", Bytes(float64(l.BodyBytes))+", "+Bytes(float64(l.BodyBytes)/l.Seconds)+"/s", plain)
	}
	b.state("Sockets", joinSome(", ", counted(l.Reconnects, "reconnected"), counted(l.Retries, "requests retried")), plain)
	if g := l.Generator; g.CPUPerRequest != nil {
		text, tone := fmt.Sprintf("%s of CPU a request, %s, %s busy", Seconds(*g.CPUPerRequest), plural(g.Workers, "worker"), Percent(g.Busy)), plain
		if g.Limited {
			text, tone = text+"; it set the pace", doubted
		}
		b.state("Generator", text, tone)
	}
	b.Facts = append(b.Facts, serverFacts(l.Server)...)
	return b
}

func latencyValues(l result.Latency) []*float64 {
	return []*float64{l.Mean, l.P50, l.P75, l.P90, l.P95, l.P99, l.P999, l.Max}
}

func latencyNames() []string {
	return []string{"mean", "p50", "p75", "p90", "p95", "p99", "p99.9", "max"}
}

func latencySection(l *result.Load) section {
	t := newTable("", latencyNames()...)
	add := func(name string, latency *result.Latency) {
		if latency != nil && latency.Max != nil {
			t.add(append([]string{name}, each(latencyValues(*latency), func(v *float64) string { return optional(v, Seconds) })...))
		}
	}
	addLatencies(l, add)
	add("Failures", l.FailureLatency)
	add("Lateness", l.Generator.Lateness)
	return section{Rank: finding, Table: t}
}

// shares tabulates the parts of a run: its targets, its agents and the steps
// of its search.
func shares(l *result.Load) []section {
	const longTable = 20
	start := func(name string, more ...column) table {
		t := newTable(name, "req/s", "ok", "failed", "p50", "p99")
		t.Columns[2].Optional = true
		return table{Columns: append(t.Columns, more...)}
	}
	add := func(t *table, name string, rate float64, ok, failed int64, latency result.Latency, more ...cell) {
		rest := append([]cell{{Count(failed), badIf(failed > 0)}}, cells(optional(latency.P50, Seconds), optional(latency.P99, Seconds))...)
		t.add([]string{name, Rate(rate), Count(ok)}, append(rest, more...)...)
	}
	targets, steps := start("target"), start("asked", column{Title: "checks"})
	title := "Targets"
	if l.Journeys != nil {
		title, targets.Columns[0].Title, steps.Columns[1].Title = "Steps", "step", "journeys/s"
	}
	agents := start("agent", column{Title: "busy", Numeric: true, Optional: true}, column{})
	for _, t := range l.Targets {
		add(&targets, t.Name, t.Rate, t.OK, t.Failed, t.Latency)
	}
	for _, a := range l.Agents {
		lost := cell{Tone: bad}
		if a.Lost {
			lost.Text = "lost"
		}
		add(&agents, a.Name, a.Rate, a.Requests.OK, a.Requests.Failed, a.Latency, cell{Text: Percent(a.Generator.Busy)}, lost)
	}
	if l.Search != nil {
		for _, s := range l.Search.Steps {
			checks := cell{"passed", good}
			if !s.Passed {
				checks = cell{joinSome(" ", "failed", strings.Join(s.Tripped, ", ")), bad}
			}
			add(&steps, Rate(s.Asked), s.Rate, s.Requests.OK, s.Requests.Failed+s.Requests.Unsent, s.Latency, checks)
		}
	}
	titled := func(title string, t table) section {
		return section{Title: title, Fold: foldIf(len(t.Rows) > longTable), Table: t}
	}
	return []section{titled("Rates tried", steps), titled(title, targets), titled("Agents", agents)}
}
