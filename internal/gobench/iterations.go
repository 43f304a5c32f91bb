package gobench

import (
	"slices"
	"time"
)

// chooseN gives the variants their iteration counts. length, if not zero, is
// the user's choice of how long a call should take.
func chooseN(entries []*entry, length time.Duration) {
	wishes := make([]float64, len(entries))
	sized, needed := false, 0.0
	for i, e := range entries {
		// Time spent on set-up is lost anyway; a longer call makes better use of it.
		d := max(e.length, min(e.setup/2, longRun/4))
		if length > 0 {
			d = length
		}
		wishes[i] = d.Seconds() / e.perOp
		sized = sized || e.sized
		if length == 0 && d == shortRun {
			d /= 3 // shortRun only reduces noise, which matters less when the variants differ widely
		}
		needed = max(needed, d.Seconds()/e.perOp)
	}

	// All get the same b.N, since a benchmark may use it as a size or spread a warm-up
	// over it. The slowest may run this many times longer than it needs, so that the
	// call of the fastest is long enough to time.
	const overrun = 2
	common := min(max(needed, slices.Min(wishes)), overrun*slices.Min(wishes))
	for i, e := range entries {
		n := common
		if !sized {
			// Only where they differ vastly does the fastest get more.
			n = max(n, wishes[i]/6)
		}
		e.n = allowedN(n)
	}
	chooseWarmUp(entries)
}

// allowedN clamps n to the range that go test allows for b.N.
func allowedN(n float64) int { return int(min(max(n, 1), maxN)) }

// chooseWarmUp gives all variants the same share of their b.N to warm up on. The
// heap that a warm-up leaves can move a call's time by a percent or two, and a
// difference that comes back in every round would read as real.
func chooseWarmUp(entries []*entry) {
	// The heap and the collector's pace take several cycles to settle.
	const cycles = 4
	share := 0.2
	for _, e := range entries {
		share = max(share, min(1, cycles*float64(e.opsPerGC)/float64(e.n)))
	}
	for _, e := range entries {
		if e.warmN = 0; e.warms() {
			e.warmN = max(1, int(share*float64(e.n)))
		}
	}
}
