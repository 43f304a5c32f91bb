package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// groupBy splits list by key. Groups and their members keep their order.
func groupBy[T any, K comparable](list []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range list {
		i, ok := index[key(item)]
		if !ok {
			i = len(groups)
			index[key(item)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// group is comparisons that can share a table: one level, package, primary
// metric and margin.
type group []result.Comparison

func groupsOf(comparisons []result.Comparison) []group {
	type key struct {
		level               result.Level
		study, pkg, primary string
		margin              float64
	}
	var groups []group
	for _, g := range groupBy(comparisons, func(c result.Comparison) key {
		return key{c.Level, c.Study, c.Package, c.Primary, c.Margin}
	}) {
		groups = append(groups, g)
	}
	return groups
}

// cases splits the group into the variants that share a case and a baseline.
func (g group) cases() [][]result.Comparison {
	return groupBy(g, func(c result.Comparison) [3]string { return [3]string{c.Package, c.Case, c.Baseline} })
}

func (g group) title() string {
	c := g[0]
	switch {
	case c.Level == result.HTTP && (c.Study != "" || c.Package == ""):
		return "Under HTTP load"
	case c.Level == result.HTTP:
		return c.Package + " under HTTP load"
	case c.Study != "" || c.Package == "":
		return "Benchmarks"
	}
	return c.Package
}

// subtitle says what the group's verdicts are about.
func (g group) subtitle() string {
	return perOp(g[0].Level, g[0].Primary) + ", margin " + roundPercent(g[0].Margin)
}

// measure is how a metric's values are shown.
type measure struct {
	title  string
	format func(float64) string
}

const throughput = "req/s"

// perOp names a metric as its changes are reckoned: "time/req", though its
// values are shown as requests a second.
func perOp(level result.Level, unit string) string {
	title := strings.Replace(unit, "-sec", "", 1)
	switch unit {
	case result.SecPerOp:
		title = "time/op"
	case result.CPUPerOp:
		title = "CPU/op"
	case result.BytesPerOp:
		title = "bytes/op"
	}
	if level == result.HTTP {
		return strings.Replace(title, "/op", "/req", 1)
	}
	return title
}

func measureOf(level result.Level, unit string) measure {
	if level == result.HTTP && unit == result.SecPerOp {
		return measure{throughput, func(v float64) string {
			if v <= 0 {
				return unknown
			}
			return Rate(1 / v)
		}}
	}
	if level == result.HTTP && unit == "gc-cycles/op" {
		return measure{"GCs/million req", func(v float64) string { return Number(v * 1e6) }}
	}
	return measure{perOp(level, unit), func(v float64) string { return Value(unit, v) }}
}

// sides formats both values of one metric.
func sides(c result.Comparison, unit string) (baseline, variant string) {
	m, ok := c.Metrics[unit]
	if !ok {
		return unknown, unknown
	}
	return valueOf(c, unit, m.Baseline), valueOf(c, unit, m.Variant)
}

// valueOf keeps every digit of an exact count, so that 1,001 differs from 1,000.
func valueOf(c result.Comparison, unit string, v float64) string {
	switch whole := c.Metrics[unit].Exact && v == math.Round(v); {
	case whole && unit == result.AllocsPerOp:
		return Count(int64(v))
	case whole && unit == result.BytesPerOp:
		return Count(int64(v)) + " B"
	}
	return measureOf(c.Level, unit).format(v)
}

// valueBeside formats a variant's value to stand beside the baseline's in shown.
// The machine's speed drifts, and each variant was paired with the baseline in
// its own rounds. So times and the primary metric keep that ratio, and agree
// with the change.
func valueBeside(shown, c result.Comparison, unit string) string {
	m, ok := c.Metrics[unit]
	if !ok {
		return unknown
	}
	drifts := unit == c.Primary || isRate(unit) || measures(unit, "sec")
	if baseline := shown.Metrics[unit].Baseline; drifts && baseline > 0 && m.Baseline > 0 {
		m.Variant *= baseline / m.Baseline
	}
	return valueOf(c, unit, m.Variant)
}

// table has a row for each case when the same two variants meet in all of
// them, as two revisions do. Otherwise it has a row for each variant, which
// leaves room for more metrics: so too in a study, and for a lone server.
func (g group) table() table {
	lone := len(g) == 1 && g[0].Level == result.HTTP
	if !lone && g[0].Study == "" && !slices.ContainsFunc(g, func(c result.Comparison) bool {
		return c.Baseline != g[0].Baseline || c.Variant != g[0].Variant
	}) {
		return g.pairTable().withReach()
	}
	return g.variantTable().withReach()
}

func verdictColumns() []column { return []column{{Title: "result"}, {Title: "interval"}} }

func verdictCells(c result.Comparison) []cell {
	interval := bounds(c)
	if interval == "" && c.Verdict == result.Inconclusive && timed(c) {
		interval = "too few rounds"
	}
	return []cell{{outcome(c), toneOf(c.Verdict)}, {interval, faint}}
}

func (g group) pairTable() table {
	t := newTable("", g[0].Baseline, g[0].Variant)
	t.Columns = append(t.Columns, verdictColumns()...)
	for i, c := range g {
		baseline, variant := sides(c, c.Primary)
		t.Rows = append(t.Rows, row{
			Cells:      append(cells(c.Case, baseline, variant), verdictCells(c)...),
			Note:       memoryNote(c),
			Comparison: &g[i],
		})
	}
	return t
}

// memoryNote tells of a sure change in allocation, for which a pair table has
// no column.
func memoryNote(c result.Comparison) string {
	var notes []string
	for _, unit := range countUnits {
		m := c.Metrics[unit]
		// Under a tenth per op, it is the runtime's own doing.
		if unit != c.Primary && (m.Verdict.Differs() || moved(m, c.Margin) && math.Abs(m.Baseline-m.Variant) >= 0.1) {
			baseline, variant := sides(c, unit)
			notes = append(notes, measureOf(c.Level, unit).title+" "+baseline+" → "+variant)
		}
	}
	return strings.Join(notes, ", ")
}

// moved reports whether a metric surely changed by more than the margin.
func moved(m result.Metric, margin float64) bool {
	if m.Change == nil || *m.Change == -1 {
		return m.Baseline != m.Variant
	}
	return m.Low != nil && *m.Low > margin || m.High != nil && *m.High < -margin
}

func (g group) variantTable() table {
	first := g[0]
	beside := []string{result.AllocsPerOp, result.BytesPerOp}
	if first.Level == result.HTTP {
		beside = []string{result.CPUPerOp, result.P50, result.P99, result.AllocsPerOp}
		if first.Primary == result.SecPerOp {
			beside = []string{result.CPUPerOp, result.P99, result.AllocsPerOp}
		}
	}
	units := append([]string{first.Primary}, filter(beside, func(unit string) bool {
		return unit != first.Primary && slices.ContainsFunc(g, func(c result.Comparison) bool {
			_, ok := c.Metrics[unit]
			return ok
		})
	})...)

	t := newTable("")
	for i, unit := range units {
		t.Columns = append(t.Columns, column{Title: measureOf(first.Level, unit).title, Numeric: true, Optional: i > 0})
	}
	t.Columns = append(t.Columns, verdictColumns()...)
	for _, variants := range g.cases() {
		if name := variants[0].Case; name != "" {
			t.Rows = append(t.Rows, row{Heading: true, Cells: cells(name)})
		}
		base, measured := cells(variants[0].Baseline), longestMeasured(variants)
		for _, unit := range units {
			value, _ := sides(measured, unit)
			base = append(base, cell{Text: value})
		}
		t.Rows = append(t.Rows, row{Cells: append(base, cell{"baseline", faint}, cell{})})
		for i, c := range variants {
			line := cells(c.Variant)
			for _, unit := range units {
				line = append(line, cell{Text: valueBeside(measured, c, unit)})
			}
			t.Rows = append(t.Rows, row{Cells: append(line, verdictCells(c)...), Comparison: &variants[i]})
		}
	}
	return t
}

// longestMeasured is the comparison that saw most of the baseline.
func longestMeasured(variants []result.Comparison) result.Comparison {
	return slices.MaxFunc(variants, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(len(a.Metrics), len(b.Metrics)), cmp.Compare(a.Rounds, b.Rounds))
	})
}

// metricNames says in words what the units of a server's counters stand for.
var metricNames = map[string]string{
	result.P50:           "p50 latency",
	result.P99:           "p99 latency",
	result.BytesPerOp:    "allocated/req",
	"body-B/op":          "body size",
	"gc-pause-sec/op":    "GC pauses/req",
	"other-pause-sec/op": "other pauses/req",
	"sched-p99-sec":      "p99 scheduler wait",
	"peak-B":             "peak memory",
}

// otherUnits lists all but the primary metric of a case, the familiar ones first.
func otherUnits(variants []result.Comparison) []string {
	var units []string
	for _, c := range variants {
		units = slices.AppendSeq(units, maps.Keys(c.Metrics))
	}
	return filter(familiarFirst(units), func(unit string) bool { return unit != variants[0].Primary })
}

func familiarFirst(units []string) []string {
	last := []string{result.AllocsPerOp, result.BytesPerOp, result.CPUPerOp, result.P99, result.P50, result.SecPerOp}
	slices.SortFunc(units, func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(last, b), slices.Index(last, a)), cmp.Compare(a, b))
	})
	return slices.Compact(units)
}

