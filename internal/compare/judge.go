package compare

import (
	"errors"
	"fmt"
	"math"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

func (r *race) change(p *pair) stats.Change {
	if r.final {
		return p.cost(r.Primary).Final()
	}
	return p.cost(r.Primary)
}

// read gives what the rounds alone say.
func (r *race) read(p *pair) (result.Verdict, result.Gate) {
	if p.rounds() == 0 {
		return result.Inconclusive, result.GateUndecided
	}
	change := r.change(p)
	verdict, gate := r.rule.Verdict(change), r.rule.Gate(change)
	if verdict == result.Same && p.rounds() < r.processes(math.Abs(change.Size())) {
		verdict = result.Inconclusive
	}
	if gate == result.GatePassed && p.rounds() < r.processes(change.Size()) {
		gate = result.GateUndecided
	}
	return verdict, gate
}

// processes is how many rounds it takes to rule out slow processes.
func (r *race) processes(size float64) int {
	if !r.fresh {
		return 0
	}
	return r.rule.Processes(size)
}

// judge gives one variant's comparison as it stands. It has an answer only if it
// is closed, and so has been checked.
func (r *race) judge(v int) result.Comparison {
	p := &r.pairs[v-1]
	c := result.Comparison{
		Study: r.Study, Level: r.Level, Package: r.Package, Case: r.Name,
		Baseline: r.Variants[0], Variant: r.Variants[v],
		Verdict: result.Inconclusive, Gate: result.GateUndecided, Margin: r.Margin, Primary: r.Primary,
		Metrics: p.metrics(r.Primary), Rounds: p.rounds(), Weights: p.weights(r.Primary),
	}
	if p.fault != nil {
		c.Verdict, c.Reason = result.Invalid, redact.Known(p.fault.Error())
		if fault, ok := errors.AsType[*Fault](p.fault); ok {
			c.Samples = fault.Samples
		}
	}
	if c.Rounds == 0 {
		return c
	}
	change := r.change(p)
	primary := c.Metrics[r.Primary]
	primary.Interval = change.Interval()
	c.Interval, c.Metrics[r.Primary] = primary.Interval, primary
	c.Uncorrected, c.Plain = p.uncorrected(), metric(singly(p.plain), r.Primary, r.Primary)
	if r.fresh {
		c.Layouts = len(p.layouts)
	}
	if p.closed {
		c.Verdict, c.Gate = r.read(p)
	}

	notes := r.Subject.Notes(v, r.method)
	c.Mode, c.ModeReason, c.Warnings, c.Latency, c.Understated = notes.Mode, notes.ModeReason, notes.Warnings, notes.Latency, notes.Understated
	if r.method.Reason != "" {
		c.ModeReason = r.method.Reason
	}
	for i, warning := range c.Warnings {
		c.Warnings[i] = redact.Known(warning)
	}
	for _, d := range notes.Doubts {
		doubt(&c, d, r.rule.Tolerance(change))
	}
	return c
}

// doubt withdraws what d could overturn, and otherwise leaves it as a warning.
func doubt(c *result.Comparison, d Doubt, tolerance float64) {
	lower, higher := d.Lower > tolerance, d.Higher > tolerance
	withdrawn := c.Verdict == result.Same || c.Verdict == result.Slower && lower || c.Verdict == result.Faster && higher
	if withdrawn {
		c.Verdict, c.Reason = result.Inconclusive, d.Reason
	} else {
		c.Warnings = append(c.Warnings, d.Reason)
	}
	if c.Gate == result.GatePassed && c.Verdict != result.Faster || c.Gate == result.GateFailed && lower {
		c.Gate = result.GateUndecided
	}
}

// comparisons reports the case as it stands. stop names what ended it.
func (r *race) comparisons(stop string) []result.Comparison {
	all := make([]result.Comparison, len(r.pairs))
	for i := range r.pairs {
		p := &r.pairs[i]
		c := p.judged
		if !p.closed || p.fault != nil {
			c = r.judge(i + 1)
		}
		if c.Verdict == result.Inconclusive && c.Reason == "" {
			c.Reason = r.shortfall(p, c.Gate) + stop
		}
		if !r.opts.Gate {
			c.Gate = ""
		}
		c.Seconds = r.spent.Seconds()
		all[i] = c
	}
	return all
}

// shortfall says what an inconclusive comparison does show, if anything.
func (r *race) shortfall(p *pair, gate result.Gate) string {
	switch change := r.change(p); {
	case gate == result.GateFailed:
		return "surely worse by more than the margin, but the interval is too wide to give a size: "
	case p.rounds() > 0 && r.rule.Verdict(change) == result.Same:
		return fmt.Sprintf("the same so far, but it takes %d rounds to rule out that some processes are slow: ", r.processes(math.Abs(change.Size())))
	}
	return ""
}
