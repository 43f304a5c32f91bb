package gobench

import (
	"slices"
	"strings"
	"time"
)

// The ways in which variants take turns.
const (
	// Pinned slices put every variant on the same core, which cancels the most
	// noise. It is right only for work that would never use a second core.
	Pinned = "pinned"
	// Sliced variants take turns as briefly, and are free to use all cores.
	Sliced = "sliced"
	// Whole runs follow one another, and one process is alive at a time.
	Whole = "whole"
)

// Modes lists the values of Spec.Mode, apart from the empty default.
var Modes = []string{Pinned, Sliced, Whole}

// chooseMode picks the narrowest mode that misjudges none of the variants.
func chooseMode(entries []*entry) (mode, reason string) {
	mode, reason = Pinned, "it uses one core and never collects garbage"
	for _, e := range entries {
		switch {
		case e.unsliceable != "":
			return Whole, e.label + ": " + e.unsliceable
		case !e.serial:
			mode, reason = Sliced, "it runs on several cores, collects garbage or keeps stopping its timer"
		}
	}
	return mode, reason
}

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
			d /= 3 // nothing but noise calls for more, and a large difference stands out from that
		}
		needed = max(needed, d.Seconds()/e.perOp)
	}

	// All get the same b.N, since it may be a size or spread a warm-up. The slowest
	// may overrun its wish, to give the fastest a call worth timing.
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

// allowedN is the b.N that go test allows for a wish of n iterations.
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
		e.warmN = max(1, int(share*float64(e.n)))
	}
}

// lazyRelease makes the runtime return memory with MADV_FREE, so that using it
// again costs no page fault.
const lazyRelease = "GODEBUG=madvdontneed=0"

// suitsLazyRelease reports whether sliced variants should run under lazyRelease.
// The runtime's scavenger goes by the wall clock, so frozen time multiplies the
// page faults that it causes, and they come in bursts that are most of a round's
// noise. They may go only where they are a small cost that all variants share.
func suitsLazyRelease(entries []*entry) bool {
	const (
		alike = 1.25
		// Bytes a second. Large buffers come at several times this rate, and
		// their faults take a tenth of the time in a plain run too.
		modest = 2e9
	)
	tunesRuntime := func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "GODEBUG" || name == "GOGC" || name == "GOMEMLIMIT"
	}
	for _, e := range entries {
		ratio := e.bytesPerOp / entries[0].bytesPerOp
		if e.opsPerGC == 0 || e.sized || ratio > alike || ratio < 1/alike || e.bytesPerOp/e.perOp > modest ||
			slices.ContainsFunc(e.command.env, tunesRuntime) {
			return false
		}
	}
	return true
}
