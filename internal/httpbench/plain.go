package httpbench

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
)

const (
	// The first stretch of load is just long enough to include a 5 s timer, a common choice.
	firstStretch = 5300 * time.Millisecond
	// A server is steady when the two halves of a stretch of load cost the same to
	// within this, which is about what a machine drifts in a second.
	steadyWithin = 0.1
	// Each stretch is this much longer than the last, so that a cost which keeps
	// growing does not come to look flat.
	stretchGrowth = 1.5
)

// Plain implements compare.Subject.
func (s *subject) Plain(ctx context.Context, r compare.Round) ([]compare.Sample, error) {
	s.adopt(r)
	s.Close()
	known := !slices.ContainsFunc(r.Variants, func(v int) bool { return !s.variants[v].steadyAtOnce }) && s.longestPeriod() == 0
	instances, err := s.withServers(ctx, r.Variants, true, r.Rand, func(instances []*instance) error {
		return s.loadUntilSteady(ctx, instances[0], known, r.Rand)
	})
	switch {
	case err != nil || r.Spoiled():
		return nil, err
	case r.Method.Turns == compare.PlainRuns:
		err = s.record(instances)
	default:
		err = s.checkAnswers(instances, roundOf)
	}
	return s.samples(instances, roundOf), err
}

// plainLength is the first stretch of a plain run.
func (s *subject) plainLength() time.Duration {
	length := max(firstStretch, 2*waitTrips*s.roundTrip, 2*s.collections())
	return max(min(length, s.budget/5), 2*s.shortestSlice(), s.longestPeriod())
}

// loadUntilSteady leaves the last stretch of load in in.round. If an earlier run has shown
// that both halves of the first stretch cost the same, the first half is enough.
func (s *subject) loadUntilSteady(ctx context.Context, in *instance, knownSteady bool, rng *rand.Rand) error {
	warmup, length, previous := s.schedule().warmup, s.plainLength(), 0.0
	if in.brief > 0 {
		warmup, length = 0, min(length, max(briefPlain, in.brief))
	}
	if err := s.warm(ctx, []*instance{in}, warmup, rng); err != nil {
		return err
	}
	if knownSteady {
		return count(ctx, []*instance{in}, schedule{slice: length / 2, turns: 1, settles: true}, rng)
	}
	for stretch := 1; ; stretch++ {
		in.steadyAfter, in.trend = in.loadTime+length/2, 0
		if err := count(ctx, []*instance{in}, schedule{slice: length / 2, turns: 2, settles: true}, rng); err != nil {
			return err
		}
		trend := s.trend(in)
		length = time.Duration(stretchGrowth * float64(length))
		switch {
		// Deferred work comes in bursts, which look like a trend, but all of it is counted.
		case in.round.weight(in.round.outside, s.place) > steadyWithin:
			return nil
		case math.Abs(trend) < steadyWithin:
			in.steadyAtOnce = stretch == 1
			return nil
		// A machine's speed goes up and down, where a server's cost keeps to one direction.
		case trend*previous < 0 && math.Abs(trend) < math.Ln2:
			return nil
		case stretch > 2 && in.loadTime+length > s.budget:
			if trend*previous > 0 {
				in.trend = trend
			}
			return nil
		}
		previous = trend
	}
}

// trend is the logarithm of a request's cost in the last of two slices over that in the
// first, less the part that the machine accounts for. The generator does the same work for
// every request, so its CPU time shows how the machine's speed has moved meanwhile.
func (s *subject) trend(in *instance) float64 {
	last, both := &in.last, &in.round
	change := func(cost func(*account) time.Duration) float64 {
		late, early := float64(cost(last))/float64(max(1, last.ops())), float64(cost(both)-cost(last))/float64(max(1, both.ops()-last.ops()))
		return math.Log(max(late, 1) / max(early, 1))
	}
	trend := change(func(a *account) time.Duration { return a.Loaded - a.denied/time.Duration(s.place.Cores) })
	if s.spec.open() {
		// The median of both lies about halfway.
		trend = 2 * math.Log(float64(last.Latency.Quantile(0.5))/float64(both.Latency.Quantile(0.5)))
	}
	return withoutMachine(trend, change(func(a *account) time.Duration { return a.CPU }), both.coresInUse(s.place))
}

// withoutMachine moves a trend towards zero by the machine's own, but never past zero. A slower
// server also makes the generator dearer, since that wakes more often. So a trend of over
// twofold is never excused, nor that of the time in which no core was in use.
func withoutMachine(trend, machine, cores float64) float64 {
	if math.Abs(trend) > math.Ln2 || trend*machine <= 0 {
		return trend
	}
	return math.Copysign(max(0, math.Abs(trend)-math.Abs(machine)*min(1, cores)), trend)
}
