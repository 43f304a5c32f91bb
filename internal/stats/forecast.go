package stats

import (
	"math"

	"github.com/twinlap/twinlap/internal/result"
)

// These are guesses that steer the spending of time. No verdict rests on them.
const (
	// The usual standard deviation of a pair: from a round, and from a timing of some milliseconds.
	usualSpread, glimpseSpread = 0.05, 0.2
	// usualChange is the size of a real change, where there is one.
	usualChange = 0.3
	// mostPairs ends the search for a change that lies on the margin, and is never decided.
	mostPairs = 1000
)

// Hint is a rough estimate of a change. The zero value knows nothing.
type Hint struct{ size, precision float64 }

// Glimpse is the hint that a timing of some milliseconds gives.
func Glimpse(size float64) Hint { return Hint{size, 1 / (glimpseSpread * glimpseSpread)} }

// With adds the pairs of c to the hint.
func (h Hint) With(c Change) Hint {
	if c.pairs.N == 0 {
		return h
	}
	spread := c.likelySpread()
	precision := c.pairs.N / (spread * spread)
	return Hint{(h.size*h.precision + c.pairs.Mean*precision) / (h.precision + precision), h.precision + precision}
}

// Size is on the scale of Change.Size.
func (h Hint) Size() float64 { return h.size }

// Suspicion is the logarithm of how much better a real change explains the hint
// than noise does. By size alone, the noisiest cases would stand out.
func (h Hint) Suspicion() float64 {
	ratio := usualChange * usualChange * h.precision
	return (h.size*h.size*h.precision*ratio/(1+ratio) - math.Log1p(ratio)) / 2
}

// likelySpread does not trust a few pairs that happen to agree.
func (c Change) likelySpread() float64 {
	n := max(1, c.pairs.N)
	return math.Sqrt((usualSpread*usualSpread + (n-1)*c.pairs.Spread*c.pairs.Spread) / n)
}

// Pairs guesses how many pairs in all would give c its verdict, or its gate.
func (r Rule) Pairs(c Change, gate bool) int {
	if c.exact {
		return 2
	}
	c.final, c.pairs.Spread = false, c.likelySpread()
	for c.pairs.N++; c.pairs.N < mostPairs; c.pairs.N *= 1.2 {
		if gate && r.Gate(c) != result.GateUndecided || !gate && r.Verdict(c).Decided() {
			break
		}
	}
	return min(int(math.Ceil(c.pairs.N)), mostPairs)
}
