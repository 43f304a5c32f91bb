package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// answer is what is known of one metric.
type answer struct {
	verdict result.Verdict
	gate    result.Gate
}

func (r *race) rule(limit result.Limit) stats.Rule {
	return stats.Rule{Margin: limit.Margin, Comparisons: r.comparisonCount}
}

// limits lists the metrics that decide p, the primary one first.
func (r *race) limits(p *pair) []result.Limit {
	limits := []result.Limit{r.primary()}
	for _, limit := range r.Secondary {
		if r.opts.Gate && p.reports(limit.Unit) {
			limits = append(limits, limit)
		}
	}
	return limits
}

func (r *race) change(p *pair, unit string) stats.Change {
	// With long-lived processes, a threefold change is beyond any noise, so it is
	// judged at once, as if time were up.
	const huge = 3
	if r.final || !r.fresh && p.cost(unit).BeyondNoise() > math.Log(huge) {
		return p.cost(unit).Final()
	}
	return p.cost(unit)
}

// read gives what the rounds alone say: the primary metric's verdict, and the gate over all.
func (r *race) read(p *pair) (verdict result.Verdict, gate result.Gate) {
	gate = result.GatePassed
	for _, limit := range r.limits(p) {
		a := r.readMetric(p, limit)
		verdict, gate = cmp.Or(verdict, a.verdict), worse(gate, a.gate)
	}
	return verdict, gate
}

func (r *race) readMetric(p *pair, limit result.Limit) answer {
	if p.rounds() == 0 {
		return answer{result.Inconclusive, result.GateUndecided}
	}
	rule, change := r.rule(limit), r.change(p, limit.Unit)
	a := answer{rule.Verdict(change), rule.Gate(change)}
	if r.opts.Gate {
		a.verdict = rule.Sign(change) // a gate does not wait for the size
	}
	if a.verdict == result.Same && p.rounds() < r.minRounds(rule, change, math.Abs(change.Size())) {
		a.verdict = result.Inconclusive
	}
	if a.gate == result.GatePassed && p.rounds() < r.minRounds(rule, change, change.Size()) {
		a.gate = result.GateUndecided
	}
	return a
}

// minRounds is how many rounds it takes to rule out that some processes are slow.
func (r *race) minRounds(rule stats.Rule, change stats.Change, size float64) int {
	if !r.fresh || change.Exact() {
		return 0
	}
	return rule.Processes(size)
}

// judge gives one variant's comparison as it stands. It has an answer only if it
// is closed, and so has been checked.
func (r *race) judge(v int) result.Comparison {
	p := &r.pairs[v-1]
	c := result.Comparison{
		Study: r.Study, Level: r.Level, Package: r.Package, Folder: r.Folder, Case: r.Name,
		Baseline: r.Variants[0], Variant: r.Variants[v], Changed: r.Reach.Changed, Unproven: r.Reach.Unproven,
		Verdict: result.Inconclusive, Gate: result.GateUndecided, Margin: r.Margin, Primary: r.Primary,
		Metrics: p.metrics(r.Primary), Rounds: p.rounds(), Weights: p.weights(r.Primary),
	}
	switch {
	case p.fault != nil:
		c.Verdict, c.Reason = result.Invalid, redact.Known(p.fault.Error())
		if fault, ok := errors.AsType[*Fault](p.fault); ok {
			c.Samples = fault.Samples
		}
	case r.Reach.Unchanged:
		c.Verdict, c.Gate, c.Mode = result.Same, result.GatePassed, result.Unchanged
	case r.layouts == 0:
		c.Mode = result.NotRun
	}
	if c.Rounds == 0 {
		return c
	}
	primary := c.Metrics[r.Primary]
	primary.Interval = r.change(p, r.Primary).Interval()
	c.Interval, c.Metrics[r.Primary] = primary.Interval, primary
	c.Uncorrected, c.Plain = p.uncorrected(), metric(onePerLayout(p.plain), r.Primary, r.Primary)
	if r.fresh {
		c.Layouts = len(p.layouts)
	}

	notes := r.notes(v)
	c.Mode, c.ModeReason, c.Warnings, c.Latency, c.Understated = notes.Mode, notes.ModeReason, notes.Warnings, notes.Latency, notes.Understated
	if r.method.Reason != "" {
		c.ModeReason = r.method.Reason
	}
	for i, warning := range c.Warnings {
		c.Warnings[i] = redact.Known(warning)
	}
	r.judgeMetrics(&c, v, notes.Doubts)
	return c
}

