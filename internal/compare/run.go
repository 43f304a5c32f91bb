package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Options sets a run's time limits, its gate and its callbacks.
type Options struct {
	// Budget is the most measuring time for one case. Total is the most wall time
	// for all together, with their links and plain runs.
	Budget, Total time.Duration
	// Gate keeps a comparison going until it is known to be within the margin or
	// beyond it, and no longer.
	Gate bool
	// Overtime lets a case go past its budget while the gate depends on it.
	Overtime bool
	// Failed is set if an earlier run has failed the gate already.
	Failed bool
	// OtherComparisons counts those of other runs that share the error rate.
	OtherComparisons int
	// RoughRounds, unless zero, asks for an estimate from so many rounds, which no plain run checks.
	RoughRounds int
	Seed        int64
	// Suspended returns the time so far that does not count, as when twinlap was suspended.
	Suspended func() time.Duration

	// Progress is called before each layout is measured.
	Progress func(Progress)
	// Report is called with a case's comparisons at the end of each of its turns.
	// With final false, the case may be resumed and reported again.
	Report func(index int, comparisons []result.Comparison, final bool)

	// clock stands in for time.Now in tests.
	clock func() time.Time
}

// now stands still during a suspend.
func (o Options) now() time.Time {
	if o.clock == nil {
		o.clock = time.Now
	}
	return o.clock().Add(-o.Suspended())
}

const (
	// leastShare is the shortest turn for a case. It fits the dozen short rounds that
	// a clear difference needs; shorter turns would decide nothing.
	leastShare = 4 * time.Second
	// glanceRounds is how many rounds it takes to tell whether a case looks worse.
	glanceRounds = 2
	// afterFailure is how long cases that look harmless go on once the gate has
	// failed, so that a small suite still ends with all its answers.
	afterFailure = 15 * time.Second
)

// schedule shares the total time among the cases.
type schedule struct {
	timetable
	// waiting holds the races that have no final report yet.
	waiting   []*race
	unchanged int
	// failed is set once the gate has failed, which was failedAt into the run.
	failed   bool
	failedAt time.Duration
}

// Run measures the cases until each is decided or out of time, and returns the
// wall time that it took. After an interrupt it reports what it has.
func Run(ctx context.Context, cases []Case, opts Options) time.Duration {
	s := newSchedule(cases, opts)
	for r := s.next(); r != nil && ctx.Err() == nil; r = s.next() {
		s.serve(ctx, r)
	}
	for _, r := range slices.Clone(s.waiting) {
		stop := "the total time ran out; raise --total or compare fewer cases"
		if !s.wanted(r) {
			stop = "the gate had failed already"
		}
		if ctx.Err() == nil || r.begun() {
			r.lastLook(ctx)
			s.end(ctx, r, stop)
		}
	}
	return s.elapsed()
}

// newSchedule reports at once the cases that need no measuring.
func newSchedule(cases []Case, opts Options) *schedule {
	s := &schedule{timetable: timetable{opts: opts, start: opts.now()}, failed: opts.Failed}
	comparisons := opts.OtherComparisons
	for _, c := range cases {
		if c.Reach.Unchanged {
			continue
		}
		comparisons += len(c.Variants) - 1 + max(0, len(c.Series)-2)
		if opts.Gate {
			comparisons += (len(c.Variants) - 1) * len(c.Secondary)
		}
	}
	for i, c := range cases {
		r := newRace(c, i, comparisons, &s.timetable, rand.New(rand.NewPCG(uint64(opts.Seed), uint64(i))))
		if len(r.open()) > 1 {
			r.lastSuspicion = r.suspicion()
			s.races = append(s.races, r)
			continue
		}
		if c.Err == nil {
			s.unchanged++
		}
		opts.Report(i, r.comparisons(""), true)
	}
	s.waiting = slices.Clone(s.races)
	return s
}

// next sorts the waiting cases, suspects first, and returns the first that can
// be measured, if any.
func (s *schedule) next() *race {
	slices.SortStableFunc(s.waiting, func(a, b *race) int {
		return cmp.Compare(b.priority(b.lastSuspicion), a.priority(a.lastSuspicion))
	})
	for _, r := range s.waiting {
		if s.wanted(r) && s.affordsLayout(r) {
			return r
		}
	}
	return nil
}

