package stats

import (
	"math"

	"github.com/twinlap/twinlap/internal/result"
)

// Rule judges the changes of one run.
type Rule struct {
	// Margin is the fraction below which a change counts as the same.
	Margin float64
	// Comparisons is how many changes the run judges. They share Alpha among
	// them before any may raise an alarm, so that many unchanged benchmarks
	// stay quiet too.
	Comparisons int
}

// fewestShares is the least that Alpha is divided by. With all of Alpha, a lone
// comparison calls unchanged code different in 2 runs of 100.
const fewestShares = 10

// clearance is a ratio so large that noise almost never puts a whole interval beyond it.
const clearance = 1.5

// alarmBounds are the wider bounds on which a difference is claimed. After few
// rounds they are vast, so at the last look a gross change needs no more than the
// printed bounds widened by clearance.
func (r Rule) alarmBounds(c Change) (low, high float64) {
	low, high = c.bounds(Alpha / float64(max(fewestShares, r.Comparisons)))
	if c.final && c.scale == logRatio && c.Gross() {
		printedLow, printedHigh := c.bounds(Alpha)
		low, high = max(low, (1+printedLow)/clearance-1), min(high, (1+printedHigh)*clearance-1)
	}
	return low, high
}

// Verdict is Inconclusive until the evidence suffices. While there is time, a
// difference waits until its size is known too.
func (r Rule) Verdict(c Change) result.Verdict {
	verdict := r.Sign(c)
	if verdict.Differs() && !c.final && c.halfWidth(Alpha) > r.Tolerance(c) {
		return result.Inconclusive
	}
	return verdict
}

// Sign is Verdict without waiting for the size of a difference.
func (r Rule) Sign(c Change) result.Verdict {
	if low, high := c.bounds(Alpha); low >= -r.Margin && high <= r.Margin {
		return result.Same
	}
	switch low, high := r.alarmBounds(c); {
	case low > 0:
		return result.Slower
	case high < 0:
		return result.Faster
	}
	return result.Inconclusive
}

// Tolerance is the error with which the size of a change counts as known.
func (r Rule) Tolerance(c Change) float64 {
	quarter := math.Abs(c.pairs.Mean) / 4
	if c.scale == difference {
		return quarter
	}
	return max(quarter, r.Margin)
}

// Slow processes, such as those with an unlucky hash seed, raise the mean and yet
// may all be missing from a few calm rounds. The rounds must have been enough to
// meet one, if as many as one process in rarestLump takes twice as long.
const rarestLump = 6

// Processes is how many fresh processes of each side it takes before a change of
// the given size can be trusted to stay within the margin.
func (r Rule) Processes(size float64) int {
	// This share of slow processes would carry it across the margin.
	share := max((math.Log1p(r.Margin)-size)/math.Ln2, 1.0/rarestLump)
	if share >= 1 {
		return 1
	}
	return int(math.Ceil(math.Log(Alpha) / math.Log1p(-share)))
}

// Gate says whether the variant is worse by more than the margin.
func (r Rule) Gate(c Change) result.Gate {
	if _, high := c.bounds(Alpha); high <= r.Margin {
		return result.GatePassed
	}
	if low, _ := r.alarmBounds(c); low > r.Margin {
		return result.GateFailed
	}
	return result.GateUndecided
}
