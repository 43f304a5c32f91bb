package doctor

import (
	"context"
	"errors"
	"math"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// Noise is the variation measured between two identical benchmarks that allocate.
// Drift, Spread and Smallest are fractions.
type Noise struct {
	Mode   string
	Rounds int
	// Drift is the standard deviation of one side's time, and Spread that of the sides' ratio.
	Drift, Spread float64
	// Smallest is the change that such a run would find nine times in ten.
	Smallest float64
}

// MeasureNoise compares two identical benchmarks, starting with the method least.
func MeasureNoise(ctx context.Context, least compare.Method) (Noise, error) {
	const neverReached = 1e-6 // a margin that lets no verdict end the run early
	c, err := measure(ctx, "Equal", neverReached, least)
	if err != nil {
		return Noise{}, err
	}
	return noiseOf(c)
}

func noiseOf(c result.Comparison) (Noise, error) {
	if c.Low == nil || c.High == nil {
		return Noise{}, errors.New("too few rounds fitted in the time to tell the noise; try again when the machine is quieter")
	}
	m := c.Metrics[c.Primary]
	var times, ratios []float64
	for i, base := range m.BaselineRounds {
		times, ratios = append(times, math.Log(base)), append(ratios, math.Log(m.VariantRounds[i]/base))
	}
	spread := stats.Summarize(ratios, c.Weights).Spread
	// The estimate falls short of the truth by this many standard errors one time in ten.
	const unlucky = 1.28
	halfWidth := (math.Log1p(*c.High) - math.Log1p(*c.Low)) / 2
	return Noise{
		Mode: c.Mode, Rounds: c.Rounds, Drift: stats.Summarize(times, nil).Spread, Spread: spread,
		Smallest: math.Expm1(halfWidth + unlucky*spread/math.Sqrt(float64(c.Layouts))),
	}, nil
}
