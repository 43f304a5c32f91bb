package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// size is how far a change is from none, alike for gains and losses.
func size(i result.Interval) float64 { return math.Abs(math.Log1p(valueOr(i.Change, 0))) }

func largest(comparisons []result.Comparison) result.Comparison {
	return slices.MaxFunc(comparisons, func(a, b result.Comparison) int { return cmp.Compare(size(a.Interval), size(b.Interval)) })
}

// reasons picks for each variant its largest difference from the baseline, or a
// profiled one that is at least half as large.
func (s Planned) reasons(comparisons []result.Comparison) (found []result.Reason) {
	for _, pair := range groupBy(comparisons, func(c result.Comparison) [2]string { return [2]string{c.Baseline, c.Variant} }) {
		differences := filter(pair, func(c result.Comparison) bool { return c.Verdict.Differs() })
		if len(differences) == 0 {
			continue
		}
		c := largest(differences)
		if profiled := filter(differences, func(p result.Comparison) bool { return p.Explain != nil && size(p.Interval) >= size(c.Interval)/2 }); len(profiled) > 0 {
			c = largest(profiled)
		}
		found = append(found, result.Reason{Level: c.Level, Case: c.Case, Baseline: c.Baseline, Variant: c.Variant, Contrast: s.contrast(c, pair)})
	}
	return found
}

// contrast finds another case in which the differences in both allocations and time are
// smaller than in c. That points to allocations, and not the variant's other changes.
func (s Planned) contrast(c result.Comparison, pair []result.Comparison) string {
	const dwindled = 0.25
	if !followsAllocs(c) {
		return ""
	}
	for _, other := range pair {
		allocs, sure := other.Metrics[result.AllocsPerOp].Interval, s.sure(other, c.Primary)
		if other.Level == c.Level && other.Primary == c.Primary && allocs.Change != nil &&
			size(allocs) < dwindled*size(c.Metrics[result.AllocsPerOp].Interval) &&
			size(other.Interval) < size(c.Interval) && fallsShort(c, sure.Low, sure.High) {
			return other.Case
		}
	}
	return ""
}

// followsAllocs reports whether the slower side of a difference surely makes more allocations.
func followsAllocs(c result.Comparison) bool {
	allocs := c.Metrics[result.AllocsPerOp]
	return c.Primary == result.SecPerOp && allocs.Verdict == c.Verdict && math.Abs(allocs.Variant-allocs.Baseline) > minAllocs
}
