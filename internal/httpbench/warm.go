package httpbench

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// warmSlice and minWarmup let a process start its threads, grow its stacks
	// and fill its pools.
	warmSlice = 20 * time.Millisecond
	minWarmup = 40 * time.Millisecond
	// warmTrips is the round trips that each connection makes before the round.
	warmTrips = 2
	// Until its first collection, a process allocates from pages that it has never
	// touched, at about a microsecond a kilobyte. Above this many bytes a second,
	// that is over 2% of a core, so the warm-up goes on until that collection.
	freshHeapRate = 20e6
)

// warm brings fresh servers to a steady state, with at least the given load time.
func (s *subject) warm(ctx context.Context, instances []*instance, least time.Duration, rng *rand.Rand) error {
	if least == 0 {
		return nil
	}
	for _, i := range s.order(len(instances), rng) {
		in, least := instances[i], least
		if s.aged != nil {
			least = max(least, in.steadyAfter)
		}
		if in.server != nil {
			if err := in.begin(ctx); err != nil {
				return err
			}
		}
		for warm := false; !warm; {
			if err := in.load(ctx, max(warmSlice, least/4, s.shortestSlice())); err != nil {
				return err
			}
			if in.loadTime < least {
				continue
			}
			cold, err := in.cold(ctx)
			if err != nil {
				return err
			}
			warm = !cold || s.spec.Warmup > 0 || in.loadTime > s.longestRun()/2
		}
	}
	return nil
}

func (in *instance) cold(ctx context.Context) (bool, error) {
	if !in.subject.spec.open() && in.served < int64(warmTrips*in.subject.spec.connections()) {
		return true, nil
	}
	if in.server == nil || in.server.probe == nil {
		return false, nil
	}
	if err := in.end(ctx); err != nil {
		return false, err
	}
	c := in.counters
	rate := c.Bytes / in.loadTime.Seconds()
	// With the collector off, or a goal that is far away, pages stay fresh for good.
	due := c.HeapGoal-c.Heap < rate*in.subject.longestRun().Seconds()/2
	return c.Cycles == 0 && rate > freshHeapRate && due, nil
}