// wanted reports whether more rounds of r could still tell the user something.
func (s *schedule) wanted(r *race) bool {
	return !s.failed || s.elapsed() < s.failedAt+afterFailure || r.mayFail() || r.grossLayouts() > 0
}

// budget is the most measuring time for a case, as things stand.
func (s *schedule) budget() time.Duration {
	if s.opts.Gate && s.opts.Overtime && !s.failed {
		return math.MaxInt64
	}
	return s.opts.Budget
}

// serve gives r a turn: an equal share of the time that is left, so that what the
// easy cases leave goes to the hard ones.
func (s *schedule) serve(ctx context.Context, r *race) {
	share := max(min(s.left()/time.Duration(len(s.waiting)), s.opts.Budget), leastShare, r.lastRound+1)
	until, cutoff, first := r.spent+share, s.cutoff(r), r.layouts
	for limit := min(until, s.budget()); r.fits(limit); limit = min(until, s.budget()) {
		if !s.measure(ctx, r, limit) || !s.wanted(r) {
			break
		}
		// Its size can wait until every case has been seen.
		if r.fresh && r.signsAreSure() && slices.ContainsFunc(s.waiting, func(other *race) bool { return !other.begun() && s.wanted(other) }) {
			break
		}
		if r.layouts >= first+glanceRounds && !math.IsInf(cutoff, -1) && r.priority(r.suspicion()) < cutoff {
			break
		}
	}
	if r.fits(s.budget()) {
		r.closeSubject()
		r.lastSuspicion, r.pending = r.suspicion(), r.awaitsCheck()
		s.opts.Report(r.index, r.comparisons("interrupted"), false)
		return
	}
	s.conclude(ctx, r)
	s.end(ctx, r, fmt.Sprintf("undecided after %v; raise --budget or widen --margin", s.opts.Budget))
}

// cutoff is the priority below which r's turn ends early: that of the first other
// waiting case that is not yet measured or may be a regression.
func (s *schedule) cutoff(r *race) float64 {
	scarce := s.opts.Total < leastShare*time.Duration(len(s.races))
	// Processes that are kept between rounds are costly to restart, so their turn is not cut.
	if (scarce || r.Reach.Glimpsed) && (r.fresh || !r.begun()) {
		for _, other := range s.waiting {
			if other != r && (!other.begun() || other.lastSuspicion > cleared) && s.wanted(other) {
				return other.priority(other.lastSuspicion)
			}
		}
	}
	return math.Inf(-1)
}

// measure gives r one more layout, and reports false if there is no time for it.
func (s *schedule) measure(ctx context.Context, r *race, limit time.Duration) bool {
	if ctx.Err() != nil || !s.affordsLayout(r) {
		return false
	}
	s.opts.Progress(s.progress(r))
	r.measureLayout(ctx, limit)
	s.noteFailure(r)
	return true
}

// conclude judges a case whose budget is spent. A gross change gets the few further
// rounds that it takes to decide it, but not in a series, whose variants all end together.
func (s *schedule) conclude(ctx context.Context, r *race) {
	for more := true; ; {
		r.lastLook(ctx)
		layouts := r.grossLayouts()
		if !more || layouts == 0 || s.opts.RoughRounds > 0 || r.Series != nil {
			return
		}
		r.final = false
		for more && r.layouts < layouts && len(r.open()) > 1 {
			more = s.measure(ctx, r, 0)
		}
	}
}

func (s *schedule) noteFailure(r *race) {
	for i := range r.pairs {
		if s.opts.Gate && !s.failed && r.pairs[i].judged.Gate == result.GateFailed {
			s.failed, s.failedAt = true, s.elapsed()
		}
	}
}

// end makes r's final report.
func (s *schedule) end(ctx context.Context, r *race, stop string) {
	if ctx.Err() != nil {
		stop = "interrupted"
	}
	r.closeSubject()
	s.noteFailure(r)
	r.ended, r.pending = true, false
	s.waiting = slices.DeleteFunc(s.waiting, func(w *race) bool { return w == r })
	s.opts.Report(r.index, r.comparisons(stop), true)
}
