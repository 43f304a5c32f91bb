package compare

import (
	"fmt"
	"math"

	"github.com/twinlap/twinlap/internal/stats"
)

// Turns is how the variants share the machine. Each way is noisier than the one
// before it, and assumes less about them.
type Turns int

// The ways to take turns.
const (
	// Slices are turns of milliseconds between processes that are alive together.
	Slices Turns = iota
	// LongSlices are several times as long.
	LongSlices
	// WholeRuns are short, with one process alive at a time.
	WholeRuns
	// PlainRuns are those of Subject.Plain.
	PlainRuns
)

// Method is how a case is measured.
type Method struct {
	Turns Turns
	// Aged processes are first given the history that they have in a plain run.
	Aged bool
	// OneCore has the collector share one core with serial code, which takes away most
	// of its noise. It is chosen for each variant apart, and only beside Slices.
	OneCore bool
	// Reason says why the method last changed.
	Reason string
}

// Alone reports whether one process is alive at a time.
func (m Method) Alone() bool { return m.Turns >= WholeRuns }

// atLeast returns the least method that assumes no more than either.
func (m Method) atLeast(least Method) Method {
	joined := Method{Turns: max(m.Turns, least.Turns), Aged: m.Aged || least.Aged, Reason: m.Reason}
	if joined.Aged && joined.Alone() {
		joined.Turns = PlainRuns // which is what that comes to
	}
	if joined.Turns != m.Turns || joined.Aged != m.Aged && m.Turns != PlainRuns {
		joined.Reason = least.Reason
		return joined
	}
	return m
}

// Observations are what a subject has seen that bears on the method.
type Observations struct {
	// Least is what the system, the program or the user demands.
	Least Method
	// Idle is how many of all the Slices ended with a frozen program waiting.
	Idle, Slices int
	// Blind is set where that cannot be seen. Sample.Lost is then left in the
	// times, and may be a wait of the program's own.
	Blind bool
	// Spill is the work that each of Round.Variants did outside its slices, and Late
	// the work that it did after its round, as shares of its time under load.
	Spill, Late []float64
	// Grows is set if a variant keeps memory for each op.
	Grows bool
}

// evidence is all that the choice of method goes by.
type evidence struct {
	Observations
	rounds int
	// tolerance is the error that the method may add to each variant's change. That
	// of the baseline is not used.
	tolerance []float64
	// shift is the largest factor between a variant's own cost in the rounds and in
	// a plain run, or zero.
	shift float64
	// lost has an element for each variant but the baseline.
	lost []lostTime
	// exclusive is set if the variants cannot run at the same time, and dissent if
	// plain runs contradict the rounds.
	exclusive, dissent bool
}

// lostTime is the share of their slices in which a variant and its baseline had no CPU.
type lostTime struct {
	// least is that of the calmest round, for the side that lost more.
	least float64
	// gap is by how much the variant's is higher.
	gap stats.Summary
}

// The thresholds of the choice, each with the case that needs it.
const (
	// A benchmark that sleeps in one iteration of 5,000 is idle in more slices than
	// this. One that hands work between threads is seen so now and then.
	idleShare, fewestIdle = 0.01, 3
	// A benchmark that waits 5 ms for a socket is frozen for half of that, and lacks a CPU
	// in every round. Waking and freezing cost less than this, and a busy spell passes.
	mostLost = 0.2
	// A server that batches on a 100 ms timer does so in its rival's slices too, and
	// would be charged twice for the fixed cost. This much is let pass if all do alike.
	mostSpill = 0.1
	// Longer slices cure this many times the spill that is allowed, such as that of
	// a collection which ends after its slice.
	curableSpill = 5
	// A batch on a 3 s timer never runs in a round. Where all variants have it alike,
	// it only makes a change look larger, by its share.
	mostLate = 0.25
	// A "get" that finds nothing without its "put", and a cache that is cold in every
	// round, cost many times more or less in a plain run. A shared host alone can
	// make it twofold, so less counts only beside a heap that grows.
	mostShift, mostShiftWhileGrowing = 2.5, 1.3
)

// With a core of its own the collector may cost a program nothing, or by its wake-ups twice
// as much. So one core errs by up to the difference between the two sides' shares.
// Beyond mostCollector, the times themselves are too far from those of go test.
const mostCollector = 1.0 / 3

// keepsOneCore reports whether a variant may stay on one core beside its baseline, given
// the collector's mean share in the two, and the gaps between their shares.
func keepsOneCore(share float64, gap stats.Summary, tolerance float64) bool {
	const errors = 2
	allowed := allowance(int(gap.N))
	return share <= mostCollector*allowed && math.Abs(gap.Mean) <= max(tolerance*allowed, tolerance+errors*gap.Spread/math.Sqrt(gap.N))
}

