package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// sweep is the comparisons whose cases differ only in one parameter.
type sweep struct {
	// name is what the cases have in common.
	name, parameter string
	// values holds the parameter's values, and steps the comparisons at each.
	values []string
	steps  [][]result.Comparison
}

// sweeps finds parameters, written "/key=value" or as a bare "/1024", that take
// enough values to make a curve.
func (g group) sweeps() []sweep {
	const fewestValues = 3
	type point struct {
		name, parameter, value string
		comparison             result.Comparison
	}
	var points []point
	for _, c := range g {
		elements := strings.Split(c.Case, "/")
		for i := 1; i < len(elements) && c.Verdict != result.Invalid; i++ {
			parameter, value, named := strings.Cut(elements[i], "=")
			if !named {
				parameter, value = "", elements[i]
			}
			if _, numeric := magnitude(value); named || numeric {
				points = append(points, point{strings.Join(slices.Concat(elements[:i], elements[i+1:]), "/"), parameter, value, c})
			}
		}
	}
	var sweeps []sweep
	for _, list := range groupBy(points, func(p point) [3]string { return [3]string{p.name, p.parameter, p.comparison.Baseline} }) {
		s := sweep{name: list[0].name, parameter: list[0].parameter}
		for _, step := range groupBy(list, func(p point) string { return p.value }) {
			comparisons := each(step, func(p point) result.Comparison { return p.comparison })
			s.values, s.steps = append(s.values, step[0].value), append(s.steps, comparisons)
		}
		if len(s.values) >= fewestValues {
			sweeps = append(sweeps, s)
		}
	}
	return sweeps
}

// magnitude reads a value such as "20" or "64kB", closely enough to place it.
func magnitude(value string) (float64, bool) {
	number := strings.TrimRight(value, "kKMGiB")
	v, err := strconv.ParseFloat(number, 64)
	if suffix := strings.ToUpper(value[len(number):]); suffix != "" {
		v *= math.Pow(1000, float64(1+strings.IndexByte("KMG", suffix[0])))
	}
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

// wide reports whether values span so much that only a log scale shows them all.
func wide(values []float64) bool {
	return len(values) > 0 && slices.Min(values) > 0 && slices.Max(values) > 20*slices.Min(values)
}

// axis places the values: to scale if all are numbers, and in their order if not.
func (s sweep) axis() (chart.Axis, []float64) {
	var places []float64
	for _, value := range s.values {
		if v, ok := magnitude(value); ok {
			places = append(places, v)
		}
	}
	axis := chart.Axis{Title: OneLine(s.parameter), Log: wide(places)}
	if len(places) < len(s.values) {
		axis.Log, places = false, nil
		for i := range s.values {
			places = append(places, float64(i))
		}
	}
	axis.Format = func(v float64) string { return Shorten(OneLine(s.values[slices.Index(places, v)]), 12) }

	// Label a value only where it keeps clear of the last label.
	const room = 0.08
	distance := func(a, b float64) float64 {
		if axis.Log {
			return math.Log(b / a)
		}
		return b - a
	}
	sorted := slices.Sorted(slices.Values(places))
	for i, v := range sorted {
		if i == 0 || distance(axis.Ticks[len(axis.Ticks)-1], v) >= room*distance(sorted[0], sorted[len(sorted)-1]) {
			axis.Ticks = append(axis.Ticks, v)
		}
	}
	return axis, places
}

// plots draws the sweep twice: as measured, and against the baseline, where a
// few percent still show when the measured values span a thousandfold.
func (s sweep) plots(colors palette) []drawing {
	head := s.steps[0][0]
	x, places := s.axis()
	measured := []chart.Series{{Name: OneLine(head.Baseline), Color: baselineColor, Style: chart.LineAndDots}}
	relative := slices.Clone(measured)
	var values, ratios []float64
	index := map[string]int{}
	for step, variants := range s.steps {
		baseline := longestMeasured(variants).Metrics[head.Primary].Baseline
		if baseline <= 0 {
			continue
		}
		measured[0].Points = append(measured[0].Points, chart.Point{X: places[step], Y: baseline})
		relative[0].Points = append(relative[0].Points, chart.Point{X: places[step], Y: 1})
		values = append(values, baseline)
		for _, c := range filter(variants, drawable) {
			if index[c.Variant] == 0 {
				index[c.Variant] = len(measured)
				series := chart.Series{Name: OneLine(c.Variant), Color: colors[c.Variant], Style: chart.LineAndDots}
				measured, relative = append(measured, series), append(relative, series)
			}
			i, ratio := index[c.Variant], ratioPoint(places[step], c)
			relative[i].Points = append(relative[i].Points, ratio)
			measured[i].Points = append(measured[i].Points, chart.Point{X: ratio.X, Y: baseline * ratio.Y, Low: baseline * ratio.Low, High: baseline * ratio.High})
			values, ratios = append(values, baseline*ratio.Y), append(ratios, ratio.Y)
		}
	}
	for _, series := range slices.Concat(measured, relative) {
		slices.SortFunc(series.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	}

	// Time, also where tables show throughput, so that lower is better in both charts.
	what := head.Level.Label(head.Primary)
	y := chart.Axis{Log: wide(values), FromZero: true, Format: func(v float64) string { return roundValue(Value(head.Primary, v)) }}
	against := chart.Axis{Log: wide(append(ratios, 1)), Format: roundPercent}
	return []drawing{
		chart.Plot{Kind: "sweep", Title: OneLine(labelled(s.name, what)), X: x, Y: y, Series: measured},
		chart.Plot{Kind: "sweep", Title: OneLine(labelled(s.name, what+", with "+head.Baseline+" as 100%")), X: x, Y: against, Series: relative},
	}
}

// drawable leaves out a change that a few rounds have barely bounded. Its band
// would flatten the lines, and without one it would look certain.
func drawable(c result.Comparison) bool {
	return c.Change != nil && c.Low != nil && c.High != nil && (changed(c) || 1+*c.High <= 4*(1+*c.Low))
}

// ratioPoint is the variant's value as a multiple of the baseline's.
func ratioPoint(x float64, c result.Comparison) chart.Point {
	p := chart.Point{X: x, Y: 1 + *c.Change, Low: 1 + *c.Low, High: 1 + *c.High}
	if result.UnitOf(c.Primary).HigherIsBetter {
		p.Y, p.Low, p.High = 1/p.Y, 1/p.High, 1/p.Low
	}
	return p
}
