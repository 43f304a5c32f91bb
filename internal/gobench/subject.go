package gobench

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
)

// The ways in which a user may have variants take turns.
const (
	// Pinned slices put every variant on the same core, which cancels the most
	// noise. It is right only for work that would never use a second core.
	Pinned = "pinned"
	// Sliced variants take the same short slices, but may use all cores.
	Sliced = "sliced"
	// Whole runs follow one another, and one process is alive at a time.
	Whole = "whole"
)

// Modes lists the values of Spec.Mode, apart from the empty default.
var Modes = []string{Pinned, Sliced, Whole}

// subject measures the variants of one benchmark.
type subject struct {
	spec    Spec
	entries []*entry
	// unprobed says why no variant is run under its probe, if none is.
	unprobed string
	pinned   bool
	// method is that of the last round.
	method compare.Method
	seen   compare.Observations
}

func (s *subject) pick(variants []int) []*entry {
	entries := make([]*entry, len(variants))
	for i, v := range variants {
		entries[i] = s.entries[v]
	}
	return entries
}

// Link implements compare.Subject.
func (s *subject) Link(ctx context.Context, layout int, variants []int) (bool, error) {
	binaries := make([]*build.Binary, len(variants))
	for i, e := range s.pick(variants) {
		if e.err != nil {
			return true, e.fault(e.err, false)
		}
		binaries[i] = e.binary
	}
	paths, err := build.LinkAll(ctx, binaries, layout)
	for i, path := range paths {
		s.entries[variants[i]].command.path = path
	}
	return true, err
}

// Pilot implements compare.Subject.
func (s *subject) Pilot(ctx context.Context, r compare.Round) (compare.Outcome, error) {
	entries := s.pick(r.Variants)
	for _, e := range entries {
		s.unprobed = cmp.Or(s.unprobed, e.unprobed)
	}
	for i := 0; i < len(entries) && s.unprobed == ""; i++ {
		if err := s.pilotOne(ctx, entries[i]); err != nil {
			return compare.Outcome{}, err
		}
	}
	s.pinned = s.spec.Mode == Pinned || s.spec.Mode == "" && !proc.Portable() && !slices.ContainsFunc(entries, func(e *entry) bool { return !e.serial })
	s.seen.Blind = proc.Portable() && s.spec.Mode == ""
	if reason := s.unsliceable(entries); reason != "" {
		s.seen.Least.Turns, s.seen.Least.Reason = compare.WholeRuns, reason
	}
	s.method = s.seen.Least
	if s.unprobed == "" {
		chooseN(entries, s.spec.Benchtime)
	}
	return compare.Outcome{Seen: s.seen, Serial: s.serial(entries)}, nil
}

// serial lists the variants that could run on one core with their garbage collector.
// It is empty if they are pinned already, or if --mode or --cpu was given.
func (s *subject) serial(entries []*entry) (variants []int) {
	for _, e := range entries {
		if e.serialButCollects && !s.pinned && s.spec.Mode == "" && e.procs == 0 {
			variants = append(variants, e.index)
		}
	}
	return variants
}

// pilotOne also finds out whether a benchmark works only after earlier ones. A
// failure is put down to that only if it repeats without them.
func (s *subject) pilotOne(ctx context.Context, e *entry) error {
	try := func(aged bool) error {
		start := time.Now()
		return e.withProcess(ctx, aged, func(session *session) (err error) {
			e.pilot, err = runPilot(session, time.Since(start), s.spec.Benchtime)
			return err
		})
	}
	err := try(s.seen.Least.Aged)
	if err == nil || s.seen.Least.Aged || len(e.history) == 0 || try(false) == nil || try(true) != nil {
		return err
	}
	s.seen.Least = compare.Method{Aged: true, Reason: "it fails unless the benchmarks before it have run"}
	return nil
}

