package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// firstLayouts is how many layouts get a single round however slowly they
// link: a clear difference needs about this many, and no more rounds.
const firstLayouts = 10

// race is the state of one case.
type race struct {
	Case
	rule stats.Rule
	opts Options
	rng  *rand.Rand

	// pairs[i] compares variant i+1 with the baseline.
	pairs   []pair
	layouts int
	built   bool
	// spent is measuring time, and aside that of links and of long rounds.
	spent, aside time.Duration
	// lastRound is the length of a round, once one without a pilot has run.
	lastRound time.Duration
	calls     int
}

func newRace(c Case, comparisons int, opts Options, rng *rand.Rand) *race {
	return &race{
		Case: c, opts: opts, rng: rng,
		rule:  stats.Rule{Margin: c.Margin, Comparisons: comparisons},
		pairs: make([]pair, len(c.Variants)-1),
	}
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

// promise is the largest change among the undecided variants that stands out
// from its noise. By size alone, the noisiest cases would come first.
func (r *race) promise() (largest float64) {
	for _, v := range r.open()[1:] {
		largest = max(largest, r.pairs[v-1].cost(r.Primary).BeyondNoise())
	}
	return largest
}

// fits reports whether another round is wanted and would end within limit.
func (r *race) fits(limit time.Duration) bool {
	return len(r.open()) > 1 && r.spent+r.lastRound < limit
}

// measureLayout links the next layout and measures it. Code layout is part of
// the noise, so the layouts are the observations. Where a link is dear, rounds
// are repeated on it until they have cost as much: the time is then within a
// factor of two of the best, whichever of the two noises is larger.
func (r *race) measureLayout(ctx context.Context, limit time.Duration) {
	link, err := r.link(ctx)
	if err != nil {
		r.fail(ctx, err)
		return
	}

	until := r.spent
	if r.layouts >= firstLayouts {
		until += link
	}
	for ok := true; ok; {
		if err := r.round(ctx, false); err != nil {
			r.fail(ctx, err)
			break
		}
		ok = r.spent < until && r.fits(limit)
	}
	r.layouts++
	r.checkVerdicts(ctx)
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		verdict, gate := r.answers(p)
		p.closed = verdict && (gate || !r.opts.Gate)
	}
}

// link makes the next layout ready, and returns the time that it took.
func (r *race) link(ctx context.Context) (took time.Duration, err error) {
	start := r.opts.now()
	r.built, err = r.Subject.Link(ctx, r.layouts, r.open())
	took = r.opts.now().Sub(start)
	r.aside += took
	return took, err
}

func (r *race) round(ctx context.Context, long bool) error {
	variants := r.open()
	start := r.opts.now()
	samples, err := r.Subject.Round(ctx, Round{Variants: variants, Layout: r.layouts, Long: long, Budget: r.opts.Budget, Rand: r.rng})
	took := r.opts.now().Sub(start)
	if long {
		r.aside += took
	} else {
		r.spent += took
		if r.calls++; r.calls > 1 {
			r.lastRound = took
		}
	}
	if err != nil {
		return err
	}
	for i, s := range samples {
		// A benchmark may report 0/0, which no report can hold.
		maps.DeleteFunc(s.Costs, func(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
		if _, ok := s.Costs[r.Primary]; !ok {
			return &Fault{Variant: variants[i], Err: fmt.Errorf("%s reports no %s; the metric must be one of %s",
				r.Variants[variants[i]], r.Primary, strings.Join(slices.Sorted(maps.Keys(s.Costs)), ", "))}
		}
	}
	for i, v := range variants[1:] {
		if p, l := &r.pairs[v-1], (lap{samples[0], samples[i+1]}); long {
			p.long = append(p.long, l)
		} else {
			p.add(r.layouts, l)
		}
	}
	return nil
}

// fail applies an error of the subject to the comparisons that it concerns.
func (r *race) fail(ctx context.Context, err error) {
	var fault *Fault
	switch {
	case ctx.Err() != nil:
		// An interrupt kills the children, which is no fault of theirs.
	case errors.Is(err, ErrRestart):
		for i, p := range r.pairs {
			if p.fault == nil {
				r.pairs[i] = pair{}
			}
		}
	case errors.As(err, &fault) && fault.Variant > 0:
		r.pairs[fault.Variant-1] = pair{closed: true, fault: err}
	default:
		for i := range r.pairs {
			r.pairs[i] = pair{closed: true, fault: err}
		}
	}
}

// answers reports whether p has its verdict and, under a gate, its side of the margin.
func (r *race) answers(p *pair) (verdict, gate bool) {
	if p.rounds() == 0 {
		return false, false
	}
	change := p.cost(r.Primary)
	return r.rule.Verdict(change).Decided(), r.opts.Gate && r.rule.Gate(change) != result.GateUndecided
}

// comparisons reports the case as it stands. stop names what ended it.
func (r *race) comparisons(stop string) []result.Comparison {
	all := make([]result.Comparison, len(r.pairs))
	for i := range r.pairs {
		p := &r.pairs[i]
		c := result.Comparison{
			Study: r.Study, Level: r.Level, Package: r.Package, Case: r.Name,
			Baseline: r.Variants[0], Variant: r.Variants[i+1],
			Verdict: result.Inconclusive, Margin: r.Margin, Primary: r.Primary,
			Metrics: p.metrics(r.Primary), Rounds: p.rounds(), Weights: p.weights(r.Primary), Seconds: r.spent.Seconds(),
		}
		gate := result.GateUndecided
		switch {
		case p.fault != nil:
			c.Verdict, c.Reason = result.Invalid, p.fault.Error()
		case p.rounds() > 0:
			change := p.cost(r.Primary)
			c.Verdict, c.Interval, gate = r.rule.Verdict(change), change.Interval(), r.rule.Gate(change)
			if r.built {
				c.Layouts = len(p.layouts)
			}
		}
		if c.Verdict == result.Inconclusive {
			c.Reason = stop
			if gate == result.GateFailed {
				c.Reason = "surely worse by more than the margin, but the interval is too wide to give a size: " + stop
			}
		}
		judged := c.Verdict
		r.Subject.Describe(i+1, &c)
		if r.opts.Gate {
			c.Gate = gate
			if c.Verdict != judged {
				c.Gate = result.GateUndecided
			}
		}
		all[i] = c
	}
	return all
}
