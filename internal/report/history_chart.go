package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// historyChart has a line for each case: as measured for a lone one, and otherwise against its first revision.
func historyChart(h *result.History, courses []course) section {
	const mostLines, nameWidth = 8, 14 // page.css has as many colours
	s := section{Room: onPage}
	lone, head := len(courses) == 1, courses[0].comparisons[0]
	measured := filter(courses, func(c course) bool { return longestMeasured(c.comparisons).Rounds > 0 })
	if len(measured) == 0 || len(h.Revisions) == 0 {
		return s
	}
	s.Notes = []string{"The band is the interval against the first revision. A ring marks a step: a change from the revision before that the rounds have shown."}
	if len(measured) > mostLines {
		slices.SortStableFunc(measured, func(a, b course) int { return cmp.Compare(b.largestChange(), a.largestChange()) })
	}
	if measured = first(measured, mostLines); len(measured) < len(courses) {
		s.Notes = append(s.Notes, "Only in the table, for having changed least: "+plural(len(courses)-len(measured), "case")+".")
	}
	plot := chart.Plot{Kind: "history", Title: OneLine(head.Level.Label(head.Primary) + ", with the first revision as 100%"), Y: chart.Axis{Format: roundPercent}}
	if lone {
		plot.Title = OneLine(labelled(head.Case, head.Level.Label(head.Primary)))
		plot.Y.Format = func(v float64) string { return roundValue(Value(head.Primary, v)) }
	}
	plot.X.Format = func(v float64) string { return keepEnd(OneLine(h.Revisions[int(v)].Name), nameWidth) }
	for i := range h.Revisions {
		plot.X.Ticks = append(plot.X.Ticks, float64(i))
	}
	var values []float64
	for i, course := range measured {
		line := chart.Series{Name: OneLine(cmp.Or(course.name, head.Case)), Color: "c" + strconv.Itoa(i+1), Style: chart.LineAndDots}
		points := map[string]chart.Point{}
		for x, revision := range h.Revisions {
			p := course.point(float64(x), revision.Name, lone)
			line.Points, points[revision.Name] = append(line.Points, p), p
			if !math.IsNaN(p.Y) {
				values = append(values, p.Y)
			}
		}
		plot.Series = append(plot.Series, line)
		for _, step := range filter(stepsOf(course.comparisons), changed) {
			plot.Marks = append(plot.Marks, chart.Mark{
				From: points[step.Baseline], To: points[step.Variant], Label: outcome(step), Title: labelled(OneLine(course.name), Sentence(step)), Color: string(toneOf(step.Verdict)),
			})
		}
	}
	plot.Y.Log = wide(values)
	s.Charts = []drawing{plot}
	return s
}

func (c course) largestChange() (size float64) {
	for _, one := range slices.Concat(c.comparisons, stepsOf(c.comparisons)) {
		size = max(size, changeSize(one))
	}
	return size
}

// point is NaN where there is a gap.
func (c course) point(x float64, revision string, absolute bool) chart.Point {
	shown, scale := longestMeasured(c.comparisons), 1.0
	if absolute {
		scale = shown.Metrics[shown.Primary].Baseline
	}
	switch at, found := c.at(revision); {
	case revision == shown.Baseline || at.Mode == result.Unchanged:
		// A band is drawn only where Low < High, and it should start here.
		return chart.Point{X: x, Y: scale, Low: scale, High: math.Nextafter(scale, math.Inf(1))}
	case found && scale == 0 && at.Rounds > 0:
		return chart.Point{X: x, Y: at.Metrics[at.Primary].Variant}
	case drawable(at):
		p := ratioPoint(x, at)
		return chart.Point{X: x, Y: scale * p.Y, Low: scale * p.Low, High: scale * p.High}
	}
	return chart.Point{X: x, Y: math.NaN()}
}
