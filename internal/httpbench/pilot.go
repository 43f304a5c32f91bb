package httpbench

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// pilotLength is the load from which each server's habits are judged.
	pilotLength = 100 * time.Millisecond
	// A server that retains more bytes than both of these may be queueing work.
	growthPerRequest = 16
	growthInAll      = 64 << 10
)

// collector is what garbage collection costs a server under load.
type collector struct {
	// interval is the time from one cycle to the next, and share the part of the
	// server's work that they take. Both are zero when unknown.
	interval time.Duration
	share    float64
}

// Pilot implements compare.Subject. It loads the servers briefly, and then has
// them stand idle during a plain run, to see what work they have put off.
func (s *subject) Pilot(ctx context.Context, r compare.Round) (o compare.Outcome, err error) {
	s.adopt(r)
	s.place, s.seen.Least = proc.ThisMachine().Place(s.spec.Server.CPUs), s.least()
	s.surveyFirst(ctx, r.Rand)
	if err := s.startOnce(ctx, r.Variants); err != nil {
		return o, err
	}
	if o, err = s.pilot(ctx, r); err == nil {
		err = s.surveyAgain(ctx, r.Rand)
	}
	return o, s.blameSharing(err)
}

func (s *subject) pilot(ctx context.Context, r compare.Round) (o compare.Outcome, err error) {
	alone := r.Method.Alone() || s.seen.Least.Alone()
	instances, err := s.withServers(ctx, r.Variants, alone || !s.started(), r.Rand, func(instances []*instance) error {
		err := s.trialLoad(ctx, instances, r.Rand)
		if err != nil || alone || !s.started() {
			return err
		}
		if err := s.checkAnswers(instances, roundOf); err != nil {
			return err
		}
		if s.learn(instances); s.spec.Slice > 0 {
			return nil
		}
		return s.watch(ctx, instances, func() (err error) {
			o.Samples, err = s.Plain(ctx, r)
			return err
		})
	})
	if err == nil && (alone || !s.started()) {
		if err = s.checkAnswers(instances, roundOf); err == nil {
			s.learn(instances)
		}
	}
	if err != nil {
		return o, err
	}
	o.Seen = s.observe(instances)
	// The plain run did not wait for this late work, so discard its samples.
	if slices.Max(o.Seen.Late) > s.spec.Margin && o.Samples != nil {
		o.Samples = []compare.Sample{}
	}
	return o, nil
}

// least is the method that the user or the system demands.
func (s *subject) least() compare.Method {
	switch {
	case s.spec.Slice >= shortestRun:
		return compare.Method{Turns: compare.WholeRuns, Reason: "set by --slice"}
	case s.spec.Load.Stream && s.spec.Slice == 0:
		return compare.Method{Turns: compare.WholeRuns, Reason: "streams need time to flow"}
	case s.spec.Server.Provision.Shared():
		return compare.Method{Turns: compare.WholeRuns, Reason: "--before seems to prepare one store for all processes, since it names no {port}, {dir} or {db}"}
	case s.spec.Slice == 0 && !s.seesCPU():
		return compare.Method{Turns: compare.WholeRuns, Reason: "the servers' CPU time cannot be seen, so neither can work that they put off"}
	}
	return compare.Method{}
}

func (s *subject) seesCPU() bool { return s.started() && proc.ExactCPUClock() }

// startOnce starts each server alone and ends it without a request. That shows a
// failure which is its own, and what it does when it has no work.
func (s *subject) startOnce(ctx context.Context, variants []int) error {
	for _, index := range variants {
		v := s.variants[index]
		if v.side == nil || v.habit.idleExit != nil {
			continue
		}
		in, err := s.open(ctx, v, 0, 0)
		if err != nil {
			return err
		}
		v.habit.worksUnloaded = in.server.worksFor(2*pollEvery) && in.server.worksFor(5*pollEvery)
		in.close()
		v.habit.idleExit = &in.atExit
	}
	return nil
}