// allowance is the excess that is let pass. A few rounds hold few collections, and the odd one is slow or late.
func allowance(rounds int) float64 { return 1 + 3/float64(max(1, rounds)) }

// choose returns the method that the evidence calls for. It is never less than m.
func choose(m Method, e evidence) Method {
	sliced := m.Turns
	m = m.atLeast(e.Least)
	if e.exclusive {
		m = m.atLeast(Method{Turns: WholeRuns, Reason: "the variants cannot run at the same time, and may want the same port or file"})
	}
	if e.Idle >= fewestIdle && float64(e.Idle) > idleShare*float64(e.Slices) {
		m = m.atLeast(Method{Turns: WholeRuns, Reason: "it waits for a timer, a socket, a disk or another process"})
	}
	if e.Blind && e.mayWait() {
		m = m.atLeast(Method{Turns: WholeRuns, Reason: "it waits for something, or the machine is too busy to tell"})
	}
	// One burst is measured no better than to a third or so.
	if worst, excess := e.excess(e.Late, mostLate, 2, 1.0/3); excess > 1 {
		m = m.atLeast(Method{Turns: WholeRuns, Reason: fmt.Sprintf("work worth %.0f%% of the load came too late for a short round", 100*worst)})
	}
	if worst, excess := e.excess(e.Spill, mostSpill, 1, 0); sliced < WholeRuns && excess > allowance(e.rounds) {
		turns := sliced + 1
		if excess > curableSpill {
			turns = WholeRuns
		}
		m = m.atLeast(Method{Turns: turns, Reason: fmt.Sprintf("work worth %.0f%% of the load was done between short slices", 100*worst)})
	}
	if e.shift > mostShift || e.Grows && e.shift > mostShiftWhileGrowing {
		m = m.atLeast(Method{Aged: true, Reason: fmt.Sprintf("the cost in a fresh process differs %.1f-fold from that in a plain run, so each is given that history first", e.shift)})
	}
	if e.dissent {
		m = m.atLeast(Method{Turns: PlainRuns, Reason: "plain runs gave another answer than short rounds"})
	}
	return m
}

// mayWait reports whether a variant always lacks a CPU for long, or surely for longer or
// shorter than the baseline. A busy machine holds both sides up alike.
func (e evidence) mayWait() bool {
	const errors, fewestRounds = 3, 4
	for i, l := range e.lost {
		unequal := l.gap.N >= fewestRounds && math.Abs(l.gap.Mean) > e.tolerance[i+1]+errors*l.gap.Spread/math.Sqrt(l.gap.N)
		if unequal || l.least > mostLost*allowance(int(l.gap.N)) {
			return true
		}
	}
	return false
}

// excess returns the largest of the variants' shares, and how many times they
// exceed what is allowed: most for any one, and between a variant and the baseline
// so many tolerances, or the given part of the larger share.
func (e evidence) excess(shares []float64, most, tolerances, part float64) (worst, excess float64) {
	for i, share := range shares {
		worst = max(worst, share)
		if i > 0 {
			excess = max(excess, math.Abs(share-shares[0])/max(tolerances*e.tolerance[i], part*max(share, shares[0])))
		}
	}
	return worst, max(excess, worst/most)
}

// A plain run is noisy, so it can only catch a gross error.
const (
	// Plain runs this close to the rounds agree with them. That is a third of the
	// 25% which must never be missed.
	plainNoise = 0.08
	// A count that does not depend on the length of a run has next to no noise.
	countNoise = 0.01
	// So many plain runs on one side overturn the rounds, or one fewer if each is
	// further off than a busy machine makes it.
	dissenters, farOff = 3, 0.4
	// After this many, runs that scatter to both sides are taken for noise.
	mostPlainRuns = 4
)

// finding is what plain runs say of the rounds.
type finding int

const (
	unchecked finding = iota
	confirmed
	contradicted
)

// weigh takes the gap between each plain run and the rounds, and the gap that
// margin and noise allow.
func weigh(gaps []float64, allowed float64) finding {
	if len(gaps) == 0 {
		return unchecked
	}
	var mean float64
	for _, gap := range gaps {
		mean += gap / float64(len(gaps))
	}
	// against counts the runs that are off to the same side as the mean.
	against := func(by float64) (n int) {
		for _, gap := range gaps {
			if gap*math.Copysign(1, mean) > by {
				n++
			}
		}
		return n
	}
	switch {
	case math.Abs(mean) <= allowed:
		return confirmed
	case against(allowed) >= dissenters && against(0) == len(gaps), against(allowed+farOff) >= dissenters-1:
		return contradicted
	case len(gaps) >= mostPlainRuns:
		return confirmed
	}
	return unchecked
}
