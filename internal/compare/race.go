package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// firstLayouts is how many layouts get just one round, however slowly they link.
// A clear difference is decided in about this many rounds.
const firstLayouts = 10

// race is the state of one case.
type race struct {
	Case
	// index is its place among the cases, and comparisonCount how many share the error rate.
	index, comparisonCount int
	timetable              *timetable
	opts                   Options
	rng                    *rand.Rand

	// pairs[i] compares variant i+1 with the baseline.
	pairs         []pair
	series        []pair // set only in a step: the pairs of the whole series
	method        Method
	piloted, aged bool
	// layout is the current one, and layouts counts those that have been measured.
	layout, layouts int
	// fresh is set if each round starts new processes, and final once time is up.
	fresh, final bool
	// spent is measuring time, and overhead the time of links and of checks by plain runs.
	spent, overhead time.Duration
	// plainRuns counts the checks, and checking is the time that they took.
	plainRuns int
	checking  time.Duration
	// lastRound is the length of the latest round. A method's first round is left
	// out, since it may include a long warm-up.
	lastRound time.Duration
	// firstLayout is the wall time up to the end of the first round.
	firstLayout, lastLink, lastCheck time.Duration

	// The schedule sets these at the end of each turn. pending means that an answer
	// still needs its plain run.
	lastSuspicion  float64
	pending, ended bool
}

func newRace(c Case, index, comparisons int, t *timetable, rng *rand.Rand) *race {
	r := &race{
		Case: c, index: index, comparisonCount: comparisons, timetable: t, opts: t.opts, rng: rng,
		pairs: make([]pair, len(c.Variants)-1), method: c.Least,
	}
	for i := range r.pairs {
		r.pairs[i].closed = c.Reach.Unchanged
	}
	if c.Err != nil {
		r.invalidate(c.Err)
	}
	return r
}

// open lists the baseline and the variants that still need rounds.
func (r *race) open() []int {
	variants := []int{0}
	for i := range r.pairs {
		if !r.pairs[i].closed {
			variants = append(variants, i+1)
		}
	}
	return variants
}

func (r *race) begun() bool { return r.layouts > 0 }

// fits reports whether another round is wanted and would end within limit.
func (r *race) fits(limit time.Duration) bool {
	if rough := r.opts.RoughRounds; rough > 0 && r.pairs[0].rounds() >= rough {
		return false
	}
	// A change of method as the time ends must not leave the case with nothing measured.
	restarted := r.begun() && slices.ContainsFunc(r.open()[1:], func(v int) bool { return r.pairs[v-1].rounds() == 0 })
	return restarted || len(r.open()) > 1 && r.spent+r.lastRound < limit
}

// measureLayout links the next layout and measures it. Code layout is part of the
// noise, so each layout is one observation. If linking is slow, rounds are repeated
// until they have taken as long as the link. That is within a factor of two of the
// best split, whether the noise comes mostly from layouts or from rounds.
func (r *race) measureLayout(ctx context.Context, limit time.Duration) {
	link, err := r.link(ctx, r.layouts)
	r.lastLink = link
	until := r.spent
	if r.layouts >= firstLayouts {
		until += link
	}
	for err == nil && !r.piloted {
		err = r.pilot(ctx)
	}
	for more := err == nil; more; more = err == nil && r.spent < until && r.fits(limit) && r.timetable.affordsLayout(r) {
		err = r.round(ctx)
	}
	if r.layouts++; r.layouts == 1 {
		r.firstLayout = r.spent + r.overhead
	}
	r.fail(ctx, err)
	r.closeAnswered(ctx)
}

// link makes a layout the current one, and returns the time that it took.
func (r *race) link(ctx context.Context, layout int) (took time.Duration, err error) {
	start := r.opts.now()
	r.layout = layout
	r.fresh, err = r.Subject.Link(ctx, layout, r.open())
	took = r.opts.now().Sub(start)
	r.overhead += took
	return took, err
}

func (r *race) pilot(ctx context.Context) error {
	o, took, err := r.call(ctx, r.Subject.Pilot, r.open(), r.method)
	if o.Samples == nil {
		r.spent += took
	} else {
		r.overhead, r.checking, r.lastCheck = r.overhead+took, took, took
	}
	if err != nil {
		return r.separateIfBlocked(err)
	}
	r.piloted = true
	r.addPlain(r.open(), o.Samples)
	r.revise(r.evidence(o.Seen))
	r.offerOneCore(o.Serial)
	return nil
}

func (r *race) round(ctx context.Context) error {
	method, before, repeated := r.method, r.spent, false
	for _, group := range r.coreGroups() {
		repeated = repeated || r.pairs[group[1]-1].rounds() > 0
		if err := r.measureGroup(ctx, group); err != nil || r.method != method {
			return err
		}
	}
	if repeated {
		r.lastRound = r.spent - before
	}
	r.reviewOneCore()
	return nil
}

