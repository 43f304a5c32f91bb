package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// ServerStatus is what a line of progress ends with, where there is no chart.
func ServerStatus(s *result.Server) (text string) {
	if s == nil {
		return ""
	}
	if s.Heap.Last != nil {
		text += "  heap " + Bytes(*s.Heap.Last) + growing(s.Heap)
	}
	if s.Goroutines.Last != nil {
		text += "  goroutines " + whole(*s.Goroutines.Last) + growing(s.Goroutines)
	}
	return text
}

func growing(g result.Gauge) string {
	if g.Growth == nil {
		return ""
	}
	return ", growing"
}

// LiveChart draws a run so far in a few rows of bars, or in none if width is too
// little. server may be nil.
func LiveChart(timeline []result.Moment, server *result.Server, width int) (rows []string) {
	// Beside the bars stand "goroutines " and " max 1,234,567, growing".
	const beside, narrowest, widest = 34, 10, 60
	columns := min(width-beside, widest)
	if columns < narrowest {
		return nil
	}
	if server == nil {
		server = new(result.Server)
	}
	row := func(label string, format func(float64) string, note string, value func(result.Moment) *float64) {
		if bars, top := sparkline(each(timeline, value), columns); top > 0 {
			rows = append(rows, fmt.Sprintf("%-10s %-*s max %s%s", label, columns, bars, format(top), note))
		}
	}
	row("ok/s", Rate, "", func(m result.Moment) *float64 { return &m.Rate })
	row("failed/s", Rate, "", func(m result.Moment) *float64 { return &m.Failed })
	row("p99", Seconds, "", func(m result.Moment) *float64 { return m.P99 })
	row("heap", Bytes, growing(server.Heap), func(m result.Moment) *float64 { return m.Heap })
	row("goroutines", whole, growing(server.Goroutines), func(m result.Moment) *float64 { return m.Goroutines })
	return rows
}

// sparkline draws bars from zero to top, the largest value. Where values share a
// column it shows the one furthest from their median, so that no spike or dip is lost.
func sparkline(values []*float64, columns int) (line string, top float64) {
	known := func(values []*float64) []float64 {
		return each(filter(values, func(v *float64) bool { return v != nil }), func(v *float64) float64 { return *v })
	}
	all := known(values)
	if slices.Sort(all); len(all) == 0 || all[len(all)-1] <= 0 {
		return "", 0
	}
	median, top := all[len(all)/2], all[len(all)-1]
	heights, bars := []rune(" ▁▂▃▄▅▆▇█"), make([]rune, min(columns, len(values)))
	height := 0 // A column without a value is like the one before.
	for i := range bars {
		if own := known(values[i*len(values)/len(bars) : (i+1)*len(values)/len(bars)]); len(own) > 0 {
			shown := slices.Max(own)
			if least := slices.Min(own); median-least > shown-median {
				shown = least
			}
			height = int(math.Ceil(max(shown, 0) / top * float64(len(heights)-1)))
		}
		bars[i] = heights[height]
	}
	return string(bars), top
}
