package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// why lists the other measurements that may explain the contenders' differences.
func (p part) why() section {
	s := section{Title: "Why"}
	switch all, with := p.Answer.Differences, p.Answer.WithAllocs; {
	case all < 2:
	case with == all:
		s.say(fmt.Sprintf("Time goes with allocations: in each of the %d differences in the benchmarks, the slower side makes more of them.", all), plain)
	default:
		s.say(fmt.Sprintf("Allocations alone do not decide it: the slower side makes more of them in %d of the %d differences in the benchmarks.", with, all), plain)
	}
	s.Facts = p.reasons(func(r result.Reason) bool { return !p.variant(r.Variant).Apart })
	return s
}

func (p part) reasons(keep func(result.Reason) bool) []fact {
	var s section
	for _, r := range filter(p.Answer.Reasons, keep) {
		in := func(name string) result.Comparison {
			return find(p.comparisons, func(c result.Comparison) bool {
				return c.Level == r.Level && c.Case == name && c.Baseline == r.Baseline && c.Variant == r.Variant
			})
		}
		c := in(r.Case)
		cause := find(p.Answer.Causes, func(cause result.Cause) bool {
			return cause.Level == r.Level && cause.Case == r.Case && cause.Baseline == r.Baseline && cause.Variant == r.Variant
		})
		if counts, profile := countsMoved(c), profileMoved(cause); changed(c) && counts+profile != "" {
			s.state(c.Variant, joinSome(" ", wordingOf(c.Primary).of(outcome(c)), "than", c.Baseline, "in", caseIn(c)+".", counts), plain)
			s.state("", joinSome(" ", profile, contrast(in(r.Contrast))), plain)
		}
	}
	return s.Facts
}

// countsMoved lists the other metrics that moved, and could account for a difference.
func countsMoved(c result.Comparison) string {
	const most = 3
	units := filter(otherUnits([]result.Comparison{c}), func(unit string) bool { return mayExplain(c, unit) })
	slices.Reverse(units) // Unusual metrics explain more, so they come first.
	said := each(first(units, most), func(unit string) string {
		w, m := wordingOf(unit), c.Metrics[unit]
		amount := w.direction(m.Variant > m.Baseline)
		if m.Change != nil && *m.Change > -0.995 { // A larger fall would read as 100%.
			amount = w.amount(*m.Change)
		}
		baseline, variant := sides(c, unit)
		return fmt.Sprintf("%s %s (%s against %s)", w.Verb, w.of(amount), variant, baseline)
	})
	if len(said) > 0 {
		return "It " + inWords(said) + "."
	}
	if _, counted := c.Metrics[result.AllocsPerOp]; counted && c.Primary != result.AllocsPerOp {
		return "No difference in allocations was shown."
	}
	return ""
}

// mayExplain reports whether the change in unit could account for that in the primary metric.
func mayExplain(c result.Comparison, unit string) bool {
	// A count that moves by less than this per op comes from set-up or the runtime.
	const trace = 0.5
	// CPU time only repeats the time, unless work has moved to other cores or to waiting.
	const parted = 1.25
	switch m, u := c.Metrics[unit], result.UnitOf(unit); {
	case u.Counted:
		return m.Verdict.Differs() && math.Abs(m.Variant-m.Baseline) > trace
	case !moved(m, c.Margin):
		return false
	case unit == result.CPUPerOp:
		gap := m.Against(c.Interval).Change
		return c.Primary == result.SecPerOp && gap != nil && math.Abs(math.Log1p(*gap)) > math.Log(parted)
	case c.Level == result.Bench: // a custom metric, from b.ReportMetric
		return unit != result.SecPerOp && !u.HigherIsBetter
	}
	return slices.Contains([]string{result.OtherPausePerOp, result.DBCPUPerOp}, unit)
}

func profileMoved(cause result.Cause) string {
	var said []string
	add := func(what, unit string, f *result.FunctionCost) {
		if f != nil {
			said = append(said, fmt.Sprintf("%s moved most in %s (%s against %s)", what, frameName(*f), Value(unit, f.Variant), Value(unit, f.Baseline)))
		}
	}
	add("allocations", result.AllocsPerOp, cause.Allocs)
	add("CPU time", result.CPUPerOp, cause.CPU)
	if said == nil {
		return ""
	}
	return "By the profiles, " + inWords(said) + "."
}

func contrast(c result.Comparison) string {
	allocs := c.Metrics[result.AllocsPerOp].Change
	if allocs == nil {
		return ""
	}
	return fmt.Sprintf("In %s, where allocations differ by only %s, time differs by %s.", caseIn(c), changePercent(*allocs), signedBounds(c.Interval))
}
