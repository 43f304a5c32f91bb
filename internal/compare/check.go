package compare

import (
	"context"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// closeAnswered closes the comparisons whose answer a plain run confirms, making
// plain runs as needed. If they disagree, the case goes on by another method.
func (r *race) closeAnswered(ctx context.Context) {
	for ctx.Err() == nil {
		wanted, dissent := r.checkSteps()
		doubted := []int{0}
		for _, v := range r.open()[1:] {
			// Also check a pair that is slow to decide: if the method is wrong for it,
			// its rounds may be too noisy ever to give an answer.
			if p := &r.pairs[v-1]; r.answered(v) || p.rounds() >= firstLayouts && !r.final && r.spent > r.opts.Budget/3 {
				found := r.check(v)
				if found == contradicted && p.oneCore {
					p.restart() // slices on all cores may yet agree
					continue
				}
				if found == unchecked {
					doubted = append(doubted, v)
				}
				wanted, dissent = wanted || found == unchecked, dissent || found == contradicted
			}
		}
		if dissent {
			r.revise(evidence{dissent: true})
			continue
		}
		if !wanted || !r.timetable.affordsCheck(r) {
			break
		}
		// Every variant needs one plain run, but only a doubted one needs more. The steps of
		// a series compare them all with each other.
		if r.Series != nil || slices.ContainsFunc(r.open()[1:], func(v int) bool { return len(r.pairs[v-1].plain) == 0 }) {
			doubted = r.open()
		}
		r.fail(ctx, r.runPlain(ctx, doubted))
	}
	for _, v := range r.open()[1:] {
		if p := &r.pairs[v-1]; r.answered(v) && r.check(v) == confirmed {
			p.closed = true
			p.judged = r.judge(v)
		}
	}
}

// lastLook judges a case by the looser rules that apply once its time is up.
func (r *race) lastLook(ctx context.Context) {
	r.final = ctx.Err() == nil
	r.closeAnswered(ctx)
}

// signsAreSure reports whether every open variant is surely faster or slower, so that only sizes are left to find.
func (r *race) signsAreSure() bool {
	return r.Series == nil && !slices.ContainsFunc(r.open()[1:], func(v int) bool {
		return !r.rule(r.primary()).Sign(r.pairs[v-1].cost(r.Primary)).Differs()
	})
}

// awaitsCheck reports whether lastLook would need a plain run to confirm an answer.
func (r *race) awaitsCheck() bool {
	defer func(final bool) { r.final = final }(r.final)
	r.final = true
	return slices.ContainsFunc(r.open()[1:], func(v int) bool { return r.answered(v) && r.check(v) == unchecked })
}

func (r *race) closeSubject() {
	if r.begun() {
		r.Subject.Close()
	}
}

// answered reports whether a variant has its verdict or, under a gate, has passed
// or failed. Once time is up, either will do.
func (r *race) answered(v int) bool {
	p := &r.pairs[v-1]
	verdict, gate := r.read(p)
	switch gated := r.opts.Gate && gate != result.GateUndecided; {
	case r.final:
		return verdict.Decided() || gated
	case !r.opts.Gate:
		return verdict.Decided() && r.seriesAnswered()
	case !gated || verdict.Decided():
		return gated
	}
	// The gate is decided but the verdict is not. Go on if the change is gross, or if
	// there is a doubt, which lets a gate pass only with a verdict of faster.
	return !p.cost(r.Primary).Gross() && len(r.notes(v).Doubts) == 0
}

// check compares each metric that the answer rests on with the plain runs. Counts
// need that too: code may begin to allocate only after a round would have ended.
func (r *race) check(v int) finding {
	if r.Vouched || r.opts.RoughRounds > 0 || r.method.Turns == PlainRuns {
		return confirmed
	}
	p, found := &r.pairs[v-1], confirmed
	for _, limit := range r.limits(p) {
		if a := r.readMetric(p, limit); p.rounds() < firstLayouts && !a.verdict.Decided() && a.gate == result.GateUndecided || r.understated(v, limit) {
			continue
		}
		switch r.allowForScatter(p, limit.Unit, p.check(limit)) {
		case contradicted:
			return contradicted
		case unchecked:
			found = unchecked
		case confirmed:
		}
	}
	if found == unchecked && len(p.plain) > 0 && r.checking > 2*max(r.opts.Budget, r.spent) {
		return contradicted // it takes too long to find out which is right
	}
	return found
}

// understated reports whether the rounds fail the gate without a doubt, and plain runs differ from
// them only in finding the loss greater. A gate does not wait for the size, so that needs no further run.
func (r *race) understated(v int, limit result.Limit) bool {
	p := &r.pairs[v-1]
	plain, measured := estimate(onePerLayout(p.plain), limit.Unit)
	return r.opts.Gate && measured && r.readMetric(p, limit).gate == result.GateFailed &&
		asCost(plain, limit.Unit).Size() > p.cost(limit.Unit).Size() && p.check(limit) != confirmed && len(r.notes(v).Doubts) == 0
}

func (p *pair) check(limit result.Limit) finding {
	change, noise := p.estimate(limit.Unit), plainNoise
	baseline, variant, _ := values(p.plain, limit.Unit)
	var gaps []float64
	for i := range baseline {
		gaps = append(gaps, change.Gap(baseline[i], variant[i]))
	}
	if change.Exact() && len(gaps) > 0 && math.Abs(baseline[0]-change.Baseline) <= countNoise*change.Baseline {
		noise = countNoise
	}
	if len(gaps) == 0 && len(p.plain) >= mostPlainRuns {
		return contradicted // plain runs do not report it
	}
	return weigh(gaps, max(noise, limit.Margin/2, math.Abs(change.Size())/4, change.Spread()))
}

func (r *race) runPlain(ctx context.Context, variants []int) error {
	// The layouts of the rounds are linked already.
	if _, err := r.link(ctx, r.plainRuns%max(1, r.layouts)); err != nil {
		return err
	}
	o, took, err := r.call(ctx, r.plain, variants, r.method)
	r.overhead, r.checking, r.plainRuns, r.lastCheck = r.overhead+took, r.checking+took, r.plainRuns+1, took
	if err == nil {
		r.addPlain(variants, o.Samples)
		// Changing the method discards the rounds, and there is no time left to redo them.
		if !r.final {
			r.revise(r.evidence(Observations{}))
		}
	}
	return err
}

func (r *race) addPlain(variants []int, samples []Sample) {
	for i := 1; i < len(samples); i++ {
		p := &r.pairs[variants[i]-1]
		p.plain = append(p.plain, lap{samples[0], samples[i]})
	}
}