// learn sets the length of slices and the use of cores from the pilot's load.
func (s *subject) learn(instances []*instance) {
	s.roundTrip, s.drains, s.streamLength = 1, false, 0
	for _, in := range instances {
		s.streamLength = max(s.streamLength, in.round.flowLength(s.spec.Margin))
		s.roundTrip, s.drains = max(s.roundTrip, in.round.Latency.Mean()+s.spec.delay()), s.drains || in.round.drainsIdle(s.place)
	}
	// In a closed loop, latency is the inverse of throughput.
	farApart := !slices.ContainsFunc(instances[1:], func(in *instance) bool {
		gap := float64(in.round.Latency.Mean()) / float64(instances[0].round.Latency.Mean())
		return max(gap, 1/gap) < grossGap
	})
	if farApart && !s.started() && !s.spec.open() && !s.spec.Load.Stream && s.spec.Slice+s.spec.Warmup == 0 {
		for _, in := range instances {
			in.brief = max(minRound, queueTrips*in.round.Latency.Mean())
		}
	}
	if s.started() && s.betterApart(instances) {
		s.place = proc.ThisMachine().Place(1)
	}
}

// trialLoad loads the servers briefly, and learns about their heaps and capacity.
func (s *subject) trialLoad(ctx context.Context, instances []*instance, rng *rand.Rand) error {
	if err := s.warm(ctx, instances, max(minWarmup, s.spec.Warmup), rng); err != nil {
		return err
	}
	if !s.started() {
		instances[0].round.add(&instances[0].last)
		return nil
	}
	before, slice := make([]heap, len(instances)), s.shortestSlice()
	for i, in := range instances {
		var err error
		if before[i], err = in.collect(ctx); err != nil {
			return err
		}
		if in.helped, err = in.server.helped(ctx); err != nil {
			return in.fault(err)
		}
		slice = max(slice, min(pilotLength, queueTrips*in.last.Latency.Mean()))
	}
	if err := count(ctx, instances, divide(pilotLength, slice), rng); err != nil {
		return err
	}
	for i, in := range instances {
		after, err := in.collect(ctx)
		if err != nil {
			return err
		}
		kept := after.live - before[i].live
		in.habit.heapGrows = kept > growthInAll && in.round.perRequest(kept) > growthPerRequest
		// An interval of an hour is as good as none, and fits a Duration.
		if seconds := (after.goal - after.live) / in.allocated() * in.round.Elapsed.Seconds(); seconds > 0 && seconds < 3600 {
			in.gc.interval = time.Duration(seconds * float64(time.Second))
			in.gc.share = min(before[i].cycle, after.cycle).Seconds() / seconds / max(1, in.round.coresInUse(s.place))
		}
		if s.spec.open() {
			if err := in.send(ctx, load.Pace{Duration: pilotLength}); err != nil {
				return err
			}
			in.capacity = float64(in.last.OK+in.last.Failed) / in.last.Loaded.Seconds()
		}
	}
	return nil
}

func (in *instance) allocated() float64 {
	if in.counters == nil {
		return 0
	}
	return in.counters.Bytes
}

// heap is a server's memory after a collection, and the CPU time of that cycle.
type heap struct {
	live, goal float64
	cycle      time.Duration
}

func (in *instance) collect(ctx context.Context) (heap, error) {
	probe := in.server.probe
	if probe == nil {
		return heap{}, nil
	}
	// The first cycle empties the pools, which only the second frees.
	first := probe.Collect(ctx)
	time.Sleep(cpuLag)
	before := in.server.cpu()
	second := probe.Collect(ctx)
	time.Sleep(cpuLag)
	cycle := in.server.cpu() - before
	c, err := probe.Counters(ctx)
	if err := errors.Join(first, second, err); err != nil {
		return heap{}, in.fault(err)
	}
	return heap{live: c.Heap, goal: c.HeapGoal, cycle: cycle}, nil
}
