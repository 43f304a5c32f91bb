package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// group is comparisons that can share a table: one level, package, primary
// metric and margin.
type group []result.Comparison

func groupsOf(comparisons []result.Comparison) []group {
	type key struct {
		level               result.Level
		study, pkg, primary string
		margin              float64
	}
	groups := groupBy(comparisons, func(c result.Comparison) key { return key{c.Level, c.Study, c.Package, c.Primary, c.Margin} })
	return each(groups, func(g []result.Comparison) group { return g })
}

// cases splits the group into the variants that share a case and a baseline.
func (g group) cases() [][]result.Comparison {
	return groupBy(g, func(c result.Comparison) [3]string { return [3]string{c.Package, c.Case, c.Baseline} })
}

// changesOf lists the changes that a ruler must reach. All tables share them, so
// that a dot's place means the same in each.
func changesOf(all []result.Comparison) []float64 {
	var changes []float64
	for _, c := range filter(all, func(c result.Comparison) bool { return c.Change != nil && c.Verdict != result.Invalid }) {
		changes = append(changes, *c.Change)
		// An undecided interval may be of any width, and a wide one runs off the edge instead.
		if c.Low != nil && c.High != nil && (c.Verdict.Decided() || *c.High-*c.Low < 0.5) {
			changes = append(changes, *c.Low, *c.High)
		}
	}
	return changes
}

// section has a row for each case when the same two variants meet in all of
// them, as two revisions do. Otherwise it has a row for each variant, which
// leaves room for more metrics: so too in a study, and for a lone process.
func (g group) section(changes []float64) section {
	head, subject, w := g[0], g[0].Level.Subject(), wordingOf(g[0].Primary)
	s := section{Title: subject.Title, Aside: metricAndMargin(head)}
	if head.Study == "" && head.Package != "" {
		s.Title = joinSome(" ", head.Package, subject.AfterPackage)
	}
	ruler := chart.NewRuler(head.Margin, changes, func(change float64) string { return roundValue(w.sizer(change)(change)) })
	marks, notes := reachNotes(g)
	verdictRow := func(c result.Comparison, name string, values ...string) row {
		bar, interval := chart.Interval{Ruler: ruler, Color: string(toneOf(c.Verdict)), Label: Sentence(c)}, bounds(c)
		if c.Verdict != result.Invalid {
			bar.Change, bar.Low, bar.High = c.Change, c.Low, c.High
		}
		if interval == "" && c.Verdict == result.Inconclusive {
			interval = "too few rounds"
		}
		line := append(cells(joinSome(" ", name, marks[reach(c)])), cells(values...)...)
		return row{Cells: append(line, cell{outcome(c), toneOf(c.Verdict)}, cell{interval, faint}), Chart: bar}
	}
	mixed := slices.ContainsFunc(g, func(c result.Comparison) bool { return c.Baseline != head.Baseline || c.Variant != head.Variant })
	if mixed || head.Study != "" || len(g) == 1 && subject.Process {
		s.Table = g.variantTable(verdictRow)
	} else {
		s.Table = g.pairTable(verdictRow)
	}
	s.Table.Columns = append(s.Table.Columns, column{Title: "result"}, column{Title: "interval"})
	s.Table.Scale, s.Table.Left, s.Table.Right, s.Notes = ruler, w.Better, w.Worse, notes
	return s
}

func metricAndMargin(c result.Comparison) cell {
	return cell{c.Level.Label(c.Primary) + ", margin " + roundPercent(c.Margin), faint}
}

// rowMaker builds a table row: the name, the values, and then the verdict of c.
type rowMaker func(c result.Comparison, name string, values ...string) row

func (g group) pairTable(verdictRow rowMaker) table {
	t := newTable("", g[0].Baseline, g[0].Variant)
	for _, c := range g {
		baseline, variant := sides(c, c.Primary)
		r := verdictRow(c, c.Case, baseline, variant)
		r.Note = memoryNote(c)
		t.Rows = append(t.Rows, r)
	}
	return t
}

// memoryNote tells of a sure change in allocation, for which a pair table has
// no column.
func memoryNote(c result.Comparison) string {
	var notes []string
	for _, unit := range countUnits {
		m := c.Metrics[unit]
		// A difference under 0.1 per op comes from the runtime's own allocations.
		if unit != c.Primary && (m.Verdict.Differs() || moved(m, c.Margin) && math.Abs(m.Baseline-m.Variant) >= 0.1) {
			baseline, variant := sides(c, unit)
			notes = append(notes, measureOf(c.Level, unit).title+" "+baseline+" → "+variant)
		}
	}
	return strings.Join(notes, ", ")
}

func (g group) variantTable(verdictRow rowMaker) table {
	level, measured := g[0].Level, otherUnits(g)
	units := append([]string{g[0].Primary}, filter(level.Columns(g[0].Primary), func(unit string) bool { return slices.Contains(measured, unit) })...)
	t := newTable("")
	for i, unit := range units {
		t.Columns = append(t.Columns, column{Title: measureOf(level, unit).title, Numeric: true, Optional: i > 0})
	}
	for _, variants := range g.cases() {
		if name := variants[0].Case; name != "" {
			t.heading(name)
		}
		shown := longestMeasured(variants)
		baseline := each(units, func(unit string) string {
			value, _ := sides(shown, unit)
			return value
		})
		t.add(append([]string{shown.Baseline}, baseline...), cell{"baseline", faint}, cell{})
		for _, c := range variants {
			t.Rows = append(t.Rows, verdictRow(c, c.Variant, each(units, func(unit string) string { return valueBeside(shown, c, unit) })...))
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
