package compare

import (
	"strings"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// pair holds the rounds of one variant beside the baseline's.
type pair struct {
	// layouts holds the rounds, grouped by link layout.
	layouts    [][]lap
	lastLayout int
	closed     bool
	fault      error
}

// lap is the two samples of one round.
type lap struct{ baseline, variant Sample }

func (p *pair) add(layout int, baseline, variant Sample) {
	if len(p.layouts) == 0 || layout != p.lastLayout {
		p.layouts = append(p.layouts, nil)
	}
	last := &p.layouts[len(p.layouts)-1]
	*last = append(*last, lap{baseline, variant})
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
func values(laps []lap, unit string) (baseline, variant []float64) {
	for _, l := range laps {
		b, okB := l.baseline[unit]
		v, okV := l.variant[unit]
		if okB && okV {
			baseline, variant = append(baseline, b), append(variant, v)
		}
	}
	return baseline, variant
}

// estimate takes one observation from each layout. It reports false for a unit
// that was never measured on both sides.
func (p *pair) estimate(unit string) (stats.Change, bool) {
	var baseline, variant []float64
	for _, laps := range p.layouts {
		if b, v := values(laps, unit); len(b) > 0 {
			baseline, variant = append(baseline, stats.Mean(b)), append(variant, stats.Mean(v))
		}
	}
	if len(baseline) == 0 {
		return stats.Change{}, false
	}
	return stats.Estimate(baseline, variant), true
}

// cost is the change of the primary metric, with positive meaning worse.
func (p *pair) cost(primary string) stats.Change {
	change, _ := p.estimate(primary)
	if strings.HasSuffix(primary, "/s") || strings.HasSuffix(primary, "/sec") {
		return change.Inverted()
	}
	return change
}

func (p *pair) metrics(primary string) map[string]result.Metric {
	var laps []lap
	for _, group := range p.layouts {
		laps = append(laps, group...)
	}
	metrics := map[string]result.Metric{}
	for _, l := range laps {
		for unit := range l.baseline {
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
			m.BaselineRounds, m.VariantRounds = values(laps, unit)
			metrics[unit] = m
		}
	}
	return metrics
}
