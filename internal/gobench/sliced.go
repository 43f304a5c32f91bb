package gobench

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
)

// sliceLength is a compromise. Shorter slices follow the machine's drift more
// closely, but each one starts with a wake-up and with the rival's caches.
const sliceLength = 2 * time.Millisecond

// lane is one variant's part in a sliced round.
type lane struct {
	*entry
	blame   func(error) error
	session *session
	slicer  *slicer
}

func (s *subject) measureSliced(ctx context.Context, variants []int, rng *rand.Rand, plan func(*entry) call) ([]*timing, error) {
	lanes := make([]*lane, len(variants))
	runners := make([]compare.Runner, len(variants))
	for i, v := range variants {
		lanes[i] = &lane{entry: s.entries[v], blame: func(err error) error { return s.fault(v, err) }}
		runners[i] = lanes[i]
		defer lanes[i].close()
	}

	each := func(overlap bool, step func(*lane) error) error {
		var g errgroup.Group
		if !overlap {
			g.SetLimit(1)
		}
		for _, i := range rng.Perm(len(lanes)) {
			g.Go(func() error {
				if err := step(lanes[i]); err != nil {
					return lanes[i].blame(err)
				}
				return nil
			})
		}
		return g.Wait()
	}

	if err := each(true, func(l *lane) error { return l.open(ctx, len(lanes), s.releasesLazily) }); err != nil {
		return nil, err
	}
	// A collector that warms up beside a rival learns a pace that does not suit
	// the timed work, which doubles the noise. Without one, set-up may overlap.
	if err := each(s.mode == Pinned, func(l *lane) error { return l.toGate(plan(l.entry)) }); err != nil {
		return nil, err
	}
	// Cores drift apart, on a shared host by as much as twofold.
	cpus := proc.CPUs()
	core := rng.IntN(max(len(cpus), 1))
	for _, l := range lanes {
		l.slicer.core = core
		if s.mode == Pinned {
			l.slicer.cpus = 1
			if err := l.session.Pin(cpus[core : core+1]); err != nil {
				return nil, l.blame(err)
			}
		}
	}
	if err := proc.Promptly(func() error { return compare.Alternate(ctx, runners, sliceLength, rng) }); err != nil {
		return nil, err
	}

	timings := make([]*timing, len(lanes))
	for i, l := range lanes {
		timings[i] = l.slicer.result
		s.slices, s.idle = s.slices+l.slicer.slices, s.idle+l.slicer.idle
	}
	return timings, each(true, func(l *lane) error { return l.session.finish() })
}

func (l *lane) open(ctx context.Context, lanes int, releaseLazily bool) (err error) {
	// The pilot has shown how long set-up takes. A process that takes far longer
	// is waiting for a lock that a rival holds, and must not use up the budget.
	cmd := l.command
	cmd.patience = min(cmd.patience, 3*time.Second+time.Duration(5*lanes)*(l.setup+l.span(l.n)))
	if releaseLazily {
		cmd.env = append(slices.Clip(cmd.env), lazyRelease)
	}
	l.session, err = open(ctx, cmd, l.name, l.procs)
	return err
}

// toGate leaves the process warm, and frozen at the start of its timed work.
func (l *lane) toGate(c call) (err error) {
	if err := l.warm(l.session); err != nil {
		return err
	}
	c.gate = l.gate
	l.slicer, err = l.session.slice(c, l.span(c.n))
	l.session.patience = l.command.patience
	return err
}

func (p pilot) span(n int) time.Duration {
	return time.Duration(p.perOp * float64(n) * float64(time.Second))
}

// Slice implements compare.Runner.
func (l *lane) Slice(_ context.Context, d time.Duration) (float64, bool, error) {
	done, err := l.slicer.step(d)
	if err != nil {
		return 0, true, l.blame(err)
	}
	if done {
		// The better the span is known, the closer the next round keeps in step.
		l.perOp += (l.slicer.result.busyPerOp() - l.perOp) / 4
	}
	return l.slicer.progress(), done, nil
}

// close lets a process end by itself even after a rival has failed: if it were
// killed, it might leave behind the very lock or socket that was the trouble.
func (l *lane) close() {
	if l.session == nil {
		return
	}
	for done := l.slicer == nil; !done; {
		done, _ = l.slicer.step(longRun)
	}
	_ = l.session.finish()
	l.session.close()
}
