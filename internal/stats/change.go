package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// Alpha is the chance that an interval ever misses the truth.
const Alpha = 0.05

// Change estimates how a variant's values differ from the baseline's.
type Change struct {
	// Baseline and Variant are typical values, whose ratio is the change.
	Baseline, Variant float64

	pairs Summary
	scale scale
	// final is set when no further pair will come.
	final bool
	// exact is set for a steady count.
	exact bool
}

// scale says what the pairs of a Change hold.
type scale int

const (
	logRatio   scale = iota // ln(variant ÷ baseline)
	relative                // the difference, as a share of the baseline's mean
	difference              // the bare difference: the baseline is zero
)

// Estimate pairs the values of two sides, which have the same length, above
// zero. Ratios cancel the machine's drift, but exist only for positive values;
// counts that reach zero are compared by difference.
func Estimate(baseline, variant []float64, weights Weights) Change {
	c := Change{Baseline: Mean(baseline, weights), Variant: Mean(variant, weights), scale: relative}
	switch {
	case slices.Min(baseline) > 0 && slices.Min(variant) > 0:
		c = Change{Baseline: geomean(baseline, weights), Variant: geomean(variant, weights), scale: logRatio}
	case c.Baseline == 0 && c.Variant != 0:
		c.scale = difference
	}
	pairs := make([]float64, len(baseline))
	for i := range pairs {
		pairs[i] = c.observe(baseline[i], variant[i])
	}
	c.pairs = Summarize(pairs, weights)
	return c
}

// observe puts one pair on the scale of c.
func (c Change) observe(baseline, variant float64) float64 {
	if baseline == variant {
		return 0
	}
	if c.scale == logRatio {
		return math.Log(variant / baseline)
	}
	return (variant - baseline) / cmp.Or(math.Abs(c.Baseline), 1)
}

func geomean(xs []float64, weights Weights) float64 {
	logs := make([]float64, len(xs))
	for i, x := range xs {
		logs[i] = math.Log(x / xs[0])
	}
	return xs[0] * math.Exp(Mean(logs, weights))
}

// Inverted is the change in cost for a metric of which more is better.
func (c Change) Inverted() Change {
	c.pairs.Mean = -c.pairs.Mean
	return c
}

// Moved is the change as it would be if every pair were higher by so much, on the scale of Size.
func (c Change) Moved(by float64) Change {
	c.pairs.Mean += by
	return c
}

// Final is the change once time has run out, so that no further pair will come.
func (c Change) Final() Change {
	c.final = true
	return c
}

// Exact reports whether the change is known without error.
func (c Change) Exact() bool { return c.exact }

// Size is the mean of the pairs: for positive values, the logarithm of the ratio.
func (c Change) Size() float64 { return c.pairs.Mean }

// Spread is the standard deviation of one pair, on the scale of Size.
func (c Change) Spread() float64 { return c.pairs.Spread }

// Gap is by how much a further pair lies above the mean, on the scale of Size.
func (c Change) Gap(baseline, variant float64) float64 {
	return c.observe(baseline, variant) - c.pairs.Mean
}

// Gross reports whether the change is a fifth or more.
func (c Change) Gross() bool { return math.Abs(c.pairs.Mean) >= math.Log(1.2) }

// BeyondNoise is the size of the change less the spread of its pairs: a rough
// measure for the time before there is an interval.
func (c Change) BeyondNoise() float64 { return math.Abs(c.pairs.Mean) - c.pairs.Spread }

// Interval gives the change and its bounds as fractions.
func (c Change) Interval() result.Interval {
	low, high := c.bounds(Alpha)
	return result.Interval{Change: known(c.fraction(c.pairs.Mean)), Low: known(low), High: known(high)}.Possible()
}

// bounds are infinite while the observations are too few.
func (c Change) bounds(alpha float64) (low, high float64) {
	h := c.halfWidth(alpha)
	// One last look may use Student's t, which three slow rounds can satisfy. It is
	// kept to gross changes, so that it adds next to no false alarms.
	if c.final && c.Gross() {
		h = min(h, c.pairs.studentHalfWidth(alpha))
	}
	if math.IsInf(h, 1) {
		return -h, h
	}
	return c.fraction(c.pairs.Mean - h), c.fraction(c.pairs.Mean + h)
}

func (c Change) halfWidth(alpha float64) float64 {
	if c.exact {
		return 0
	}
	return c.pairs.HalfWidth(alpha)
}

func (c Change) fraction(x float64) float64 {
	switch {
	case c.scale == logRatio && c.exact:
		// From 100 to 105 is 5%, and not a hair beyond a margin of 5%.
		return math.Round(math.Expm1(x)*1e12) / 1e12
	case c.scale == logRatio:
		return math.Expm1(x)
	case c.scale == difference && x != 0:
		return math.Copysign(math.Inf(1), x)
	}
	return x
}

func known(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
