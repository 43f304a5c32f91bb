package httpbench

import (
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Events 200 ms and 240 ms apart both come twice in half a second.
func TestFewEventsInACutStreamAreDoubted(t *testing.T) {
	for events, doubted := range map[int64]bool{2: true, 500: false} {
		v := new(variant)
		v.total.Streams.Cut, v.total.Streams.Events, v.total.Elapsed = 10, 10*events, shortestRun
		n := notes{subject: &subject{spec: Spec{Primary: result.SecPerOp, Margin: closedMargin}, variants: []*variant{v}}, pair: [2]*variant{v, v}}
		if n.streams(); (len(n.Doubts) > 0) != doubted || doubted && (n.Doubts[0].Higher < 0.2 || n.Doubts[0].Lower < 0.2) {
			t.Errorf("%d events: got %+v", events, n.Doubts)
		}
		if got, want := v.total.flowLength(closedMargin), 100*shortestRun/time.Duration(events); got.Round(time.Millisecond) != want {
			t.Errorf("%d events: a slice of %v, want %v", events, got, want)
		}
	}
}
