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
	// OneCore runs serial code and the garbage collector on one core, which removes most
	// of the collector's noise. It is chosen per variant, and only with Slices.
	OneCore bool
	// Reason says why the method last changed.
	Reason string
}

// Alone reports whether one process is alive at a time.
func (m Method) Alone() bool { return m.Turns >= WholeRuns }

// atLeast returns m with Turns and Aged raised to those of least. It takes the
// reason of least if that changes anything.
func (m Method) atLeast(least Method) Method {
	joined := Method{Turns: max(m.Turns, least.Turns), Aged: m.Aged || least.Aged, Reason: m.Reason}
	if joined.Aged && joined.Alone() {
		joined.Turns = PlainRuns // a whole run with history is a plain run
	}
	if joined.Turns != m.Turns || joined.Aged != m.Aged && m.Turns != PlainRuns {
		joined.Reason = least.Reason
		return joined
	}
	return m
}

// Observations are what a subject has seen that bears on the method.
type Observations struct {
	// Least is the first method that the system, the program and the user allow.
	Least Method
	// Slices counts all slices, and Idle those at whose end the program was waiting.
	Idle, Slices int
	// Blind is set if waiting cannot be seen. Sample.Lost is then not taken out of
	// the times, since it may be the program's own waiting.
	Blind bool
	// Spill is the work that each of Round.Variants did outside its slices, and Late
	// the work that it did after its round, as shares of its time under load.
	Spill, Late []float64
	// Grows is set if a variant keeps memory for each op.
	Grows bool
}

// evidence is the input to choose.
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
	// least is the lowest share in any round, taking the side that lost more.
	least float64
	// gap summarises the variant's share minus the baseline's.
	gap stats.Summary
}

// The thresholds of the choice, each with the case that needs it.
const (
	// Idle slices beyond both of these mean that a benchmark waits, even if it sleeps in
	// only one iteration of 5,000. One that hands work between threads stays below them.
	idleShare, fewestIdle = 0.01, 3
	// Losing more than this share in every round means that a benchmark waits, as for a
	// socket. Waking and freezing cost less, and a busy machine spares some rounds.
	mostLost = 0.2
	// The spill that is allowed if all variants have it alike. A server that batches on
	// a 100 ms timer does so in its rival's slices too, and would pay the fixed cost twice.
	mostSpill = 0.1
	// Up to this many times the allowed spill, longer slices are tried before whole
	// runs. They suffice for a collection that ends just after its slice.
	curableSpill = 5
	// The late work that is allowed if all variants have it alike. Rounds miss it, as
	// with a batch on a 3 s timer, which makes a change look larger by that share.
	mostLate = 0.25
	// A shift beyond these calls for Method.Aged. A "get" without its "put", or a cache
	// that is cold in every round, costs many times more or less in a plain run. A shared
	// host alone can make it twofold, so the lower limit applies only if the heap grows.
	mostShift, mostShiftWhileGrowing = 2.5, 1.3
)

// If a ticker takes a third of a quiet core, losing this share of the time to other
// programs adds 6% to each op, and losing half doubles it.
const mostStarved = 0.1

// On a core of its own, the collector may cost a program anything from nothing to twice
// its work, through wake-ups. So the error of one core is at most the gap between the
// two sides' collector shares. Above a share of mostCollector, the times themselves are
// too far from those of go test.
const mostCollector = 1.0 / 3

// keepsOneCore reports whether a variant may stay on one core beside its baseline, given
// the collector's mean share in the two, and the gaps between their shares.
func keepsOneCore(share float64, gap stats.Summary, tolerance float64) bool {
	const errors = 2
	allowed := allowance(int(gap.N))
	return share <= mostCollector*allowed && math.Abs(gap.Mean) <= max(tolerance*allowed, tolerance+errors*gap.Spread/math.Sqrt(gap.N))
}

// allowance is a factor that loosens a threshold while there are few rounds, since
// one slow or late collection then weighs heavily.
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
	// Late work is measured from one burst, and so only to within about a third.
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

// excess returns the largest share, and the largest ratio of a value to its limit.
// The limit for a share is most. The limit for its difference from the baseline's is
// tolerances times the variant's tolerance, or part of the larger share if that is more.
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
	// It takes dissenters plain runs on one side to overturn the rounds, or one fewer
	// if each is off by a further farOff, which is more than a busy machine causes.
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

// weigh decides whether plain runs confirm the rounds. gaps holds the difference
// between each plain run and the rounds, and allowed is what margin and noise explain.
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
