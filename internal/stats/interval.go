// Package stats turns paired measurements into intervals and verdicts. It does
// no I/O.
package stats

import (
	"math"

	moremath "github.com/aclements/go-moremath/stats"
)

// Summary is the mean and spread of independent observations.
type Summary struct {
	// N is how many observations of equal weight would tell as much.
	N    float64
	Mean float64
	// Spread is the sample standard deviation.
	Spread float64
}

// Weights holds a positive weight for each observation, or is nil if all weigh
// the same. A weight must not depend on the sign of its observation's error.
type Weights []float64

func (w Weights) at(i int) float64 {
	if w == nil {
		return 1
	}
	return w[i]
}

// Summarize describes xs, which must not be empty. The spread is read from the
// weighted errors themselves, so badly chosen weights only widen the interval.
func Summarize(xs []float64, weights Weights) Summary {
	s := Summary{Mean: Mean(xs, weights)}
	var sum, squares, errors float64
	for i, x := range xs {
		w := weights.at(i)
		sum, squares, errors = sum+w, squares+w*w, errors+w*w*(x-s.Mean)*(x-s.Mean)
	}
	if s.N = sum * sum / squares; s.N > 1 {
		s.Spread = math.Sqrt(errors / squares * s.N / (s.N - 1))
	}
	return s
}

// Mean is the arithmetic mean of xs, which must not be empty.
func Mean(xs []float64, weights Weights) float64 {
	// Relative to the first value, so that a constant comes out exactly.
	var sum, total float64
	for i, x := range xs {
		sum, total = sum+weights.at(i)*(x-xs[0]), total+weights.at(i)
	}
	return xs[0] + sum/total
}

// HalfWidth is the radius of an interval around the mean that holds the true
// mean with probability 1-alpha at every N at once. So it may be looked at after
// each observation, and the measuring stopped on what it shows. It is infinite
// for the first few observations.
func (s Summary) HalfWidth(alpha float64) float64 {
	k := Multiplier(s.N, alpha)
	if math.IsInf(k, 1) {
		return k
	}
	return k * s.Spread / math.Sqrt(s.N)
}

// studentHalfWidth holds only for an N that was not chosen by looking at the mean.
func (s Summary) studentHalfWidth(alpha float64) float64 {
	// Two observations that happen to agree would have no spread.
	const fewest = 2.5
	if s.N < fewest {
		return math.Inf(1)
	}
	return moremath.InvCDF(moremath.TDist{V: s.N - 1})(1-alpha/2) * s.Spread / math.Sqrt(s.N)
}

// Multiplier takes the place of Student's t in the confidence sequence of Wang
// and Ramdas (arXiv:2310.03722).
func Multiplier(n, alpha float64) float64 {
	if n < 2 {
		return math.Inf(1)
	}
	r := 1 / (1 + n)
	q := math.Pow(r*alpha*alpha, 1/n)
	if q <= r {
		return math.Inf(1)
	}
	return math.Sqrt((n - 1) * (1 - q) / (q - r))
}
