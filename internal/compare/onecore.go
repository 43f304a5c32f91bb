package compare

import (
	"slices"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// offerOneCore puts on one core the pairs whose sides are both serial. It does so
// only for time and allocation counts: for other metrics the error has no known bound.
func (r *race) offerOneCore(serial []int) {
	unbounded := func(l result.Limit) bool { return l.Unit != result.SecPerOp && !isCount(l.Unit) }
	// The steps of a series need all its variants in the same rounds.
	if r.method != (Method{}) || r.Series != nil || !slices.Contains(serial, 0) || slices.ContainsFunc(r.Limits(), unbounded) {
		return
	}
	for _, v := range r.open()[1:] {
		r.pairs[v-1].oneCore = slices.Contains(serial, v)
	}
}

// reviewOneCore sends to all cores the pairs that one core may misjudge.
func (r *race) reviewOneCore() {
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		if !p.oneCore || p.rounds() == 0 {
			continue
		}
		var shares, gaps, weights []float64
		concurrent := false
		for _, l := range slices.Concat(p.layouts...) {
			shares, gaps = append(shares, (l.baseline.Collector+l.variant.Collector)/2), append(gaps, l.variant.Collector-l.baseline.Collector)
			weights, concurrent = append(weights, l.weight()), concurrent || l.baseline.Concurrent || l.variant.Concurrent
		}
		if concurrent || !keepsOneCore(stats.Mean(shares, weights), stats.Summarize(gaps, weights), r.tolerance(p.cost(result.SecPerOp))) {
			p.restart()
		}
	}
}

// coreGroups splits the open variants into those on one core and the others. Each
// group begins with the baseline, and is measured separately.
func (r *race) coreGroups() (groups [][]int) {
	for _, oneCore := range []bool{true, false} {
		if group := slices.DeleteFunc(r.open(), func(v int) bool { return v > 0 && r.pairs[v-1].oneCore != oneCore }); len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// methodOf is how a variant is measured beside the baseline.
func (r *race) methodOf(v int) Method {
	m := r.method
	m.OneCore = r.pairs[v-1].oneCore
	return m
}
