package compare

import (
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/stats"
)

// hints yields a rough estimate for each metric of each undecided variant.
func (r *race) hints(yield func(hint stats.Hint, margin float64) bool) {
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		for i, limit := range r.limits(p) {
			var hint stats.Hint
			if i == 0 && r.Reach.Glimpsed {
				hint = stats.Glimpse(r.Reach.Glimpse)
			}
			if !yield(hint.With(p.cost(limit.Unit)), limit.Margin) {
				return
			}
		}
	}
}

// suspicion scores how likely the case is to be a regression. It is zero if nothing
// is known, rises with signs of a slowdown, and falls as rounds show no change.
func (r *race) suspicion() float64 {
	// A gain counts as a quarter of a loss, and never comes before an unknown case.
	const gainOdds, mostForGain = 0.25, -0.1
	most := math.Inf(-1)
	for hint := range r.hints {
		s := hint.Suspicion()
		if hint.Size() < 0 {
			s = min(s+math.Log(gainOdds), mostForGain)
		}
		most = max(most, s)
	}
	return most
}

// cleared is the suspicion below which a case no longer counts as a likely regression.
const cleared = -1

// priority falls with the time that a case has had, so that a sure change which
// lies on the margin cannot keep the others waiting.
func (r *race) priority(suspicion float64) float64 {
	if suspicion > 0 {
		suspicion = math.Log1p(suspicion)
	}
	return suspicion - float64(r.spent)/float64(leastShare)
}

// mayFail reports whether the case looks worse than its margin, or has had too few
// rounds to tell.
func (r *race) mayFail() bool {
	if r.layouts < glanceRounds && (r.begun() || !r.Reach.Glimpsed) {
		return true
	}
	for hint, margin := range r.hints {
		if hint.Size() > math.Log1p(margin) {
			return true
		}
	}
	return false
}

// grossLayouts returns how many layouts the case should have before lastLook is tried
// again, if an undecided change looks gross, and otherwise zero. Each try risks a false
// alarm, so there are only two.
func (r *race) grossLayouts() int {
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		looks := []int{4, 8}
		next := slices.IndexFunc(looks, func(n int) bool { return n > len(p.layouts) })
		if change := p.cost(r.Primary); next >= 0 && change.Gross() && change.BeyondNoise() > 0 {
			return r.layouts + looks[next] - len(p.layouts)
		}
	}
	return 0
}
