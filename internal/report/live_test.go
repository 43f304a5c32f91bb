package report

import (
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/twinlap/twinlap/internal/result"
)

func TestLiveChartKeepsSpikesAndDips(t *testing.T) {
	timeline := make([]result.Moment, 240)
	for i := range timeline {
		timeline[i] = result.Moment{Rate: 1000, P99: new(0.001), ServerMoment: result.ServerMoment{Goroutines: new(1234567.0)}}
	}
	timeline[30].Rate, timeline[30].P99, timeline[100].P99 = 0, nil, new(0.5)
	rows := LiveChart(timeline, &result.Server{Goroutines: result.Gauge{Growth: &result.Growth{}}}, 44)
	want := "ok/s       █ ████████ max 1,000\np99        ▁▁▁▁█▁▁▁▁▁ max 500 ms\ngoroutines ██████████ max 1,234,567, growing"
	if got := strings.Join(rows, "\n"); got != want || uniseg.StringWidth(rows[2]) > 44 {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestServerWarnings(t *testing.T) {
	grew, down := result.Gauge{Growth: &result.Growth{From: 5e6, To: 8e7, Since: 60, Until: 3600}}, result.Gauge{Readings: 8, Missed: 2, Problem: "down"}
	for want, s := range map[string]result.Server{
		"heap kept growing: what collections left went from 5.00 MB at 1 min to 80.0 MB at 1 h": {Heap: grew},
		"goroutines kept growing, from 5,000,000":                                               {Goroutines: grew},
		"2 of 10 readings of the server's heap and goroutines failed (down)":                    {Heap: down, Goroutines: down},
		"imports expvar.": {Heap: result.Gauge{Missed: 1, Problem: "404"}},
		"it restarted":    {Restarts: 1},
	} {
		if got := ServerWarnings(&s); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
