package compare

import (
	"context"
	"math"

	"github.com/twinlap/twinlap/internal/result"
)

// closeAnswered closes the comparisons that have their answer, once it has been
// held against a plain run. If that disagrees, the case goes on by another method.
func (r *race) closeAnswered(ctx context.Context) {
	for ctx.Err() == nil {
		wanted, dissent := false, false
		for _, v := range r.open()[1:] {
			// Rounds that miss what matters may be too noisy ever to give an answer.
			if p := &r.pairs[v-1]; r.answered(p) || p.rounds() >= firstLayouts && !r.final && r.spent > r.opts.Budget/3 {
				found := r.check(p)
				wanted, dissent = wanted || found == unchecked, dissent || found == contradicted
			}
		}
		if dissent {
			r.revise(evidence{dissent: true})
			continue
		}
		if !wanted {
			break
		}
		r.fail(ctx, r.runPlain(ctx))
	}
	for _, v := range r.open()[1:] {
		if p := &r.pairs[v-1]; r.answered(p) && r.check(p) == confirmed {
			p.closed = true
			p.judged = r.judge(v)
		}
	}
}

// conclude takes the last look at a case whose time is up.
func (r *race) conclude(ctx context.Context) {
	r.final = ctx.Err() == nil
	r.closeAnswered(ctx)
	r.leave()
}

func (r *race) leave() {
	if r.Subject != nil {
		r.Subject.Close()
	}
}

// answered reports whether p has its verdict and, under a gate, its side of the
// margin. At the end either is worth having.
func (r *race) answered(p *pair) bool {
	verdict, gate := r.read(p)
	gated := r.opts.Gate && gate != result.GateUndecided
	if r.final {
		return verdict.Decided() || gated
	}
	return verdict.Decided() && (gated || !r.opts.Gate)
}

func (r *race) check(p *pair) finding {
	if r.Vouched || r.method.Turns == PlainRuns {
		return confirmed
	}
	change, _ := estimate(p.layouts, r.Primary)
	var gaps []float64
	for _, l := range p.plain {
		gaps = append(gaps, change.Gap(l.baseline.Costs[r.Primary], l.variant.Costs[r.Primary]))
	}
	found := weigh(gaps, max(r.Margin/2, math.Abs(change.Size())/4, change.Spread()))
	if found == unchecked && len(gaps) > 0 && r.checking > 2*r.opts.Budget {
		return contradicted // it takes too long to find out which is right
	}
	return found
}

func (r *race) runPlain(ctx context.Context) error {
	// The layouts of the rounds are linked already.
	if _, err := r.link(ctx, r.plainRuns%max(1, r.layouts)); err != nil {
		return err
	}
	o, took, err := r.call(ctx, r.plain)
	r.aside, r.checking, r.plainRuns = r.aside+took, r.checking+took, r.plainRuns+1
	if err == nil {
		r.addPlain(o.Samples)
		// When time is up, only plain runs can still give an answer.
		if !r.final {
			r.revise(r.evidence(Observations{}))
		}
	}
	return err
}

func (r *race) addPlain(samples []Sample) {
	for i := 1; i < len(samples); i++ {
		p := &r.pairs[r.open()[i]-1]
		p.plain = append(p.plain, lap{samples[0], samples[i]})
	}
}
