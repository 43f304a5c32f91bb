// Package late has a variant whose iterations grow dearer only after many of them.
package late

import (
	"testing"
	"time"
)

var sink uint64

//go:noinline
func work(n int) uint64 {
	x := uint64(n)
	for range n {
		x = x*6364136223846793005 + 1
		x ^= x >> 29
	}
	return x
}

// onset is the iterations of about a quarter of a second, on any machine.
var onset = func() int {
	least := time.Hour
	for range 20 {
		start := time.Now()
		sink += work(100_000)
		least = min(least, time.Since(start))
	}
	return 100 * int(250*time.Millisecond/max(least, time.Microsecond))
}()

func BenchmarkFill(b *testing.B) {
	fill := func(lateSteps int) func(*testing.B) {
		return func(b *testing.B) {
			for i := range b.N {
				steps := 1000
				if i >= onset {
					steps = lateSteps
				}
				sink += work(steps)
			}
		}
	}
	b.Run("v=a", fill(1000))
	b.Run("v=b", fill(2500))
}
