// Package stats turns paired measurements into intervals and verdicts. It does
// no I/O.
package stats

import "math"

// Summary is the mean and spread of independent observations.
type Summary struct {
	N    int
	Mean float64
	// Spread is the sample standard deviation.
	Spread float64
}

// Summarize describes xs, which must not be empty.
func Summarize(xs []float64) Summary {
	s := Summary{N: len(xs), Mean: Mean(xs)}
	if s.N < 2 {
		return s
	}
	var squares float64
	for _, x := range xs {
		squares += (x - s.Mean) * (x - s.Mean)
	}
	s.Spread = math.Sqrt(squares / float64(s.N-1))
	return s
}

// Mean is the arithmetic mean of xs, which must not be empty.
func Mean(xs []float64) float64 {
	var sum float64
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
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
	return k * s.Spread / math.Sqrt(float64(s.N))
}

// Multiplier takes the place of Student's t in the confidence sequence of Wang
// and Ramdas (arXiv:2310.03722).
func Multiplier(n int, alpha float64) float64 {
	if n < 2 {
		return math.Inf(1)
	}
	r := 1 / float64(1+n)
	q := math.Pow(r*alpha*alpha, 1/float64(n))
	if q <= r {
		return math.Inf(1)
	}
	return math.Sqrt(float64(n-1) * (1 - q) / (q - r))
}
