package report

import (
	"bytes"
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/twinlap/twinlap/internal/result"
)

func renderCSV(run *result.Run) ([]byte, error) {
	records := comparisonRecords(run.Comparisons)
	if run.Load != nil {
		records = loadRecords(run.Load)
	} else if len(run.Timings) > 0 {
		records = timingRecords(run.Timings)
	}
	var b bytes.Buffer
	if err := csv.NewWriter(&b).WriteAll(records); err != nil {
		return nil, err
	}
	// Excel reads UTF-8 only after a byte-order mark. That trips some programs,
	// so ASCII goes without.
	if bytes.ContainsFunc(b.Bytes(), func(r rune) bool { return r > unicode.MaxASCII }) {
		return append([]byte("\uFEFF"), b.Bytes()...), nil
	}
	return b.Bytes(), nil
}

// csvText puts an apostrophe before text that a spreadsheet would take for a
// formula, a number or a date.
func csvText(text string) string {
	text = OneLine(text)
	trimmed := strings.TrimSpace(text)
	formula := strings.IndexAny(trimmed, "=+-@'") == 0
	number := strings.ContainsAny(trimmed, "0123456789") && strings.Trim(trimmed, "0123456789.,:/-+eE%$() ") == ""
	if formula || number || strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false") {
		return "'" + text
	}
	return text
}

func csvNumber(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'g', -1, 64)
}

// comparisonRecords has a record for each metric of each comparison. The
// primary metric's comes first, and it alone has the verdict.
func comparisonRecords(comparisons []result.Comparison) [][]string {
	records := [][]string{{
		"study", "level", "package", "case", "baseline", "variant", "unit",
		"baseline_value", "variant_value", "change", "low", "high", "rounds", "verdict", "margin", "reason",
	}}
	for _, c := range comparisons {
		for _, unit := range append([]string{c.Primary}, otherUnits([]result.Comparison{c})...) {
			record := each([]string{c.Study, string(c.Level), c.Package, c.Case, c.Baseline, c.Variant, unit}, csvText)
			m, measured := c.Metrics[unit]
			values, verdict := []string{"", ""}, []string{"", "", ""}
			if measured {
				values = []string{csvNumber(&m.Baseline), csvNumber(&m.Variant)}
			}
			if unit == c.Primary {
				m.Interval = c.Interval
				if !timed(c) {
					c.Reason = joinSome(": ", c.Mode, c.Reason)
				}
				verdict = []string{csvText(string(c.Verdict)), csvNumber(&c.Margin), csvText(c.Reason)}
			}
			m.Interval = m.Possible()
			record = append(append(record, values...), csvNumber(m.Change), csvNumber(m.Low), csvNumber(m.High), strconv.Itoa(c.Rounds))
			records = append(records, append(record, verdict...))
		}
	}
	return records
}

// timingRecords has a record for each cost of each case, and one for a failure.
func timingRecords(timings []result.Timing) [][]string {
	records := [][]string{{"package", "case", "unit", "value", "least", "most", "rounds", "failure"}}
	for _, t := range timings {
		add := func(unit string, value, least, most *float64) {
			records = append(records, []string{
				csvText(t.Package), csvText(t.Case), csvText(unit), csvNumber(value), csvNumber(least), csvNumber(most), strconv.Itoa(t.Rounds), csvText(t.Failure),
			})
		}
		if len(t.Costs) == 0 {
			add("", nil, nil, nil)
		}
		for _, unit := range costUnits(t) {
			cost := t.Costs[unit]
			add(unit, &cost.Value, &cost.Least, &cost.Most)
		}
	}
	return records
}

// loadRecords has a record for the whole run, and then one for each of its parts.
func loadRecords(l *result.Load) [][]string {
	records := [][]string{append([]string{"scope", "name", "at", "asked_rate", "rate", "ok", "failed", "unsent"}, latencyNames()...)}
	add := func(scope, name string, at, asked *float64, rate float64, counts []int64, latency result.Latency) {
		record := []string{scope, csvText(name), csvNumber(at), csvNumber(asked), csvNumber(&rate), "", "", ""}
		for i, n := range counts {
			record[5+i] = strconv.FormatInt(n, 10)
		}
		records = append(records, append(record, each(latencyValues(latency), csvNumber)...))
	}
	counts := func(r result.Requests) []int64 { return []int64{r.OK, r.Failed, r.Unsent} }
	var asked *float64
	if l.Asked.Rate > 0 {
		asked = &l.Asked.Rate
	}
	add("total", loadTitle(l), &l.Seconds, asked, l.Rate, counts(l.Requests), l.Latency)
	if j := l.Journeys; j != nil {
		add("journeys", loadTitle(l), &l.Seconds, asked, j.Rate, counts(j.Requests), j.Latency)
	}
	if s := l.Streams; s != nil {
		add("events", "gaps", &l.Seconds, nil, s.Rate, []int64{s.Events}, s.Gaps)
	}
	for _, t := range l.Targets {
		add("target", t.Name, nil, nil, t.Rate, []int64{t.OK, t.Failed}, t.Latency)
	}
	for _, a := range l.Agents {
		add("agent", a.Name, nil, nil, a.Rate, counts(a.Requests), a.Latency)
	}
	if l.Search != nil {
		for _, s := range l.Search.Steps {
			add("step", strings.Join(s.Tripped, ", "), nil, &s.Asked, s.Rate, counts(s.Requests), s.Latency)
		}
	}
	from := 0.0
	for _, m := range l.Timeline {
		count := func(rate float64) int64 { return int64(math.Round(rate * (m.At - from))) }
		add("moment", "", &m.At, nil, m.Rate, []int64{count(m.Rate), count(m.Failed)}, result.Latency{P50: m.P50, P99: m.P99})
		from = m.At
	}
	return records
}
