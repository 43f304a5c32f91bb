package stats

import (
	"math"
	"slices"
)

// Steady returns the change of a count that is the same in every round, which
// needs no interval. stray is how much of a value may come from the runtime itself.
// It reports false if the rounds vary, or leave open whether the sides differ.
func Steady(baseline, variant []float64, stray float64) (Change, bool) {
	const (
		// With few iterations, stray is so large that it would cover any small count.
		mostStrayShare = 0.01
		// The sides must differ by this many times the range of their rounds. With two
		// rounds of a noisy count, that happens by chance once in 8,000.
		clearOfJitter = 50
	)
	if len(baseline) < 2 {
		return Change{}, false
	}
	var values [2]float64
	var jitter, slack float64
	for side, rounds := range [][]float64{baseline, variant} {
		value, span := Mean(rounds, nil), slices.Max(rounds)-slices.Min(rounds)
		allowed := min(stray, mostStrayShare*value)
		if span > allowed {
			return Change{}, false
		}
		if whole := math.Round(value); math.Abs(value-whole) <= min(allowed, 0.25) {
			value = whole
		}
		values[side], jitter, slack = value, max(jitter, span), max(slack, allowed)
	}
	switch gap := math.Abs(values[1] - values[0]); {
	case gap <= min(slack, max(jitter, 0.5)):
		values[1] = values[0]
	case gap <= max(stray, clearOfJitter*jitter):
		return Change{}, false
	}
	c := Estimate(values[:1], values[1:], nil)
	c.exact = true
	return c, true
}
