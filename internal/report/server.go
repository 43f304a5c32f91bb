package report

import (
	"fmt"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// whole formats a count that is kept as a float.
func whole(v float64) string { return Count(int64(v)) }

// ServerWarnings lists what a reader must know of what --debug showed, each with what to do about it.
func ServerWarnings(s *result.Server) (warnings []string) {
	if s == nil {
		return nil
	}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if g := s.Heap.Growth; g != nil {
		warn("The server's heap kept growing: what collections left went %s. That is a leak, or a cache that is still filling. "+
			"Compare two heap profiles with 'go tool pprof -diff_base', or run for longer.", describeGrowth(g, Bytes))
	}
	if g := s.Goroutines.Growth; g != nil {
		warn("The server's goroutines kept growing, %s. Its page pprof/goroutine?debug=1 shows where they wait.", describeGrowth(g, whole))
	}
	if s.Restarts > 0 {
		warn("The server's counters ran backwards %s: it restarted, or --debug reaches several processes. Check its log, or name one process.",
			plural(s.Restarts, "time"))
	}
	missed := func(g result.Gauge, what, imports string) {
		switch {
		case g.Missed == 0:
		case g.Readings == 0:
			warn("The server's %s could not be read: %s. Check --debug, and that the server imports %s.", what, g.Problem, imports)
		default:
			warn("%d of %d readings of the server's %s failed (%s), and the timeline lacks them. Check whether it was overloaded or down.",
				g.Missed, g.Missed+g.Readings, what, g.Problem)
		}
	}
	if s.Heap.Problem == s.Goroutines.Problem {
		missed(s.Heap, "heap and goroutines", "expvar and net/http/pprof")
	} else {
		missed(s.Heap, "heap", "expvar")
		missed(s.Goroutines, "goroutines", "net/http/pprof")
	}
	return warnings
}

func describeGrowth(g *result.Growth, format func(float64) string) string {
	return fmt.Sprintf("from %s at %s to %s at %s", format(g.From), Elapsed(g.Since), format(g.To), Elapsed(g.Until))
}

func serverFacts(s *result.Server) []fact {
	if s == nil {
		return nil
	}
	var b section
	gauge := func(label string, g result.Gauge, format func(float64) string) {
		trend, tone := "no steady growth", plain
		if g.Growth != nil {
			trend, tone = "kept growing", doubted
		} else if g.Unjudged != "" {
			trend = "growth not judged: " + g.Unjudged
		}
		if g.Last != nil {
			b.state(label, fmt.Sprintf("%s when last read, %s at most; %s", format(*g.Last), optional(g.Peak, format), trend), tone)
		}
	}
	gauge("Heap", s.Heap, Bytes)
	gauge("Goroutines", s.Goroutines, whole)
	if s.Heap.Readings > 1 {
		b.state("GC", plural(int(s.Collections), "collection")+", which paused the server for "+Seconds(s.Pause), plain)
	}
	return b.Facts
}

// serverPlots draws the timeline along x, on which 1 is unit seconds. A plot without points is not drawn.
func serverPlots(timeline []result.Moment, x chart.Axis, unit float64) []drawing {
	// Not every moment has a reading.
	over := func(name, color string, value func(result.Moment) *float64) chart.Series {
		read := filter(timeline, func(m result.Moment) bool { return value(m) != nil })
		return chart.Series{Name: name, Color: color, Points: each(read, func(m result.Moment) chart.Point { return chart.Point{X: m.At / unit, Y: *value(m)} })}
	}
	return []drawing{
		chart.Plot{Kind: "heap", Title: "The server's heap, over time", X: x, Y: bytesAxis(), Series: []chart.Series{
			over("highest", "c1", func(m result.Moment) *float64 { return m.Heap }),
			over("lowest after a collection", "c2", func(m result.Moment) *float64 { return m.HeapFloor }),
		}},
		chart.Plot{Kind: "goroutines", Title: "The server's goroutines, over time", X: x, Y: countAxis(), Series: []chart.Series{
			over("goroutines", "c1", func(m result.Moment) *float64 { return m.Goroutines }),
		}},
		chart.Plot{Kind: "collections", Title: "The server's collections a second, over time", X: x, Y: countAxis(), Series: []chart.Series{
			over("collections", "c1", func(m result.Moment) *float64 { return m.Collections }),
		}},
	}
}
