package httpbench

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// A server that takes this much longer to start beside others than it has taken
// alone is waiting for their lock.
const (
	startPatience = 3 * time.Second
	startSlowdown = 10
)

// withServers starts fresh servers, hands them to use and ends them: all at once or,
// if alone, one by one in a random order. It returns them in the order of variants.
func (s *subject) withServers(ctx context.Context, variants []int, alone bool, rng *rand.Rand, use func([]*instance) error) ([]*instance, error) {
	seed := rng.Uint64()
	groups, order := [][]int{variants}, []int{0}
	if alone {
		groups, order = slices.Collect(slices.Chunk(variants, 1)), s.order(len(variants), rng)
	}
	visited := make([][]*instance, len(groups))
	for _, i := range order {
		instances, err := s.openAll(ctx, groups[i], seed)
		if err == nil {
			err = use(instances)
		}
		if closeAll(instances); err != nil {
			return nil, err
		}
		if visited[i] = instances; alone {
			instances[0].round.outside += instances[0].flushed()
		}
	}
	return slices.Concat(visited...), nil
}

// order is random, except in the pilot. There the baseline goes first, so that a
// failure common to all variants is reported as its own.
func (s *subject) order(n int, rng *rand.Rand) []int {
	order := rng.Perm(n)
	if s.roundTrip == 0 {
		slices.Sort(order)
	}
	return order
}

// openAll starts the variants' servers side by side.
func (s *subject) openAll(ctx context.Context, variants []int, seed uint64) ([]*instance, error) {
	instances, errs := make([]*instance, len(variants)), make([]error, len(variants))
	var starting sync.WaitGroup
	// Rotate the order, since the start time sets the phase of a server's timers.
	for n := range variants {
		i := (n + int(seed%uint64(len(variants)))) % len(variants)
		v, patience := s.variants[variants[i]], time.Duration(0)
		if len(variants) > 1 {
			patience = startPatience + startSlowdown*v.startup
		}
		starting.Go(func() { instances[i], errs[i] = s.open(ctx, v, patience, seed) })
	}
	starting.Wait()
	if err := cmp.Or(errs...); err != nil {
		closeAll(slices.DeleteFunc(instances, func(in *instance) bool { return in == nil }))
		return nil, err
	}
	for i, in := range instances {
		in.rivals = slices.Concat(instances[:i], instances[i+1:])
	}
	return instances, nil
}

func closeAll(instances []*instance) {
	var closing sync.WaitGroup
	for _, in := range instances {
		closing.Go(in.close)
	}
	closing.Wait()
}
