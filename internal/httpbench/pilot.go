package httpbench

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
)

const (
	// pilotLength is the load from which each server's habits are judged.
	pilotLength = 100 * time.Millisecond
	// A server that keeps this much of what it allocates may be queueing work.
	hoardPerRequest = 16
	hoardInAll      = 64 << 10
)

// collector is what garbage collection costs a server under load.
type collector struct {
	// interval is the time from one cycle to the next, and share the part of the
	// server's work that they take. Both are zero when unknown.
	interval time.Duration
	share    float64
}

// pilot runs a short round that is not reported, and chooses the method from
// it. Its servers stay alive, to be watched for work that they have put off.
func (s *subject) pilot(ctx context.Context, r compare.Round) error {
	if !s.built() {
		s.adopt(s.forURLs())
		return nil
	}
	alone := s.spec.Slice >= shortestRun
	lanes, err := s.soundFresh(ctx, r, alone)
	exclusive := errors.Is(err, errExclusive)
	if exclusive {
		alone = true
		lanes, err = s.soundFresh(ctx, r, alone)
	}
	if err != nil {
		return err
	}
	if !alone {
		s.watch = startWatch(lanes)
	}
	for _, l := range lanes {
		if err := s.spec.checkAnswers(&lanes[0].round, &l.round); err != nil {
			s.endWatch()
			return l.blame(l.withOutput(err))
		}
	}

	m := s.choose(lanes)
	s.method = &m
	if exclusive {
		m = s.wholeRuns(errExclusive.Error(), 0)
	}
	s.adopt(m)
	return nil
}

// watchAgain replaces the servers of a watch that was cut short. Without it, a
// case that gets its time in small shares would never see a slow timer.
func (s *subject) watchAgain(ctx context.Context, r compare.Round) error {
	lanes, err := s.soundFresh(ctx, r, false)
	switch {
	case err == nil:
		s.watch = startWatch(lanes)
	case !errors.Is(err, errExclusive): // which the next round deals with
		return err
	}
	s.rewatch = false
	return nil
}

// soundFresh starts servers and sounds them. Unless they ran alone, they stay alive.
func (s *subject) soundFresh(ctx context.Context, r compare.Round, alone bool) ([]*lane, error) {
	return s.visit(ctx, r.Variants, alone, r.Rand, func(lanes []*lane) error {
		err := s.sound(ctx, lanes, r.Rand)
		if err != nil || alone {
			closeLanes(lanes)
		}
		return err
	})
}

// sound loads the servers briefly, and learns about their heaps and capacity.
func (s *subject) sound(ctx context.Context, lanes []*lane, rng *rand.Rand) error {
	if err := s.warm(ctx, lanes, max(minWarmup, s.spec.Warmup), rng); err != nil {
		return err
	}
	before, slice := make([]heap, len(lanes)), s.shortestSlice()
	for i, l := range lanes {
		var err error
		if before[i], err = l.collect(ctx); err != nil {
			return err
		}
		if l.helped, err = l.server.probe.Helped(ctx); err != nil {
			return l.fault(err)
		}
		slice = max(slice, min(pilotLength, queueTrips*l.last.Latency.Mean()))
	}
	var m method
	m.divide(pilotLength, slice)
	if err := count(ctx, lanes, &m, rng); err != nil {
		return err
	}
	for i, l := range lanes {
		after, err := l.collect(ctx)
		if err != nil {
			return err
		}
		kept := after.live - before[i].live
		l.habit.hoards = kept > hoardInAll && l.round.perRequest(kept) > hoardPerRequest
		// An interval of an hour is as good as none, and fits a Duration.
		if seconds := (after.goal - after.live) / l.counters.Bytes * l.round.Elapsed.Seconds(); seconds > 0 && seconds < 3600 {
			l.gc.interval = time.Duration(seconds * float64(time.Second))
			l.gc.share = min(before[i].cycle, after.cycle).Seconds() / seconds / max(1, l.round.coresInUse(s.place))
		}
		if s.spec.open() {
			if err := l.send(ctx, load.Pace{Duration: pilotLength}); err != nil {
				return err
			}
			l.capacity = float64(l.last.OK+l.last.Failed) / l.last.Loaded.Seconds()
		}
	}
	return nil
}

// heap is a server's memory after a collection, and the CPU time of that cycle.
type heap struct {
	live, goal float64
	cycle      time.Duration
}

func (l *lane) collect(ctx context.Context) (heap, error) {
	probe := l.server.probe
	// The first cycle empties the pools, which only the second frees.
	first := probe.Collect(ctx)
	time.Sleep(cpuLag)
	before := l.server.cpu()
	second := probe.Collect(ctx)
	time.Sleep(cpuLag)
	cycle := l.server.cpu() - before
	c, err := probe.Counters(ctx)
	if err := errors.Join(first, second, err); err != nil {
		return heap{}, l.fault(err)
	}
	return heap{live: c.Heap, goal: c.HeapGoal, cycle: cycle}, nil
}