// notes adds to the subject's notes a doubt about each side whose timers ran on a busy machine.
// Their work goes by the clock, so it takes a larger share of a process that is short of CPU time.
func (r *race) notes(v int) Notes {
	n := r.Subject.Notes(v, r.methodOf(v))
	reason := func(variant int, share float64) string {
		return fmt.Sprintf("%s does work on a timer and lost %.0f%% of its time to other programs, which makes each op look dearer; measure it on a quieter machine", r.Variants[variant], 100*share)
	}
	baseline, variant := r.pairs[v-1].starved()
	if baseline > mostStarved {
		n.Doubts = append(slices.Clip(n.Doubts), Doubt{Reason: reason(0, baseline), Higher: math.Inf(1)})
	}
	if variant > mostStarved {
		n.Doubts = append(slices.Clip(n.Doubts), Doubt{Reason: reason(v, variant), Lower: math.Inf(1)})
	}
	return n
}

// judgeMetrics sets the verdicts and gates of c and of its metrics.
func (r *race) judgeMetrics(c *result.Comparison, v int, doubts []Doubt) {
	p := &r.pairs[v-1]
	c.Gate = result.GatePassed
	for i, limit := range r.limits(p) {
		a := answer{result.Inconclusive, result.GateUndecided}
		if p.closed {
			a = r.readMetric(p, limit)
		}
		if p.closed && r.understated(v, limit) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("plain runs found a still greater loss in %s, so its size is understated; without --gate they would measure it", limit.Unit))
		}
		var sum Doubt
		for _, d := range doubts {
			sum.Lower, sum.Higher = sum.Lower+d.Lower, sum.Higher+d.Higher
			withdrawn := a.doubt(sum, r.rule(limit), r.change(p, limit.Unit))
			if i == 0 && withdrawn {
				c.Reason = d.Reason
			} else if i == 0 {
				c.Warnings = append(c.Warnings, d.Reason)
			}
		}
		if c.Gate = worse(c.Gate, a.gate); i == 0 {
			c.Verdict = a.verdict
		}
		if r.opts.Gate {
			m := c.Metrics[limit.Unit]
			m.Verdict, m.Gate = a.verdict, a.gate
			c.Metrics[limit.Unit] = m
		}
	}
	for unit, m := range c.Metrics {
		if isCount(unit) {
			m.Verdict = cmp.Or(r.countVerdict(p, unit), m.Verdict)
			c.Metrics[unit] = m
		}
	}
}

// doubt resets the verdict and the gate if d could overturn them. It reports
// whether it reset the verdict.
func (a *answer) doubt(d Doubt, rule stats.Rule, change stats.Change) (withdrawn bool) {
	least, most := change.Moved(-d.Lower), change.Moved(d.Higher)
	lower, higher := d.Lower > rule.Tolerance(change), d.Higher > rule.Tolerance(change)
	withdrawn = a.verdict == result.Same ||
		a.verdict == result.Slower && lower && rule.Sign(least) != result.Slower ||
		a.verdict == result.Faster && higher && rule.Sign(most) != result.Faster
	if withdrawn {
		a.verdict = result.Inconclusive
	}
	if a.gate == result.GatePassed && a.verdict != result.Faster || a.gate == result.GateFailed && lower && rule.Gate(least) != result.GateFailed {
		a.gate = result.GateUndecided
	}
	return withdrawn
}

// comparisons reports the case as it stands. stop names what ended it.
func (r *race) comparisons(stop string) []result.Comparison {
	all := make([]result.Comparison, len(r.pairs))
	for i := range r.pairs {
		p := &r.pairs[i]
		c := p.judged
		if c.Verdict == "" {
			c = r.judge(i + 1)
		}
		if !r.opts.Gate {
			c.Gate = ""
		}
		if c.Verdict == result.Inconclusive && c.Reason == "" {
			c.Reason = r.shortfall(p, c, stop)
		}
		if !p.closed || ranOut(c) {
			c.Needs = math.Ceil(r.needs(p).Seconds())
		}
		c.Seconds = r.spent.Seconds()
		all[i] = c
	}
	r.addSteps(all, stop)
	return all
}

// ranOut reports whether a closed comparison has an undecided gate because time
// ran out, rather than because of a doubt.
func ranOut(c result.Comparison) bool {
	return c.Gate == result.GateUndecided && c.Verdict.Decided()
}

// shortfall gives the reason why a comparison is inconclusive.
func (r *race) shortfall(p *pair, c result.Comparison, stop string) string {
	rule, change := r.rule(r.primary()), r.change(p, r.Primary)
	switch verdict, _ := r.read(p); {
	case c.Gate == result.GatePassed:
		return "no worse than the margin, which is all that the gate asks"
	case c.Gate == result.GateFailed:
		return "not measured further, since another metric failed the gate"
	case verdict.Decided():
		return fmt.Sprintf("%s in the rounds, but no plain run has confirmed it: %s", verdict, stop)
	case p.rounds() > 0 && rule.Verdict(change) == result.Same:
		return fmt.Sprintf("the same so far, but it takes %d rounds to rule out that some processes are slow: %s", r.minRounds(rule, change, math.Abs(change.Size())), stop)
	}
	return stop
}
