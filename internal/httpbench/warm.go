package httpbench

import (
	"context"
	"math/rand/v2"
	"slices"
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
func (s *subject) warm(ctx context.Context, lanes []*lane, least time.Duration, rng *rand.Rand) error {
	order := rng.Perm(len(lanes))
	if s.rounds == 0 {
		slices.Sort(order) // a failure that all share is then the baseline's
	}
	for _, i := range order {
		l := lanes[i]
		if l.server != nil {
			if err := l.begin(ctx); err != nil {
				return err
			}
		}
		for warm := false; !warm; {
			if err := l.load(ctx, max(warmSlice, least/4, s.shortestSlice())); err != nil {
				return err
			}
			if l.loadTime < least {
				continue
			}
			cold, err := l.cold(ctx)
			if err != nil {
				return err
			}
			warm = !cold || s.spec.Warmup > 0 || l.loadTime > s.longestRun()/2
		}
	}
	return nil
}

func (l *lane) cold(ctx context.Context) (bool, error) {
	if !l.subject.spec.open() && l.served < int64(warmTrips*l.subject.spec.connections()) {
		return true, nil
	}
	if l.server == nil {
		return false, nil
	}
	if err := l.end(ctx); err != nil {
		return false, err
	}
	c := l.counters
	rate := c.Bytes / l.loadTime.Seconds()
	// With the collector off, or a goal that is far away, pages stay fresh for good.
	due := c.HeapGoal-c.Heap < rate*l.subject.longestRun().Seconds()/2
	return c.Cycles == 0 && rate > freshHeapRate && due, nil
}
