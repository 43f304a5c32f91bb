package proc

import (
	"errors"
	"os"
	"sync"
	"time"
)

// ExactCPUClock reports whether other processes' CPU clocks can be read, and
// move in fine steps. Under gVisor and WSL1 they move 10 ms at a time.
func ExactCPUClock() bool { return exactCPUClock() }

var exactCPUClock = sync.OnceValue(func() bool {
	// A container's first process has no visible parent. macOS refuses the clock of
	// another user's process, such as launchd, but still shows those of our children.
	if _, err := cpuClock(max(os.Getppid(), 1)); err != nil && !errors.Is(err, os.ErrPermission) {
		return false
	}
	// Test our own clock, since no other process is sure to be running.
	self := os.Getpid()
	return movesFinely(func() (time.Duration, error) { return cpuClock(self) })
})

// movesFinely looks for small steps, which a coarse clock never makes. It counts
// readings and not time, so that waiting for a CPU cannot change the answer.
func movesFinely(read func() (time.Duration, error)) bool {
	const readings, enough, small = 2000, 3, 200 * time.Microsecond
	// macOS brings a clock up to date only when its thread leaves the CPU.
	const readingsInTurn = 20
	var last time.Duration
	steps := 0
	for i := 0; i < readings && steps < enough; i++ {
		if i%readingsInTurn == 0 && i > 0 {
			time.Sleep(time.Microsecond)
		}
		now, err := read()
		if err != nil {
			return false
		}
		if i > 0 && now > last && now-last < small {
			steps++
		}
		last = now
	}
	return steps == enough
}
