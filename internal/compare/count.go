package compare

import (
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// The runtime and RunParallel allocate up to this much on their own in a call of shortestCall seconds.
const (
	RuntimeAllocs = 32
	RuntimeBytes  = 32 << 10
	shortestCall  = 0.06
)

var runtimeAllocs = map[string]float64{result.AllocsPerOp: RuntimeAllocs, result.BytesPerOp: RuntimeBytes}

func isCount(unit string) bool { return runtimeAllocs[unit] > 0 }

// runtimeAllocsPerOp is how much of a count per op may be the runtime's own.
func runtimeAllocsPerOp(laps []lap, unit string) float64 {
	perOp := max(laps[0].baseline.Costs[result.SecPerOp], laps[0].variant.Costs[result.SecPerOp])
	return runtimeAllocs[unit] * min(1, perOp/shortestCall)
}

// exactCount gives the exact change of a count that is the same in every round.
func exactCount(layouts [][]lap, unit string) (stats.Change, bool) {
	if !isCount(unit) || len(layouts) == 0 {
		return stats.Change{}, false
	}
	laps := slices.Concat(layouts...)
	baseline, variant, _ := values(laps, unit)
	return stats.Steady(baseline, variant, runtimeAllocsPerOp(laps, unit))
}

// countVerdict is the verdict on a count that has surely changed, however little.
// It is empty otherwise.
func (r *race) countVerdict(p *pair, unit string) result.Verdict {
	change := p.cost(unit)
	verdict := r.rule(result.Limit{Unit: unit}).Sign(change)
	gap := change.Variant - change.Baseline
	if !verdict.Differs() || !change.Exact() && math.Abs(gap) <= runtimeAllocsPerOp(p.layouts[0], unit) {
		return ""
	}
	// A one-off allocation shows per op in a short round, but not in a plain run.
	if plain, ok := estimate(onePerLayout(p.plain), unit); ok && (plain.Variant-plain.Baseline)/gap < 0.5 {
		return ""
	}
	return verdict
}