func (s *subject) unsliceable(entries []*entry) (reason string) {
	switch {
	case s.unprobed != "":
		return s.unprobed
	case s.spec.Mode == Whole:
		return "chosen by --mode"
	case s.spec.Mode != "":
		return ""
	case !proc.CanFreeze || !proc.ExactCPUClock():
		return "this system cannot freeze a process and account for it"
	case slices.ContainsFunc(entries, func(e *entry) bool { return e.helped }):
		return "a child process works for it, and would go on while it is frozen"
	}
	return ""
}

// Round implements compare.Subject.
func (s *subject) Round(ctx context.Context, r compare.Round) (compare.Outcome, error) {
	if s.unprobed != "" {
		samples, err := s.runUnprobed(ctx, r, cmp.Or(s.spec.Benchtime, 2*shortRun), false)
		return compare.Outcome{Samples: samples}, err
	}
	if r.Method.Aged && !s.method.Aged {
		chooseN(s.pick(r.Variants), longRun)
	}
	s.method = r.Method
	before := s.seen
	timings, err := s.measure(ctx, r.Variants, r.Rand, func(e *entry) call { return call{n: e.n} })
	// With --mode, idle slices must not change the method that the user chose.
	if err != nil || r.Spoiled() || s.spec.Mode != "" {
		s.seen = before
	}
	return compare.Outcome{Samples: samples(timings), Seen: s.seen}, err
}

// Plain implements compare.Subject.
func (s *subject) Plain(ctx context.Context, r compare.Round) ([]compare.Sample, error) {
	length := cmp.Or(s.spec.Benchtime, longRun)
	if s.unprobed != "" {
		return s.runUnprobed(ctx, r, length, true)
	}
	timings, err := s.oneByOne(ctx, r.Variants, r.Rand, true, func(_ *entry, session *session) (*timing, error) {
		return session.ramp(length)
	})
	return samples(timings), err
}

func samples(timings []*timing) (all []compare.Sample) {
	for _, t := range timings {
		all = append(all, t.sample())
	}
	return all
}

// measure has each of the variants make one call, in a fresh process.
func (s *subject) measure(ctx context.Context, variants []int, rng *rand.Rand, plan func(*entry) call) ([]*timing, error) {
	if !s.method.Alone() {
		return s.alternate(ctx, variants, rng, plan)
	}
	return s.oneByOne(ctx, variants, rng, s.method.Aged, func(e *entry, session *session) (*timing, error) {
		if err := e.warm(session); err != nil {
			return nil, err
		}
		return session.complete(plan(e))
	})
}

// oneByOne gives each variant the machine to itself, in a random order.
func (s *subject) oneByOne(ctx context.Context, variants []int, rng *rand.Rand, aged bool, use func(*entry, *session) (*timing, error)) ([]*timing, error) {
	timings := make([]*timing, len(variants))
	for _, i := range rng.Perm(len(variants)) {
		e := s.entries[variants[i]]
		err := e.withProcess(ctx, aged, func(session *session) (err error) {
			before := session.ThreadTimes()
			if timings[i], err = use(e, session); err == nil && timings[i].byClock {
				timings[i].starved = queuedShare(session.ThreadTimes().Since(before))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return timings, nil
}

// Notes implements compare.Subject.
func (s *subject) Notes(variant int, m compare.Method) (n compare.Notes) {
	switch {
	case m.Turns == compare.PlainRuns:
		n.Mode = "plain"
	case m.Alone():
		n.Mode = Whole
	case m.OneCore:
		n.Mode, n.ModeReason = "one core", "only the garbage collector would use a second, and it has the same share on both sides"
	case proc.Portable():
		n.Mode, n.ModeReason = Sliced, "it may run on several cores"
	case s.pinned:
		n.Mode, n.ModeReason = Pinned, "it uses one core and never collects garbage"
	default:
		n.Mode, n.ModeReason = Sliced, "it runs on several cores, collects garbage or keeps stopping its timer"
	}
	if s.spec.Mode != "" {
		n.ModeReason = "chosen by --mode"
	}
	if warning := s.entries[variant].warning; warning != "" {
		n.Warnings = []string{warning}
	}
	return n
}

// Close implements compare.Subject. No process outlives its round.
func (*subject) Close() {}
