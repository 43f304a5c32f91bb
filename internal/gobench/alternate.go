package gobench

import (
	"context"
	"errors"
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

// rival is one variant's process in a sliced round.
type rival struct {
	*entry
	session *session
	slicer  *slicer
}

// alternate has the variants make one call each, in slices.
func (s *subject) alternate(ctx context.Context, variants []int, rng *rand.Rand, plan func(*entry) call) ([]*timing, error) {
	rivals := make([]*rival, len(variants))
	runners := make([]compare.Runner, len(variants))
	for i, v := range variants {
		rivals[i] = &rival{entry: s.entries[v]}
		runners[i] = rivals[i]
		defer rivals[i].close()
	}

	each := func(overlap bool, step func(*rival) error) error {
		var g errgroup.Group
		if !overlap {
			g.SetLimit(1)
		}
		for _, i := range rng.Perm(len(rivals)) {
			g.Go(func() error { return rivals[i].fault(step(rivals[i]), true) })
		}
		return g.Wait()
	}

	pinned := s.pinned || s.method.OneCore
	err := each(true, func(r *rival) error { return r.open(ctx, len(rivals), s.method) })
	if err == nil {
		// A garbage collector that warms up beside a rival tunes its pacing to that load,
		// which doubles the noise. So only pinned processes are prepared at the same time.
		err = each(pinned, func(r *rival) error { return r.prepare(plan(r.entry)) })
	}
	if errors.Is(err, errHung) {
		return nil, compare.ErrBlocked
	}
	if err != nil {
		return nil, err
	}
	if err := place(rivals, pinned, rng); err != nil {
		return nil, err
	}
	if err := proc.Promptly(func() error { return compare.Alternate(ctx, runners, sliceLength, rng) }); err != nil {
		return nil, err
	}

	timings := make([]*timing, len(rivals))
	for i, r := range rivals {
		timings[i] = r.slicer.result
		s.seen.Slices, s.seen.Idle = s.seen.Slices+r.slicer.slices, s.seen.Idle+r.slicer.idle
	}
	return timings, each(true, func(r *rival) error { return r.session.finish() })
}

// place has all the rivals wake on one core, and stay there if pinned. Cores differ
// in speed, on a shared host by as much as twofold.
func place(rivals []*rival, pinned bool, rng *rand.Rand) error {
	fast := proc.ThisMachine().Fast()
	if len(fast) == 0 {
		return nil
	}
	cpu := fast[rng.IntN(len(fast))]
	for _, r := range rivals {
		r.slicer.core = slices.Index(proc.CPUs(), cpu)
		if pinned {
			r.slicer.cpus = 1
			if err := r.session.Pin([]int{cpu}); err != nil {
				return r.fault(err, true)
			}
		}
	}
	return nil
}

func (r *rival) open(ctx context.Context, rivals int, m compare.Method) (err error) {
	// The pilot has shown how long set-up takes. A process that takes far longer
	// is waiting for a lock that a rival holds, and must not use up the budget.
	cmd := r.command
	cmd.patience = min(cmd.patience, 3*time.Second+time.Duration(5*rivals)*(r.setup+r.span(r.n)))
	procs := r.procs
	if m.OneCore {
		procs = 1
	}
	r.session, err = open(ctx, cmd, r.name, procs, r.historyIf(m.Aged))
	return err
}

// prepare leaves the process warm, and frozen at the start of its timed work.
func (r *rival) prepare(c call) (err error) {
	if err := r.warm(r.session); err != nil {
		return err
	}
	c.waitAt = r.waitAt
	r.slicer, err = r.session.slice(c, r.span(c.n))
	r.session.patience = r.command.patience
	return err
}

// Slice implements compare.Runner.
func (r *rival) Slice(_ context.Context, d time.Duration) (float64, bool, error) {
	done, err := r.slicer.step(d)
	if err != nil {
		return 0, true, r.fault(err, true)
	}
	if done {
		// A better estimate of the span keeps the variants closer in step in the next round.
		r.perOp += (r.slicer.result.busyPerOp() - r.perOp) / 4
	}
	return r.slicer.progress(), done, nil
}

// close lets a process end by itself even after a rival has failed: if it were
// killed, it might leave behind the very lock or socket that was the trouble.
func (r *rival) close() {
	if r.session == nil {
		return
	}
	for done := r.slicer == nil; !done; {
		done, _ = r.slicer.step(longRun)
	}
	_ = r.session.finish()
	r.session.close()
}
