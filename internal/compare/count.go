package compare

import (
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// strays holds, for each count, what the runtime may allocate on its own in a
// call of shortestCall seconds.
var strays = map[string]float64{result.AllocsPerOp: 32, result.BytesPerOp: 32 << 10}

const shortestCall = 0.06

func isCount(unit string) bool { return strays[unit] > 0 }

// stray is how much of a count per op may not be the program's own.
func stray(laps []lap, unit string) float64 {
	perOp := max(laps[0].baseline.Costs[result.SecPerOp], laps[0].variant.Costs[result.SecPerOp])
	return strays[unit] * min(1, perOp/shortestCall)
}

// steady gives the exact change of a count that is the same in every round.
func steady(layouts [][]lap, unit string) (stats.Change, bool) {
	if !isCount(unit) || len(layouts) == 0 {
		return stats.Change{}, false
	}
	laps := slices.Concat(layouts...)
	baseline, variant, _ := values(laps, unit)
	return stats.Steady(baseline, variant, stray(laps, unit))
}

// countVerdict names a sure change of a count, however small, and is otherwise empty.
func (r *race) countVerdict(p *pair, unit string) result.Verdict {
	change := p.cost(unit)
	verdict := r.rule(result.Limit{Unit: unit}).Sign(change)
	gap := change.Variant - change.Baseline
	if !verdict.Differs() || !change.Exact() && math.Abs(gap) <= stray(p.layouts[0], unit) {
		return ""
	}
	// What is allocated once in a short call fades in a long one.
	if plain, ok := estimate(singly(p.plain), unit); ok && (plain.Variant-plain.Baseline)/gap < 0.5 {
		return ""
	}
	return verdict
}
