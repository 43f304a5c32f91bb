package httpbench

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/explain"
)

const (
	// cpuProfileLength gives a busy server some hundreds of samples.
	cpuProfileLength = time.Second
	// allocProfileLength is short, since the probe records every allocation.
	allocProfileLength = 200 * time.Millisecond
	// maxProfilePasses bounds how often a starved server's profile is extended.
	maxProfilePasses = 8
)

// Profile implements explain.Profiler. The servers take turns as in a round, so
// that their profiles see the same machine.
func (s *subject) Profile(ctx context.Context, variants []int) ([]explain.Profiles, error) {
	s.endWatch()
	cpuLength, allocLength := cpuProfileLength, allocProfileLength
	if !s.built() {
		if slices.ContainsFunc(variants, func(v int) bool { return s.variants[v].Debug == "" }) {
			return nil, errors.New("profiles of running servers need --debug, to say where their pprof pages are")
		}
		cpuLength, allocLength = remoteProfileLength, remoteProfileLength
	}
	if _, err := s.Link(ctx, 0, variants); err != nil {
		return nil, err
	}

	rng := rand.New(rand.NewPCG(0, 0))
	lanes, err := s.visit(ctx, variants, s.method.whole || !s.built(), rng, func(lanes []*lane) error {
		defer closeLanes(lanes)
		if err := s.warm(ctx, lanes, s.method.warmup, rng); err != nil {
			return err
		}
		if err := s.between(ctx, lanes, cpuLength, rng, startCPU, stopCPU); err != nil {
			return err
		}
		return s.between(ctx, lanes, allocLength, rng, startAllocs, stopAllocs)
	})
	if err != nil {
		return nil, err
	}
	profiles := make([]explain.Profiles, len(lanes))
	for i, l := range lanes {
		profiles[i] = l.profiles
	}
	return profiles, nil
}

func startCPU(ctx context.Context, l *lane) error { return l.inspector.StartCPUProfile(ctx) }

func stopCPU(ctx context.Context, l *lane) (err error) {
	l.profiles.CPUOps = float64(l.round.OK)
	l.profiles.CPU, err = l.inspector.StopCPUProfile(ctx)
	return err
}

func startAllocs(ctx context.Context, l *lane) (err error) {
	l.profiles.AllocsBefore, err = l.inspector.AllocProfile(ctx)
	return err
}

func stopAllocs(ctx context.Context, l *lane) (err error) {
	l.profiles.AllocOps = float64(l.round.OK)
	l.profiles.Concurrency = l.subject.spec.connections()
	l.profiles.AllocsAfter, err = l.inspector.AllocProfile(ctx)
	return err
}

// between loads each lane for about length, after before and ahead of after.
func (s *subject) between(ctx context.Context, lanes []*lane, length time.Duration, rng *rand.Rand, before, after func(context.Context, *lane) error) error {
	var m method
	m.divide(length, max(s.shortestSlice(), min(length, s.method.slice)))
	runners := make([]compare.Runner, len(lanes))
	for i, l := range lanes {
		l.round.reset()
		runners[i] = l
		if err := before(ctx, l); err != nil {
			return l.fault(err)
		}
	}
	// A profile is made of CPU time, of which a busy machine grants less.
	starved := func(l *lane) bool { return l.round.inside < min(length/2, l.round.queued) }
	for passes := 0; passes == 0 || passes < maxProfilePasses && slices.ContainsFunc(lanes, starved); passes++ {
		for _, l := range lanes {
			l.turns = l.round.slices + m.turns
		}
		if err := compare.Alternate(ctx, runners, m.slice, rng); err != nil {
			return err
		}
	}
	for _, l := range lanes {
		if s.method.whole {
			l.settle(ctx)
		}
		if err := after(ctx, l); err != nil {
			return l.fault(err)
		}
	}
	return nil
}
