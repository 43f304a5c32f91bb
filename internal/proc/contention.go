package proc

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Contention keeps every core busy for a moment, and returns the share of that time which
// went to other programs. It needs no help from the system, but a fine clock.
func Contention() float64 {
	// A scheduler favours a thread that has just woken for some milliseconds. An
	// interrupt is far shorter than leastGap.
	const length, leastGap = 40 * time.Millisecond, 200 * time.Microsecond
	var lost, all atomic.Int64
	var spinning sync.WaitGroup
	start := time.Now()
	for range runtime.GOMAXPROCS(0) {
		spinning.Go(func() {
			var last time.Duration
			for last < length {
				now := time.Since(start)
				if now-last > leastGap {
					lost.Add(int64(now - last))
				}
				last = now
			}
			all.Add(int64(last))
		})
	}
	spinning.Wait()
	return float64(lost.Load()) / float64(all.Load())
}
