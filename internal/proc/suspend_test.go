package proc

import (
	"testing"
	"time"
)

func TestHeartbeatCountsEachLongGapOnce(t *testing.T) {
	var now time.Time
	h := heartbeat{now: func() time.Time { return now }}
	for _, step := range []struct{ gap, want time.Duration }{
		{beatInterval, 0}, {ShortestSuspend, 0}, {ShortestSuspend, 0},
		{5 * time.Second, 5 * time.Second}, {0, 5 * time.Second}, {time.Second, 6 * time.Second},
	} {
		now = now.Add(step.gap)
		if got := h.beat(); got != step.want {
			t.Errorf("after a gap of %v: got %v, want %v", step.gap, got, step.want)
		}
	}
}
