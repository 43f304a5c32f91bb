package compare

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
)

// timingRounds show how much a cost varies. No verdict rests on them.
const timingRounds = 5

// Time measures a case that has one variant, for one round and as many more as
// fit within limit.
func Time(ctx context.Context, c Case, limit time.Duration, opts Options) result.Timing {
	t := result.Timing{Package: c.Package, Case: c.Name}
	var samples []Sample
	err := c.Err
	if err == nil {
		samples, err = timeRounds(ctx, c.Subject, limit, opts)
	}
	if err != nil && ctx.Err() == nil {
		t.Failure = redact.Known(err.Error())
		return t
	}
	byUnit := map[string][]float64{}
	for _, s := range samples {
		maps.DeleteFunc(s.Costs, notFinite)
		for unit, value := range s.Costs {
			byUnit[unit] = append(byUnit[unit], value)
		}
	}
	t.Rounds, t.Costs = len(samples), map[string]result.Cost{}
	for unit, rounds := range byUnit {
		slices.Sort(rounds)
		n := len(rounds)
		t.Costs[unit] = result.Cost{Value: (rounds[n/2] + rounds[(n-1)/2]) / 2, Least: rounds[0], Most: rounds[n-1]}
	}
	return t
}

// notFinite matches NaN and infinity, which a benchmark may report but JSON cannot hold.
func notFinite(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func timeRounds(ctx context.Context, subject Subject, limit time.Duration, opts Options) (samples []Sample, err error) {
	defer subject.Close()
	start, suspended := opts.now(), opts.Suspended()
	round := Round{
		Variants: []int{0}, Budget: limit, Rand: rand.New(rand.NewPCG(uint64(opts.Seed), 0)),
		Spoiled: func() bool { return opts.Suspended() > suspended },
	}
	if _, err := subject.Link(ctx, 0, round.Variants); err != nil {
		return nil, err
	}
	o, err := subject.Pilot(ctx, round)
	if err != nil {
		return nil, err
	}
	// With no rival there is nothing to take turns with.
	round.Method = Method{Turns: WholeRuns}.atLeast(o.Seen.Least)
	var took time.Duration
	for len(samples) == 0 || len(samples) < timingRounds && opts.now().Sub(start)+took < limit {
		began := opts.now()
		suspended = opts.Suspended()
		if round.Method.Turns == PlainRuns {
			o.Samples, err = subject.Plain(ctx, round)
		} else {
			o, err = subject.Round(ctx, round)
		}
		if round.Spoiled() && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return samples, err
		}
		samples, took = append(samples, o.Samples[0]), opts.now().Sub(began)
	}
	return samples, nil
}
