package proc

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	beatInterval = 100 * time.Millisecond
	// ShortestSuspend is the least gap that counts as a suspend; load alone causes shorter ones.
	ShortestSuspend = 700 * time.Millisecond
)

// heartbeat adds up the long gaps between its beats.
type heartbeat struct {
	now func() time.Time

	mu   sync.Mutex
	last time.Time
	gaps time.Duration
}

func (h *heartbeat) beat() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.now()
	if gap := now.Sub(h.last); gap > ShortestSuspend {
		h.gaps += gap
	}
	h.last = now
	return h.gaps
}

var pulse = sync.OnceValue(func() *heartbeat {
	h := &heartbeat{now: time.Now, last: time.Now()}
	go func() {
		for range time.Tick(beatInterval) {
			h.beat()
		}
	}()
	return h
})

// Suspended is for how long this program has been stopped, as by Ctrl-Z or a
// paused VM, since the first call. It goes by the clock of time.Since, misses
// stops shorter than 0.7 s, and may add 0.1 s to each that it counts.
func Suspended() time.Duration { return pulse().beat() }

// AfterAwake is time.AfterFunc on a clock that stands still during a suspend.
func AfterAwake(d time.Duration, f func()) (stop func()) {
	var stopped atomic.Bool
	var timer atomic.Pointer[time.Timer]
	var wait func(time.Duration)
	wait = func(d time.Duration) {
		before := Suspended()
		timer.Store(time.AfterFunc(d, func() {
			switch lost := Suspended() - before; {
			case stopped.Load():
			case lost > 0:
				wait(lost)
			default:
				f()
			}
		}))
	}
	wait(d)
	return func() {
		stopped.Store(true)
		timer.Load().Stop()
	}
}
