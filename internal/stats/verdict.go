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

// fewestShares holds a lone comparison to the standard of one among ten. With
// all of Alpha to itself, it calls unchanged code different in 2 runs of 100.
const fewestShares = 10

// alarmBounds are the wider bounds on which a difference is claimed.
func (r Rule) alarmBounds(c Change) (low, high float64) {
	return c.bounds(Alpha / float64(max(fewestShares, r.Comparisons)))
}

// Verdict is Inconclusive until the evidence suffices.
func (r Rule) Verdict(c Change) result.Verdict {
	if low, high := c.bounds(Alpha); low >= -r.Margin && high <= r.Margin {
		return result.Same
	}
	// A difference is reported once its size is known too, not just its sign.
	low, high := r.alarmBounds(c)
	switch {
	case c.pairs.HalfWidth(Alpha) > r.tolerance(c):
		return result.Inconclusive
	case low > 0:
		return result.Slower
	case high < 0:
		return result.Faster
	}
	return result.Inconclusive
}

// tolerance is the error with which the size of a change counts as known.
func (r Rule) tolerance(c Change) float64 {
	quarter := math.Abs(c.pairs.Mean) / 4
	if c.scale == difference {
		return quarter
	}
	return max(quarter, r.Margin)
}

// Side is 1 or -1 for a further pair that lies above or below those of c, by
// more than their noise and by enough to matter. Otherwise it is 0.
func (r Rule) Side(c Change, baseline, variant float64) int {
	switch gap, allowed := c.observe(baseline, variant)-c.pairs.Mean, max(r.tolerance(c), 2*c.pairs.Spread); {
	case gap > allowed:
		return 1
	case gap < -allowed:
		return -1
	}
	return 0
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
