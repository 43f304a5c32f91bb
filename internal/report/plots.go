package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// palette gives each variant one colour throughout a page.
type palette map[string]string

func paletteOf(comparisons []result.Comparison) palette {
	const colors = 8 // As many as page.css defines, beside the baseline's.
	p := palette{}
	for _, c := range comparisons {
		if p[c.Variant] == "" {
			p[c.Variant] = "c" + strconv.Itoa(len(p)%colors+1)
		}
	}
	return p
}

const baselineColor = "c0"

func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

func secondsAxis() chart.Axis { return chart.Axis{Log: true, Format: roundSeconds} }

func roundNumber(v float64) string { return roundValue(Number(v)) }

func countAxis() chart.Axis { return chart.Axis{FromZero: true, Format: roundNumber} }

func bytesAxis() chart.Axis {
	return chart.Axis{FromZero: true, Format: func(v float64) string { return roundValue(Bytes(v)) }}
}

func acrossAxis(title string) chart.Axis {
	return chart.Axis{Title: title, FromZero: true, Tight: true, Format: roundNumber}
}

// percentilePlot spreads out the tail: each tick has a tenth of the requests
// beyond it that the one before has.
func percentilePlot(title string, series ...chart.Series) chart.Plot {
	x := chart.Axis{Title: "percentile", Log: true, Ticks: []float64{2, 10}, Format: func(v float64) string { return percentile(100 - 100/v) }}
	for _, s := range series {
		for _, p := range s.Points {
			for last := x.Ticks[len(x.Ticks)-1]; last*10 <= p.X*1.001 && last < 1e5; last *= 10 {
				x.Ticks = append(x.Ticks, last*10)
			}
		}
	}
	return chart.Plot{Kind: "percentiles", Title: title, X: x, Y: secondsAxis(), Series: series}
}

// percentileSeries starts at the median, since one lucky request would stretch
// the scale. It leaves out the maximum, which lies infinitely far to the right.
func percentileSeries(name, color string, curve []result.Percentile) chart.Series {
	s := chart.Series{Name: OneLine(name), Color: color}
	for _, p := range curve {
		if p.Percent >= 50 && p.Percent < 100 {
			s.Points = append(s.Points, chart.Point{X: 100 / (100 - p.Percent), Y: p.Seconds})
		}
	}
	return s
}

// latencyPlots sets the latencies of one case's variants side by side.
func latencyPlots(variants []result.Comparison, colors palette) []drawing {
	variants = filter(variants, func(c result.Comparison) bool { return c.Latency != nil && c.Verdict != result.Invalid })
	if len(variants) == 0 {
		return nil
	}
	shown := longestMeasured(variants)
	series := []chart.Series{percentileSeries(shown.Baseline, baselineColor, shown.Latency.Baseline)}
	for _, c := range variants {
		series = append(series, percentileSeries(c.Variant, colors[c.Variant], c.Latency.Variant))
	}
	return []drawing{percentilePlot(OneLine(withAside("Latency by percentile", shown.Case)), series...)}
}

func loadPlots(l *result.Load) []drawing {
	var plots []drawing
	if l.Search != nil {
		_, _, noun := l.Paced()
		plots = searchPlots(l.Search, noun+"s")
	}
	plots = append(plots, percentilePlot("Latency by percentile", percentileSeries("latency", "c1", l.Percentiles)), histogramPlot(l.Histogram))
	return append(plots, timelinePlots(l)...)
}

func histogramPlot(buckets []result.Bucket) chart.Plot {
	s := chart.Series{Name: "requests", Color: "c1", Style: chart.Area}
	for _, b := range buckets {
		s.Points = append(s.Points, chart.Point{X: b.From, Y: float64(b.Count)}, chart.Point{X: b.To, Y: float64(b.Count)})
	}
	x := secondsAxis()
	x.Title = "latency"
	return chart.Plot{Kind: "histogram", Title: "Requests by latency", X: x, Y: countAxis(), Series: []chart.Series{s}}
}

func timelinePlots(l *result.Load) []drawing {
	x, unit := acrossAxis("seconds"), 1.0
	if l.Seconds > 300 {
		x, unit = acrossAxis("minutes"), 60
	}
	over := func(name, color string, value func(result.Moment) float64) chart.Series {
		return chart.Series{Name: name, Color: color, Points: each(l.Timeline, func(m result.Moment) chart.Point { return chart.Point{X: m.At / unit, Y: value(m)} })}
	}
	rates := []chart.Series{over("ok", "c1", func(m result.Moment) float64 { return m.Rate })}
	if l.Requests.Failed > 0 {
		rates = append(rates, over("failed", string(bad), func(m result.Moment) float64 { return m.Failed }))
	}
	plots := []drawing{
		chart.Plot{Kind: "rate", Title: "Requests a second, over time", X: x, Y: countAxis(), Series: rates},
		chart.Plot{Kind: "latency", Title: "Latency over time", X: x, Y: secondsAxis(), Series: []chart.Series{
			over("p50", "c1", func(m result.Moment) float64 { return orNaN(m.P50) }),
			over("p99", "c2", func(m result.Moment) float64 { return orNaN(m.P99) }),
		}},
	}
	if l.BodyBytes > 0 {
		plots = append(plots, chart.Plot{Kind: "bytes", Title: "Body bytes a second, over time", X: x, Y: bytesAxis(), Series: []chart.Series{
			over("bodies", "c1", func(m result.Moment) float64 { return m.Bytes }),
		}})
	}
	return append(plots, serverPlots(l.Timeline, x, unit)...)
}

// searchPlots draws the steps of --find-max. counted is "requests" or "journeys".
func searchPlots(search *result.Search, counted string) []drawing {
	// Of two tries at one rate, the later is the one that counted.
	steps := each(groupBy(search.Steps, func(s result.Step) float64 { return s.Asked }), func(tries []result.Step) result.Step { return tries[len(tries)-1] })
	slices.SortFunc(steps, func(a, b result.Step) int { return cmp.Compare(a.Asked, b.Asked) })
	against := func(name, color string, style chart.Style, value func(result.Step) float64) chart.Series {
		return chart.Series{Name: name, Color: color, Style: style, Points: each(steps, func(s result.Step) chart.Point { return chart.Point{X: s.Asked, Y: value(s)} })}
	}
	tripped := func(value func(result.Step) float64) chart.Series {
		return against("a check failed", string(bad)+" ring", chart.Dots, func(s result.Step) float64 {
			if s.Passed {
				return math.NaN()
			}
			return value(s)
		})
	}
	p99 := func(s result.Step) float64 { return orNaN(s.Latency.P99) }
	rate := func(s result.Step) float64 { return s.Rate }
	x := acrossAxis(counted + " a second, asked")
	return []drawing{
		chart.Plot{Kind: "find-max", Title: "Latency as the rate rises", X: x, Y: secondsAxis(), Series: []chart.Series{
			against("p50", "c1", chart.LineAndDots, func(s result.Step) float64 { return orNaN(s.Latency.P50) }),
			against("p99", "c2", chart.LineAndDots, p99), tripped(p99),
		}},
		chart.Plot{Kind: "find-max", Title: "Successful " + counted + " a second", X: x, Y: countAxis(), Series: []chart.Series{
			against("ok", "c1", chart.LineAndDots, rate), tripped(rate),
		}},
	}
}
