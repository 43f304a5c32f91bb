package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// concern says how much of a reader's attention a comparison needs, the most first.
type concern int

const (
	regression concern = iota
	invalid
	suspect
	gain
	undecided
	steady
	notRun
	unchanged
)

func (c concern) title() string {
	return [...]string{"Regressions", "Invalid", "Suspects", "Gains", "Inconclusive", "The same", "Not run", "Unchanged"}[c]
}

func concernOf(c result.Comparison) concern {
	switch {
	case c.Verdict == result.Invalid:
		return invalid
	case c.Mode == result.Unchanged:
		return unchanged
	case c.Mode == result.NotRun:
		return notRun
	case c.Verdict == result.Slower || c.Gate == result.GateFailed:
		return regression
	case (c.Verdict == result.Inconclusive || c.Gate == result.GateUndecided) && worstChange(c) > 0:
		return suspect
	case c.Verdict == result.Faster:
		return gain
	case c.Verdict == result.Inconclusive || c.Gate == result.GateUndecided:
		return undecided
	}
	return steady
}

func timed(c result.Comparison) bool { return concernOf(c) < notRun }

// gateBlockers lists the metrics beside the primary one that keep c from passing the gate.
func gateBlockers(c result.Comparison) []string {
	return filter(otherUnits([]result.Comparison{c}), func(unit string) bool {
		return c.Gate != "" && c.Gate != result.GatePassed && c.Metrics[unit].Gate == c.Gate
	})
}

// worstChange is the worst change in the primary metric, or in one that holds up the gate.
func worstChange(c result.Comparison) float64 {
	of := func(change *float64, m result.Metric) float64 {
		if change != nil {
			return *change
		} else if m.Variant > m.Baseline {
			return math.Inf(1)
		}
		return 0
	}
	worst := of(c.Change, c.Metrics[c.Primary])
	for unit, m := range c.Metrics {
		if unit != c.Primary && m.Gate == c.Gate && (m.Gate == result.GateFailed || m.Gate == result.GateUndecided) {
			change := of(m.Change, m)
			if result.UnitOf(unit).HigherIsBetter {
				change = -change
			}
			worst = max(worst, change)
		}
	}
	return worst
}

// byConcern puts regressions first, and the larger change before the smaller.
func byConcern(comparisons []result.Comparison) []result.Comparison {
	sorted := slices.Clone(comparisons)
	slices.SortStableFunc(sorted, func(a, b result.Comparison) int {
		switch first, second := concernOf(a), concernOf(b); {
		case first != second:
			return cmp.Compare(first, second)
		case first == regression || first == suspect:
			return cmp.Compare(worstChange(b), worstChange(a))
		case first == gain:
			return cmp.Compare(worstChange(a), worstChange(b))
		}
		return 0
	})
	return sorted
}

func only(comparisons []result.Comparison, wanted concern) []result.Comparison {
	return byConcern(filter(comparisons, func(c result.Comparison) bool { return concernOf(c) == wanted }))
}

// shelf is comparisons that stand under one heading.
type shelf struct {
	title       string
	fold        fold
	comparisons []result.Comparison
}

// shelves sorts timed comparisons, though a study keeps its own order. A long list
// is grouped by concern, across packages, and what did not move is folded away.
func shelves(all []result.Comparison) []shelf {
	const groupFrom = 13
	if all[0].Study != "" {
		return []shelf{{comparisons: filter(all, timed)}}
	}
	sorted := byConcern(filter(all, timed))
	if len(sorted) < groupFrom {
		return []shelf{{comparisons: sorted}}
	}
	if nameOf := namer(all); len(groupBy(all, owner)) > 1 {
		for i, c := range sorted {
			sorted[i].Case, sorted[i].Package = nameOf(c), ""
		}
	}
	var list []shelf
	for _, alike := range groupBy(sorted, concernOf) {
		if concern := concernOf(alike[0]); concern != steady {
			list = append(list, shelf{title: concern.title(), comparisons: alike})
			continue
		}
		if noted := filter(alike, func(c result.Comparison) bool { return memoryNote(c) != "" }); len(noted) > 0 {
			list = append(list, shelf{title: "The same, but for allocations", comparisons: noted})
		}
		if quiet := filter(alike, func(c result.Comparison) bool { return memoryNote(c) == "" }); len(quiet) > 0 {
			list = append(list, shelf{Count(int64(len(quiet))) + " the same", folded, quiet})
		}
	}
	return list
}

// untimed has one remark for all that did not run, and one for all that are unchanged.
func untimed(all []result.Comparison) []remark {
	var remarks []remark
	for _, list := range groupBy(byConcern(filter(all, func(c result.Comparison) bool { return !timed(c) })), concernOf) {
		names := each(list, pairNamer(all))
		r, who, was, runs := remark{Names: names}, plural(len(list), "comparison"), "were", "they run"
		if len(list) == 1 {
			r.Names, who, was, runs = nil, names[0], "was", "it runs"
		} else if len(list) == len(all) {
			who = "All " + who
		}
		r.Text = who + " unchanged: " + runs + " no changed code, so " + was + " not timed."
		if concernOf(list[0]) == notRun {
			r.Text, r.Tone = who+" not run: "+cmp.Or(list[0].Reason, "the time ran out first"), doubted
		}
		remarks = append(remarks, r)
	}
	return remarks
}
