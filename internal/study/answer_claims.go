package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// judge checks a claim against the comparisons. Their intervals are valid whenever
// measuring stops, so stopping early for a verdict does not bias them.
func (s Planned) judge(claim result.Claim, comparisons []result.Comparison) result.Claim {
	claim.Outcome = result.Open
	all := filter(comparisons, func(c result.Comparison) bool { return c.Level == claim.Level && sameCase(c.Case, claim.Case) })
	at := slices.IndexFunc(all, func(c result.Comparison) bool { return c.Variant == claim.Variant || c.Variant == claim.Against })
	if at < 0 {
		return claim
	}
	first := all[at]
	claim.Against = cmp.Or(claim.Against, first.Baseline)
	side := func(name string) (measured, sure result.Interval) {
		if name == first.Baseline {
			return noChange, noChange
		}
		for _, c := range all {
			if c.Variant == name && c.Baseline == first.Baseline && c.Package == first.Package {
				return costChange(c, claim.Unit), s.sure(c, claim.Unit)
			}
		}
		return measured, sure
	}
	variant, sureVariant := side(claim.Variant)
	against, sureAgainst := side(claim.Against)
	claim.Interval = variant.Against(against)
	sure := sureVariant.Against(sureAgainst)
	claim.Doubted = claim.Low != nil && sure.Low == nil || claim.High != nil && sure.High == nil

	low, high := valueOr(sure.Low, math.Inf(-1)), valueOr(sure.High, math.Inf(1))
	above, below := valueOr(claim.Above, math.Inf(-1)), valueOr(claim.Below, math.Inf(1))
	// The ends of the range are outside it, so that equal counts are not "above 0%".
	switch {
	case high <= above || low >= below:
		claim.Outcome = result.Fails
	case (claim.Above == nil || low > above) && (claim.Below == nil || high < below):
		claim.Outcome = result.Holds
	}
	claim.RightDirection = above >= 0 && low > 0 || below <= 0 && high < 0
	return claim
}

var noChange = result.Interval{Change: new(0.0), Low: new(0.0), High: new(0.0)}

// costChange is the change in any of a comparison's metrics, with positive for worse.
func costChange(c result.Comparison, unit string) result.Interval {
	switch {
	case c.Verdict == result.Invalid:
		return result.Interval{}
	case c.Mode == result.Unchanged:
		return noChange
	case unit == c.Primary:
		return c.Interval
	case result.UnitOf(unit).HigherIsBetter:
		return noChange.Against(c.Metrics[unit].Interval)
	}
	return c.Metrics[unit].Interval
}

// sure is the part of costChange that can be relied on. A warning may stand for an
// error that the interval does not cover, and leaves only a verdict's direction.
func (s Planned) sure(c result.Comparison, unit string) result.Interval {
	vouched := slices.ContainsFunc(s.Cases, func(planned compare.Case) bool {
		return planned.Level == c.Level && planned.Name == c.Case && planned.Vouched
	})
	// An undecided interval counts only if it just lacks time, and not if a check withdrew its verdict.
	onlyLacksTime := c.Needs > 0 && (c.Plain != nil || vouched)
	switch {
	case len(c.Warnings) == 0 && (c.Verdict.Decided() || onlyLacksTime):
		return costChange(c, unit)
	case unit == c.Primary && c.Verdict == result.Slower:
		return result.Interval{Low: new(justOverZero)}
	case unit == c.Primary && c.Verdict == result.Faster:
		return result.Interval{High: new(-justOverZero)}
	}
	return result.Interval{}
}

const justOverZero = 1e-9
