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
	// allocProfileLength is short, since the probe records every allocation.
	allocProfileLength = 200 * time.Millisecond
	// maxProfilePasses bounds how often a starved server's profile is extended.
	maxProfilePasses = 8
)

// Profile implements compare.Subject. The servers take turns as in a round, so
// that their profiles see the same machine.
func (s *subject) Profile(ctx context.Context, variants []int, change float64) ([]explain.Profiles, error) {
	s.Close()
	cpuLength, allocLength := explain.Length(change), allocProfileLength
	if !s.started() {
		if slices.ContainsFunc(variants, func(v int) bool { return s.variants[v].Debug == "" }) {
			return nil, errors.New("profiles of running servers need --debug, to say where their pprof pages are")
		}
		cpuLength, allocLength = remoteProfileLength, remoteProfileLength
	}
	if slices.ContainsFunc(variants, func(v int) bool { return s.variants[v].line != "" }) {
		return nil, errors.New("a --server-command cannot be profiled; if it is a Go program, name its package with --server")
	}
	if _, err := s.Link(ctx, 0, variants); err != nil {
		return nil, err
	}

	rng := rand.New(rand.NewPCG(0, 0))
	instances, err := s.withServers(ctx, variants, s.method.Alone() || !s.started(), rng, func(instances []*instance) error {
		if err := s.warm(ctx, instances, s.schedule().warmup, rng); err != nil {
			return err
		}
		if err := s.loadBetween(ctx, instances, cpuLength, rng, startCPU, stopCPU); err != nil {
			return err
		}
		return s.loadBetween(ctx, instances, allocLength, rng, startAllocs, stopAllocs)
	})
	if err != nil {
		return nil, err
	}
	profiles := make([]explain.Profiles, len(instances))
	for i, in := range instances {
		profiles[i] = in.profiles
		if in.binary == nil {
			continue
		}
		if profiles[i].Code, err = in.binary.Code(ctx); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

func startCPU(ctx context.Context, in *instance) error { return in.inspector.StartCPUProfile(ctx) }

func stopCPU(ctx context.Context, in *instance) (err error) {
	in.profiles.CPUOps = float64(in.round.ops())
	// Only servers that take turns see the same machine, so that their totals can be trusted.
	if s := in.subject; s.started() && !s.method.Alone() {
		in.profiles.CPUSeconds = in.round.inside.Seconds()
	}
	in.profiles.CPU, err = in.inspector.StopCPUProfile(ctx)
	return err
}

func startAllocs(ctx context.Context, in *instance) (err error) {
	in.profiles.AllocsBefore, err = in.inspector.AllocProfile(ctx)
	return err
}

func stopAllocs(ctx context.Context, in *instance) (err error) {
	in.profiles.AllocOps = float64(in.round.ops())
	in.profiles.Concurrency = in.subject.spec.connections()
	in.profiles.AllocsAfter, err = in.inspector.AllocProfile(ctx)
	return err
}

// loadBetween calls before, loads each server for about length, and calls after.
func (s *subject) loadBetween(ctx context.Context, instances []*instance, length time.Duration, rng *rand.Rand, before, after func(context.Context, *instance) error) error {
	m := divide(length, max(s.shortestSlice(), min(length, s.schedule().slice)))
	runners := make([]compare.Runner, len(instances))
	for i, in := range instances {
		in.round.reset()
		runners[i] = in
		if err := before(ctx, in); err != nil {
			return in.fault(err)
		}
	}
	// A profile is made of CPU time, of which a busy machine grants less.
	starved := func(in *instance) bool { return in.round.inside < min(length/2, in.round.queued) }
	for passes := 0; passes == 0 || passes < maxProfilePasses && slices.ContainsFunc(instances, starved); passes++ {
		for _, in := range instances {
			in.turns = in.round.slices + m.turns
		}
		if err := compare.Alternate(ctx, runners, m.slice, rng); err != nil {
			return err
		}
	}
	for _, in := range instances {
		if s.method.Alone() {
			in.settle(ctx)
		}
		if err := after(ctx, in); err != nil {
			return in.fault(err)
		}
	}
	return nil
}
