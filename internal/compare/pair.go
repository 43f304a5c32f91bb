package compare

import (
	"math"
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
	// estimates holds, by unit, what has been worked out from layouts.
	estimates map[string]stats.Change
	// plain holds the plain runs that check the rounds, and are no part of the estimate.
	plain []lap
	// oneCore is set while its rounds are by Method.OneCore.
	oneCore bool
	// A closed pair that was measured has either its fault or its judged comparison.
	closed bool
	fault  error
	judged result.Comparison
}

// lap is the two samples of one round.
type lap struct{ baseline, variant Sample }

// weight is about the inverse of the round's variance, with 1 for a round that
// had the machine to itself. It takes both sides alike, so it favours neither.
func (l lap) weight() float64 {
	// In measurements on a loaded machine, losing this share of the time doubled the variance.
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
	clear(p.estimates)
}

// restart discards the rounds when the method changes.
func (p *pair) restart() { p.layouts, p.estimates, p.oneCore = nil, nil, false }

// reports tells whether both sides have the unit.
func (p *pair) reports(unit string) bool {
	if len(p.layouts) == 0 {
		return false
	}
	_, ok := p.layouts[0][0].baseline.Costs[unit]
	_, both := p.layouts[0][0].variant.Costs[unit]
	return ok && both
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
	return appendValues(nil, nil, nil, laps, unit)
}

func appendValues(baseline, variant, weights []float64, laps []lap, unit string) (_, _, _ []float64) {
	for _, l := range laps {
		b, okB := l.baseline.Costs[unit]
		v, okV := l.variant.Costs[unit]
		if okB && okV {
			baseline, variant, weights = append(baseline, b), append(variant, v), append(weights, l.weight())
		}
	}
	return baseline, variant, weights
}

// onePerLayout puts each lap in a group of its own, so that it counts as one observation.
func onePerLayout(laps []lap) [][]lap { return slices.Collect(slices.Chunk(laps, 1)) }

// estimate takes one observation from each layout. It reports false for a unit
// that was never measured on both sides.
func estimate(layouts [][]lap, unit string) (stats.Change, bool) {
	if change, ok := exactCount(layouts, unit); ok {
		return change, true
	}
	var baseline, variant, weights, b, v, w []float64
	for _, laps := range layouts {
		if b, v, w = appendValues(b[:0], v[:0], w[:0], laps, unit); len(b) > 0 {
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

// asCost makes positive mean worse.
func asCost(change stats.Change, unit string) stats.Change {
	if strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec") {
		return change.Inverted()
	}
	return change
}

// estimate is the zero Change for a unit that was never measured.
func (p *pair) estimate(unit string) stats.Change {
	change, ok := p.estimates[unit]
	if !ok {
		if p.estimates == nil {
			p.estimates = map[string]stats.Change{}
		}
		change, _ = estimate(p.layouts, unit)
		p.estimates[unit] = change
	}
	return change
}

// cost is the change of a metric, with positive for worse.
func (p *pair) cost(unit string) stats.Change { return asCost(p.estimate(unit), unit) }

// shift is the largest factor by which a side's own cost differs between the rounds
// and the plain runs. Each side counts the smaller of its factors for CPU time and
// wall time. It is zero if unknown.
func (p *pair) shift() float64 {
	if len(p.plain) == 0 {
		return 0
	}
	factors := [2]float64{math.Inf(1), math.Inf(1)}
	for _, unit := range []string{result.CPUPerOp, result.SecPerOp} {
		rounds := p.estimate(unit)
		plain, inPlain := estimate(onePerLayout(p.plain), unit)
		if !inPlain || min(rounds.Baseline, rounds.Variant, plain.Baseline, plain.Variant) <= 0 {
			if unit == result.CPUPerOp {
				return 0
			}
			continue
		}
		for side, ratio := range []float64{plain.Baseline / rounds.Baseline, plain.Variant / rounds.Variant} {
			factors[side] = min(factors[side], max(ratio, 1/ratio))
		}
	}
	return max(factors[0], factors[1])
}

func (p *pair) lost() lostTime {
	least, gaps := 1.0, []float64(nil)
	for _, l := range slices.Concat(p.layouts...) {
		least, gaps = min(least, max(l.baseline.Lost, l.variant.Lost)), append(gaps, l.variant.Lost-l.baseline.Lost)
	}
	if gaps == nil {
		return lostTime{}
	}
	return lostTime{least, stats.Summarize(gaps, nil)}
}

// starved is the mean of each side's Sample.Starved, with the rounds weighted as in the estimate.
func (p *pair) starved() (baseline, variant float64) {
	var weights float64
	for _, l := range slices.Concat(p.layouts...) {
		w := l.weight()
		baseline, variant, weights = baseline+w*l.baseline.Starved, variant+w*l.variant.Starved, weights+w
	}
	if weights == 0 {
		return 0, 0
	}
	return baseline / weights, variant / weights
}

// weights lists the weight of each round, unless all are the same.
func (p *pair) weights(primary string) []float64 {
	_, _, weights := values(slices.Concat(p.layouts...), primary)
	if len(weights) == 0 || slices.Min(weights) == slices.Max(weights) {
		return nil
	}
	return weights
}

// metric is nil for a unit that was never measured on both sides.
func metric(layouts [][]lap, unit, primary string) *result.Metric {
	change, ok := estimate(layouts, unit)
	if !ok {
		return nil
	}
	if unit == primary {
		change = asCost(change, unit)
	}
	m := &result.Metric{Baseline: change.Baseline, Variant: change.Variant, Interval: change.Interval(), Exact: change.Exact()}
	m.BaselineRounds, m.VariantRounds, _ = values(slices.Concat(layouts...), unit)
	return m
}

func (p *pair) metrics(primary string) map[string]result.Metric {
	metrics := map[string]result.Metric{}
	for _, l := range slices.Concat(p.layouts...) {
		for unit := range l.baseline.Costs {
			if _, done := metrics[unit]; done {
				continue
			}
			if m := metric(p.layouts, unit, primary); m != nil {
				metrics[unit] = *m
			}
		}
	}
	return metrics
}

// uncorrected is sec/op with neither corrections nor weights, if there were any.
func (p *pair) uncorrected() *result.Metric {
	raw := func(s Sample) Sample { return Sample{Costs: map[string]float64{result.SecPerOp: s.Uncorrected}} }
	layouts := make([][]lap, len(p.layouts))
	for i, laps := range p.layouts {
		for _, l := range laps {
			if l.baseline.Uncorrected > 0 && l.variant.Uncorrected > 0 {
				layouts[i] = append(layouts[i], lap{raw(l.baseline), raw(l.variant)})
			}
		}
	}
	return metric(layouts, result.SecPerOp, "")
}
