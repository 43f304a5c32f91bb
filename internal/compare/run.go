package compare

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Options bounds a run and says who hears of it.
type Options struct {
	// Budget is the most measuring time for one case, Total for all together.
	Budget, Total time.Duration
	// Gate keeps a comparison going until it is also known to be within the
	// margin or beyond it.
	Gate bool
	Seed int64
	// Suspended is the time for which this program has been suspended so far.
	Suspended func() time.Duration

	// Progress is called before each layout is measured.
	Progress func(Progress)
	// Report is called with a case's comparisons whenever it leaves off. With
	// final false, the case may be taken up again and reported anew.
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

// Progress tells how far a run has come.
type Progress struct {
	Case        Case
	Done, Cases int
	// Variant is the first undecided one, and Interval its change so far.
	Variant  string
	Interval result.Interval
	Rounds   int
	// Left is a guess at the time to go, or zero while there is none.
	Left time.Duration
}

// schedule shares the total time among the cases.
type schedule struct {
	opts  Options
	races []*race
	// waiting indexes the races that have no final report yet.
	waiting []int
}

// Run measures the cases until each is decided or out of time, and returns the
// measuring time that it took. After an interrupt it reports what it has.
func Run(ctx context.Context, cases []Case, opts Options) time.Duration {
	comparisons := 0
	for _, c := range cases {
		comparisons += len(c.Variants) - 1
	}
	s := &schedule{opts: opts}
	for i, c := range cases {
		rng := rand.New(rand.NewPCG(uint64(opts.Seed), uint64(i)))
		s.races = append(s.races, newRace(c, comparisons, opts, rng))
		s.waiting = append(s.waiting, i)
	}

	for s.pass(ctx) {
	}
	for _, i := range s.waiting {
		r := s.races[i]
		switch r.conclude(ctx); {
		case ctx.Err() == nil:
			opts.Report(i, r.comparisons("the total time ran out; raise --total or compare fewer cases"), true)
		case r.begun():
			opts.Report(i, r.comparisons("interrupted"), true)
		}
	}
	return s.spent()
}

// Time that is spread too thinly decides nothing. When a case's share is less
// than leastShare, which holds the dozen short rounds of a clear difference, all
// get a glance first, and then the largest changes are served first.
const (
	leastShare   = 4 * time.Second
	glanceRounds = 2
)

// pass offers each waiting case an equal share of the time that is left, so
// that what the easy cases leave goes to the hard ones. It reports whether any
// case was measured.
func (s *schedule) pass(ctx context.Context) bool {
	measured := false
	queue := slices.Clone(s.waiting)
	slices.SortStableFunc(queue, func(a, b int) int { return cmp.Compare(s.races[b].promise(), s.races[a].promise()) })
	scarce := s.opts.Total < leastShare*time.Duration(len(s.races))
	for n, i := range queue {
		r := s.races[i]
		left := s.opts.Total - s.spent()
		if ctx.Err() != nil || left <= r.lastRound {
			continue
		}
		share := left / time.Duration(len(queue)-n)
		glance := scarce && !r.begun()
		limit := min(s.opts.Budget, r.spent+min(max(share, leastShare, r.lastRound+1), left))
		for ctx.Err() == nil && r.fits(limit) && (!glance || r.layouts < glanceRounds) {
			s.opts.Progress(s.progress(r))
			r.measureLayout(ctx, limit)
			measured = true
		}
		if r.fits(s.opts.Budget) {
			r.leave()
			s.opts.Report(i, r.comparisons("interrupted"), false)
			continue
		}
		r.conclude(ctx)
		s.waiting = slices.DeleteFunc(s.waiting, func(w int) bool { return w == i })
		s.opts.Report(i, r.comparisons(fmt.Sprintf("undecided after %v; raise --budget or widen --margin", s.opts.Budget)), true)
	}
	return measured
}

func (s *schedule) spent() (total time.Duration) {
	for _, r := range s.races {
		total += r.spent
	}
	return total
}

func (s *schedule) progress(r *race) Progress {
	v := r.open()[1]
	pair := &r.pairs[v-1]
	p := Progress{
		Case: r.Case, Done: len(s.races) - len(s.waiting), Cases: len(s.races),
		Variant: r.Variants[v], Rounds: pair.rounds(),
	}
	if p.Rounds > 0 {
		p.Interval = pair.cost(r.Primary).Interval()
	}

	// The cases to come are taken to be like those that have had their turn.
	var measuring, aside time.Duration
	begun := 0
	for _, other := range s.races {
		if other != r && other.begun() {
			measuring, aside, begun = measuring+other.spent, aside+other.aside, begun+1
		}
	}
	if measuring > 0 {
		typical := measuring / time.Duration(begun)
		left := min(typical*time.Duration(len(s.waiting))-min(r.spent, typical), s.opts.Total-s.spent())
		p.Left = time.Duration(float64(left) * float64(measuring+aside) / float64(measuring))
	}
	return p
}