func (r *race) measureGroup(ctx context.Context, variants []int) error {
	measure := r.Subject.Round
	if r.method.Turns == PlainRuns {
		measure = r.plain
	}
	o, took, err := r.call(ctx, measure, variants, r.methodOf(variants[1]))
	if r.method.Aged && !r.method.Alone() && !r.aged {
		r.aged, r.overhead = true, r.overhead+took // the first aged round includes a long warm-up
	} else {
		r.spent += took
	}
	if err != nil {
		return r.separateIfBlocked(err)
	}
	for i, v := range variants[1:] {
		r.pairs[v-1].add(r.layouts, lap{o.Samples[0], o.Samples[i+1]})
	}
	r.revise(r.evidence(o.Seen))
	return nil
}

func (r *race) plain(ctx context.Context, round Round) (Outcome, error) {
	samples, err := r.Subject.Plain(ctx, round)
	return Outcome{Samples: samples}, err
}

// crowdedTries is how many times in a row a process must fail beside its rivals before
// they are taken to block each other. A failure that does not repeat is its own fault.
const crowdedTries = 3

// call runs measure. It tries again if twinlap was suspended meanwhile, or if a
// process failed beside its rivals.
func (r *race) call(ctx context.Context, measure func(context.Context, Round) (Outcome, error), variants []int, m Method) (o Outcome, took time.Duration, err error) {
	var crowded error
	for failures := 0; ; {
		start, suspended := r.opts.now(), r.opts.Suspended()
		spoiled := func() bool { return r.opts.Suspended() > suspended }
		o, err = measure(ctx, Round{Variants: variants, Layout: r.layout, Method: m, Budget: min(r.opts.Budget, r.opts.Total), Rand: r.rng, Spoiled: spoiled})
		if ctx.Err() != nil {
			return Outcome{}, took + r.opts.now().Sub(start), ctx.Err()
		}
		if spoiled() {
			continue
		}
		took += r.opts.now().Sub(start)
		fault, _ := errors.AsType[*Fault](err)
		switch {
		case err == nil && crowded != nil:
			return Outcome{}, took, crowded
		case err == nil:
			return o, took, r.checkCosts(variants, o.Samples)
		case fault == nil || !fault.Crowded:
			return Outcome{}, took, err
		}
		if failures++; failures == crowdedTries {
			return Outcome{}, took, ErrBlocked
		}
		crowded = err
	}
}

func (r *race) checkCosts(variants []int, samples []Sample) error {
	for i, s := range samples {
		maps.DeleteFunc(s.Costs, notFinite)
		v := variants[i]
		for _, limit := range r.Secondary {
			_, had := samples[0].Costs[limit.Unit]
			if _, has := s.Costs[limit.Unit]; r.opts.Gate && had && !has {
				return &Fault{Variant: v, Err: fmt.Errorf("%s reports no %s, as %s does", r.Variants[v], limit.Unit, r.Variants[0])}
			}
		}
		if _, ok := s.Costs[r.Primary]; !ok {
			return &Fault{Variant: v, Err: fmt.Errorf("%s reports no %s; the metric must be one of %s",
				r.Variants[v], r.Primary, strings.Join(slices.Sorted(maps.Keys(s.Costs)), ", "))}
		}
	}
	return nil
}

// separateIfBlocked handles ErrBlocked by moving to whole runs, and returns any other error.
func (r *race) separateIfBlocked(err error) error {
	if !errors.Is(err, ErrBlocked) || r.method.Alone() {
		return err
	}
	r.revise(evidence{exclusive: true})
	return nil
}

func (r *race) evidence(seen Observations) evidence {
	e := evidence{Observations: seen, tolerance: []float64{0}}
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		change := p.cost(r.Primary)
		if e.rounds = p.rounds(); e.rounds == 0 {
			change, _ = estimate(onePerLayout(p.plain), r.Primary)
		}
		e.tolerance, e.shift = append(e.tolerance, r.tolerance(change)), max(e.shift, p.shift())
		e.lost = append(e.lost, p.lost())
	}
	return e
}

// tolerance is the error that the method may add to a change.
func (r *race) tolerance(change stats.Change) float64 {
	if r.Primary == result.P99 {
		return 0.01 // work that takes 1% of the time can decide the p99
	}
	// No method could meet a margin of zero.
	return r.rule(result.Limit{Margin: cmp.Or(r.Margin, 0.01)}).Tolerance(change) / 2
}

// revise adopts the method that the evidence calls for. Open pairs then lose their
// rounds; closed ones keep theirs, since a plain run has confirmed them.
func (r *race) revise(e evidence) {
	m := choose(r.method, e)
	if m == r.method {
		return
	}
	r.method, r.lastRound = m, 0
	for i := range r.pairs {
		if p := &r.pairs[i]; !p.closed {
			p.restart()
			if m.Turns == PlainRuns {
				p.layouts, p.plain = onePerLayout(p.plain), nil
			}
		}
	}
}

// fail applies an error of the subject to the comparisons that it concerns.
func (r *race) fail(ctx context.Context, err error) {
	// An interrupt kills the children, which is no fault of theirs.
	if err != nil && ctx.Err() == nil {
		r.invalidate(err)
	}
}

func (r *race) invalidate(err error) {
	fault, _ := errors.AsType[*Fault](err)
	for i := range r.pairs {
		if fault == nil || fault.Variant == 0 || fault.Variant == i+1 {
			r.pairs[i] = pair{closed: true, fault: err}
		}
	}
}
