package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// measure is how a metric's values are shown.
type measure struct {
	title  string
	format func(float64) string
	// inverse is set where a time for an op is shown as ops a second.
	inverse bool
}

func measureOf(level result.Level, unit string) measure {
	switch subject, rare := level.Subject(), result.UnitOf(unit).Rare; {
	case subject.Throughput && unit == result.SecPerOp:
		return measure{subject.Op + "/s", throughput, true}
	case subject.Process && rare != "":
		return measure{title: rare + "/million " + subject.Op, format: func(v float64) string { return Number(v * 1e6) }}
	}
	return measure{title: level.Label(unit), format: func(v float64) string { return Value(unit, v) }}
}

func throughput(seconds float64) string {
	if seconds <= 0 {
		return unknown
	}
	return Rate(1 / seconds)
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
	switch u := result.UnitOf(unit); {
	case !u.Counted || !c.Metrics[unit].Exact || v != math.Round(v):
		return measureOf(c.Level, unit).format(v)
	case u.Quantity == result.Bytes:
		return Count(int64(v)) + " B"
	}
	return Count(int64(v))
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
	u := result.UnitOf(unit)
	drifts := unit == c.Primary || u.HigherIsBetter || u.Quantity == result.Seconds
	if baseline := shown.Metrics[unit].Baseline; drifts && baseline > 0 && m.Baseline > 0 {
		m.Variant *= baseline / m.Baseline
	}
	return valueOf(c, unit, m.Variant)
}

// moved reports whether a metric surely changed by more than the margin.
func moved(m result.Metric, margin float64) bool {
	if m.Change == nil || *m.Change == -1 {
		return m.Baseline != m.Variant
	}
	return m.Low != nil && *m.Low > margin || m.High != nil && *m.High < -margin
}

// otherUnits lists all but the primary metric of a case, the familiar ones first.
func otherUnits(variants []result.Comparison) []string {
	var units []string
	for _, c := range variants {
		units = slices.AppendSeq(units, maps.Keys(c.Metrics))
	}
	result.SortUnits(units)
	return filter(slices.Compact(units), func(unit string) bool { return unit != variants[0].Primary })
}

// metricsTable shows what else was measured of one case: for a server,
// its counters. A lone variant leaves room for the intervals.
func metricsTable(variants []result.Comparison) table {
	shown := longestMeasured(variants)
	t := newTable("", shown.Baseline)
	for _, c := range variants {
		t.Columns = append(t.Columns, column{Title: c.Variant, Numeric: true, Optional: len(t.Columns) > 2})
	}
	if len(variants) == 1 {
		t.Columns = append(t.Columns, column{Title: "change", Numeric: true}, column{Title: "interval"})
	}
	for _, unit := range otherUnits(variants) {
		measure := measureOf(shown.Level, unit)
		baseline, _ := sides(shown, unit)
		line := cells(cmp.Or(shown.Level.Name(unit), measure.title), baseline)
		for _, c := range variants {
			value := valueBeside(shown, c, unit)
			line = append(line, cell{Text: value})
			if moved(c.Metrics[unit], c.Margin) && value != baseline {
				line[len(line)-1].Tone = strong
			}
		}
		if len(variants) == 1 {
			change := shown.Metrics[unit].Interval
			if measure.inverse {
				change = result.Interval{Change: inverse(change.Change), Low: inverse(change.High), High: inverse(change.Low)}
			}
			if line[1].Text == line[2].Text && strings.HasPrefix(baseline+" ", "0 ") {
				change = result.Interval{} // Both round to zero, so their ratio is noise.
			}
			line = append(line, cell{Text: optional(change.Change, signedChange)}, cell{signedBounds(change), faint})
			if shown.Metrics[unit].Exact {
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
