package gobench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// entry is one variant of a case: a benchmark within a test binary.
type entry struct {
	label string
	// index is its place among the variants of its case.
	index int
	found
	// procs is GOMAXPROCS, or zero for the default.
	procs  int
	binary *build.Binary
	// command's path is that of the layout last linked.
	command command
	// warning is for the comparison of this variant with the baseline.
	warning string

	pilot
	// n is b.N in a round, and warmN that of the call before it.
	n, warmN int
	// change is the last estimate, which tells how long a profile must be.
	change float64
}

// subject measures the variants of one benchmark.
type subject struct {
	spec    Spec
	entries []*entry

	// piloted lists the entries whose pilot has flown, once all have.
	piloted          []*entry
	lengthened       bool
	mode, modeReason string
	releasesLazily   bool
	slices, idle     int
}

// Link implements compare.Subject.
func (s *subject) Link(ctx context.Context, layout int, variants []int) (bool, error) {
	binaries := make([]*build.Binary, len(variants))
	for i, v := range variants {
		if err := s.entries[v].err; err != nil {
			return true, s.fault(v, err)
		}
		binaries[i] = s.entries[v].binary
	}
	paths, err := build.LinkAll(ctx, binaries, layout)
	for i, path := range paths {
		s.entries[variants[i]].command.path = path
	}
	return true, err
}

func (s *subject) fault(variant int, err error) error {
	return &compare.Fault{Variant: variant, Err: fmt.Errorf("%s: %w", s.entries[variant].label, err)}
}

// Round implements compare.Subject.
func (s *subject) Round(ctx context.Context, r compare.Round) ([]compare.Sample, error) {
	if s.piloted == nil {
		if err := s.flyPilots(ctx, r.Variants); err != nil {
			return nil, err
		}
	}
	plan := func(e *entry) call { return call{n: e.n} }
	if r.Long {
		// Each gets the b.N that go test would give it.
		plan = func(e *entry) call { return call{n: allowedN(longRun.Seconds() / e.perOp)} }
	}
	timings, err := s.measure(ctx, r.Variants, r.Rand, plan)

	// Slicing is given up for good at the first sign that it does not suit.
	var fault *compare.Fault
	switch {
	case s.mode == Whole || s.spec.Mode != "" || ctx.Err() != nil:
	case errors.As(err, &fault):
		s.mode, s.modeReason = Whole, "it failed beside a second process, which may want the same port or file"
		return nil, compare.ErrRestart
	case s.idle >= 3 && s.idle*100 > s.slices:
		s.mode, s.modeReason = Whole, waits
		return nil, compare.ErrRestart
	}
	if err != nil {
		return nil, err
	}

	samples := make([]compare.Sample, len(timings))
	for i, t := range timings {
		samples[i] = t.sample()
	}
	return samples, nil
}

// NeedsLongRound implements compare.Brief.
func (s *subject) NeedsLongRound() bool {
	if s.lengthened || s.spec.Steady || s.spec.Benchtime > 0 {
		return false
	}
	return !slices.ContainsFunc(s.piloted, func(e *entry) bool { return e.sized || e.span(e.n) > longRun/2 })
}

// Lengthen implements compare.Brief.
func (s *subject) Lengthen() {
	chooseN(s.piloted, longRun)
	s.lengthened, s.releasesLazily = true, false
}

func (s *subject) flyPilots(ctx context.Context, variants []int) error {
	var entries []*entry
	for _, v := range variants {
		e := s.entries[v]
		entries = append(entries, e)
		if e.perOp > 0 {
			continue
		}
		start := time.Now()
		err := e.within(ctx, func(session *session) (err error) {
			e.pilot, err = fly(session, time.Since(start), s.spec.Benchtime)
			return err
		})
		if err != nil {
			return s.fault(v, err)
		}
	}
	s.mode, s.modeReason = chooseMode(entries)
	if s.spec.Mode != "" {
		s.mode, s.modeReason = s.spec.Mode, "chosen by --mode"
	}
	chooseN(entries, s.spec.Benchtime)
	s.releasesLazily = suitsLazyRelease(entries)
	s.piloted = entries
	return nil
}

// within runs f on a fresh process, and sees that to its end.
func (e *entry) within(ctx context.Context, f func(*session) error) error {
	s, err := open(ctx, e.command, e.name, e.procs)
	if err != nil {
		return err
	}
	defer s.close()
	if err := f(s); err != nil {
		return err
	}
	return s.finish()
}

// warm does for a fresh process what go test's first, shorter calls do: it
// touches the heap, fills the caches and pays for lazy set-up.
func (e *entry) warm(s *session) error {
	if e.perOp > longRun.Seconds() {
		return nil
	}
	_, err := s.run(e.warmN)
	return err
}

// measure has each of the variants make one call, in a fresh process.
func (s *subject) measure(ctx context.Context, variants []int, rng *rand.Rand, plan func(*entry) call) ([]*timing, error) {
	if s.mode != Whole {
		return s.measureSliced(ctx, variants, rng, plan)
	}
	timings := make([]*timing, len(variants))
	for _, i := range rng.Perm(len(variants)) {
		e := s.entries[variants[i]]
		err := e.within(ctx, func(session *session) (err error) {
			if err = e.warm(session); err == nil {
				timings[i], err = session.complete(plan(e))
			}
			return err
		})
		if err != nil {
			return nil, s.fault(variants[i], err)
		}
	}
	return timings, nil
}

// Describe implements compare.Subject.
func (s *subject) Describe(variant int, c *result.Comparison) {
	e := s.entries[variant]
	c.Mode, c.ModeReason = s.mode, s.modeReason
	if s.lengthened {
		c.ModeReason += "; its rounds take a second, since shorter ones gave another answer"
	}
	if e.warning != "" {
		c.Warnings = append(c.Warnings, e.warning)
	}
	if change := c.Metrics[result.SecPerOp].Change; change != nil {
		e.change = *change
	}
}
