package execbench

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

const (
	sliceLength = 2 * time.Millisecond
	// A command's clock goes on while it is frozen, so one that works until a deadline
	// does half its work or less. The machine's drift seldom comes to this.
	leastWork = 0.7
)

// sliceTotals adds up sliced runs. idle counts the slices at whose end the command was waiting.
type sliceTotals struct {
	runs, slices, idle int
	cpu                time.Duration
}

// slicer runs a command a slice at a time, frozen in between.
type slicer struct {
	subject *subject
	variant *variant
	rng     *rand.Rand
	// core is the one on which it wakes.
	core int
	// run is nil until the first slice.
	run    *run
	frozen proc.Frozen
	// own is the time that the slices would have taken on a quiet machine, and wall what they took.
	own, wall, cpu time.Duration
	slices, idle   int
}

// Slice implements compare.Runner.
func (s *slicer) Slice(ctx context.Context, d time.Duration) (progress float64, done bool, err error) {
	began := time.Now()
	if s.run != nil {
		s.run.Thaw(s.frozen, s.core)
	} else if s.run, err = s.subject.start(ctx, s.variant); err != nil {
		return 0, true, err
	}
	// Slices of one length could always end between the same two waits.
	timer := time.NewTimer(d/2 + time.Duration(s.rng.Int64N(int64(d))))
	defer timer.Stop()
	select {
	case <-s.run.Done():
	case <-timer.C:
		before := s.frozen
		if s.frozen = s.run.Freeze(); s.run.Stopped() {
			s.account(began, before)
			return float64(s.own) / float64(s.variant.cpu+1), false, nil
		}
		s.run.Thaw(s.frozen, s.core) // its first thread has ended, and others may not have
	}
	select {
	case <-s.run.Done():
	case <-ctx.Done():
		return 0, true, ctx.Err()
	}
	usage := s.run.Usage()
	wall := max(usage.Ended.Sub(began), 0)
	s.own, s.wall = s.own+min(wall, max(usage.CPU-s.cpu, 0)), s.wall+wall
	return 1, true, nil
}

func (s *slicer) account(began time.Time, before proc.Frozen) {
	s.frozen.Rank(before)
	total, _ := s.run.CPU()
	wall, cpu := s.frozen.Stopped.Sub(began), total-s.cpu
	s.slices, s.wall, s.cpu = s.slices+1, s.wall+wall, total
	if !s.frozen.Busy() && cpu < wall {
		s.idle++
	}
	s.own += proc.Undisturbed(wall, cpu, s.frozen.Since(before), runtime.NumCPU())
}

// slicedRound runs each variant once, all in the same stretch of time.
func (s *subject) slicedRound(ctx context.Context, r compare.Round) (o compare.Outcome, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	core := r.Rand.IntN(runtime.NumCPU())
	slicers, runners := make([]*slicer, len(r.Variants)), make([]compare.Runner, len(r.Variants))
	for i, v := range r.Variants {
		slicers[i] = &slicer{subject: s, variant: s.variants[v], rng: r.Rand, core: core}
		runners[i] = slicers[i]
	}
	if err = compare.Alternate(ctx, runners, sliceLength, r.Rand); err != nil {
		cancel()
	}
	runs := make([]measure, len(slicers))
	for i, sl := range slicers {
		if sl.run != nil {
			var failure error
			if runs[i], failure = sl.run.finish(ctx); err == nil {
				err = failure
			}
		}
	}
	if fault, ok := errors.AsType[*compare.Fault](err); ok {
		fault.Crowded = true
	}
	if err != nil || r.Spoiled() {
		return o, err
	}
	for i, sl := range slicers {
		o.Samples = append(o.Samples, sl.record(runs[i]))
		sl.variant.observe(runs[i], &o.Seen)
	}
	return o, nil
}

// record adds the run to its variant's totals. Time without a CPU is left out, which is
// sound because a command that is found waiting is not sliced.
func (s *slicer) record(m measure) compare.Sample {
	s.variant.note(m)
	t := &s.variant.sliced
	t.runs, t.slices, t.idle, t.cpu = t.runs+1, t.slices+s.slices, t.idle+s.idle, t.cpu+m.CPU
	sample := compare.Sample{Costs: m.costs(), Uncorrected: s.wall.Seconds(), Lost: 1 - float64(s.own)/float64(max(s.wall, 1))}
	sample.Costs[result.SecPerOp] = s.own.Seconds()
	return sample
}

// observe records in seen any sign that the variant should not be sliced. m is its latest run.
func (v *variant) observe(m measure, seen *compare.Observations) {
	t := v.sliced
	// The idlest variant stands for all, or the others would dilute its waits.
	if t.idle*max(seen.Slices, 1) > seen.Idle*t.slices {
		seen.Idle, seen.Slices = t.idle, t.slices
	}
	if reason := m.sideEffect(); reason != "" {
		seen.Least = plainBecause(reason).Least
	} else if t.runs >= pilotRuns && float64(t.cpu) < leastWork*float64(t.runs)*float64(v.cpu) {
		seen.Least = plainBecause("it does less work when it is paused, and may go by the clock").Least
	}
}