// metricsTable shows what else was measured of one case: at the HTTP level,
// the server's counters. A lone variant leaves room for the intervals.
func metricsTable(variants []result.Comparison) table {
	first := longestMeasured(variants)
	t := newTable("", first.Baseline)
	for _, c := range variants {
		t.Columns = append(t.Columns, column{Title: c.Variant, Numeric: true, Optional: len(t.Columns) > 2})
	}
	if len(variants) == 1 {
		t.Columns = append(t.Columns, column{Title: "change", Numeric: true}, column{Title: "interval"})
	}
	for _, unit := range otherUnits(variants) {
		name := measureOf(first.Level, unit).title
		if first.Level == result.HTTP {
			name = cmp.Or(metricNames[unit], name)
		}
		baseline, _ := sides(first, unit)
		line := cells(name, baseline)
		for _, c := range variants {
			value := valueBeside(first, c, unit)
			line = append(line, cell{Text: value})
			if moved(c.Metrics[unit], c.Margin) && value != baseline {
				line[len(line)-1].Tone = strong
			}
		}
		if len(variants) == 1 {
			change := first.Metrics[unit].Interval
			if name == throughput {
				change = result.Interval{Change: inverse(change.Change), Low: inverse(change.High), High: inverse(change.Low)}
			}
			if line[1].Text == line[2].Text && strings.HasPrefix(baseline+" ", "0 ") {
				change = result.Interval{} // Of two traces, one may well be twice the other.
			}
			line = append(line, cell{Text: optional(change.Change, signedChange)}, cell{signedBounds(change), faint})
			if first.Metrics[unit].Exact {
				line[len(line)-1].Text = exact
			}
		}
		t.Rows = append(t.Rows, row{Cells: line})
	}
	return t
}

// inverse turns a change in time per op into the change in ops a second.
func inverse(change *float64) *float64 {
	if change == nil || *change <= -1 {
		return nil
	}
	return new(1/(1+*change) - 1)
}
