package httpbench

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
)

// A server that takes this much longer to start beside others than it has taken
// before may be waiting for their lock, and is tried alone.
const (
	startPatience = 3 * time.Second
	startSlowdown = 10
)

// errExclusive tells that the servers start alone, but not beside each other.
var errExclusive = errors.New("the servers cannot run at the same time")

// openLanes starts the variants' servers side by side.
func (s *subject) openLanes(ctx context.Context, variants []int, seed uint64) ([]*lane, error) {
	for try := 1; ; try++ {
		lanes, err := s.openTogether(ctx, variants, seed)
		var fault *compare.Fault
		if !errors.As(err, &fault) || ctx.Err() != nil {
			return lanes, err
		}
		v := s.variants[fault.Variant]
		if v.binary == nil || len(variants) == 1 || v.index == 0 && v.startup == 0 {
			return nil, err // it was alone already
		}
		if try > 1 {
			return nil, errExclusive
		}
		s.endWatch()
		alone, err := s.openLane(ctx, v, 0, seed)
		if err != nil {
			return nil, err
		}
		alone.close()
	}
}

func (s *subject) openTogether(ctx context.Context, variants []int, seed uint64) ([]*lane, error) {
	lanes, errs := make([]*lane, len(variants)), make([]error, len(variants))
	var starting sync.WaitGroup
	// The baseline's first start is alone, so that its failure needs no second look.
	if first := s.variants[variants[0]]; first.startup == 0 || len(variants) == 1 {
		if lanes[0], errs[0] = s.openLane(ctx, first, 0, seed); errs[0] != nil {
			return nil, errs[0]
		}
	}
	baseline := s.variants[0].startup
	// A later start has a later phase in every timer, so nobody is always last.
	for n := range variants {
		i := (n + int(seed%uint64(len(variants)))) % len(variants)
		if v := s.variants[variants[i]]; lanes[i] == nil {
			patience := startPatience + startSlowdown*max(v.startup, baseline)
			starting.Go(func() { lanes[i], errs[i] = s.openLane(ctx, v, patience, seed) })
		}
	}
	starting.Wait()
	if err := cmp.Or(errs...); err != nil {
		closeLanes(slices.DeleteFunc(lanes, func(l *lane) bool { return l == nil }))
		return nil, err
	}
	for i, l := range lanes {
		l.rivals = slices.Concat(lanes[:i], lanes[i+1:])
	}
	return lanes, nil
}

func closeLanes(lanes []*lane) {
	var closing sync.WaitGroup
	for _, l := range lanes {
		closing.Go(l.close)
	}
	closing.Wait()
}
