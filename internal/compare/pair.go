package compare

import (
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// pair holds the rounds of one variant beside the baseline's.
type pair struct {
	// layouts holds the rounds, grouped by link layout.
	layouts    [][]lap
	lastLayout int
	// long holds the rounds that check the others, and are no part of the estimate.
	long   []lap
	closed bool
	fault  error
}

// lap is the two samples of one round.
type lap struct{ baseline, variant Sample }

// weight is about the inverse of the round's variance, with 1 for a round that
// had the machine to itself. It takes both sides alike, so it favours neither.
func (l lap) weight() float64 {
	// Losing this share of the time doubled the variance, beside CPU hogs.
	const doubling = 0.1
	lost := (l.baseline.Lost + l.variant.Lost) / 2 / doubling
	return 1 / (1 + lost*lost)
}

func (p *pair) add(layout int, l lap) {
	if len(p.layouts) == 0 || layout != p.lastLayout {
		p.layouts = append(p.layouts, nil)
	}
	last := &p.layouts[len(p.layouts)-1]
	*last = append(*last, l)
	p.lastLayout = layout
}

func (p *pair) rounds() int {
	n := 0
	for _, laps := range p.layouts {
		n += len(laps)
	}
	return n
}

// values lists one unit for the rounds in which both sides have it.
func values(laps []lap, unit string) (baseline, variant []float64, weights stats.Weights) {
	for _, l := range laps {
		b, okB := l.baseline.Costs[unit]
		v, okV := l.variant.Costs[unit]
		if okB && okV {
			baseline, variant, weights = append(baseline, b), append(variant, v), append(weights, l.weight())
		}
	}
	return baseline, variant, weights
}

// estimate takes one observation from each layout. It reports false for a unit
// that was never measured on both sides.
func (p *pair) estimate(unit string) (stats.Change, bool) {
	var baseline, variant, weights []float64
	for _, laps := range p.layouts {
		if b, v, w := values(laps, unit); len(b) > 0 {
			baseline, variant = append(baseline, stats.Mean(b, w)), append(variant, stats.Mean(v, w))
			// More rounds make up for disturbed ones, but not for the layout's own error.
			weights = append(weights, min(1, stats.Mean(w, nil)*float64(len(w))))
		}
	}
	if len(baseline) == 0 {
		return stats.Change{}, false
	}
	return stats.Estimate(baseline, variant, weights), true
}

// cost is the change of the primary metric, with positive meaning worse.
func (p *pair) cost(primary string) stats.Change {
	change, _ := p.estimate(primary)
	if strings.HasSuffix(primary, "/s") || strings.HasSuffix(primary, "/sec") {
		return change.Inverted()
	}
	return change
}

// weights lists the weight of each round, unless all are the same.
func (p *pair) weights(primary string) []float64 {
	_, _, weights := values(slices.Concat(p.layouts...), primary)
	if len(weights) == 0 || slices.Min(weights) == slices.Max(weights) {
		return nil
	}
	return weights
}

func (p *pair) metrics(primary string) map[string]result.Metric {
	laps := slices.Concat(p.layouts...)
	metrics := map[string]result.Metric{}
	for _, l := range laps {
		for unit := range l.baseline.Costs {
			if _, done := metrics[unit]; done {
				continue
			}
			change, ok := p.estimate(unit)
			if !ok {
				continue
			}
			if unit == primary {
				change = p.cost(primary)
			}
			m := result.Metric{Baseline: change.Baseline, Variant: change.Variant, Interval: change.Interval()}
			m.BaselineRounds, m.VariantRounds, _ = values(laps, unit)
			metrics[unit] = m
		}
	}
	return metrics
}
