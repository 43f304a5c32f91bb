package study

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// answer draws the findings from one study's comparisons.
func answer(s Planned, comparisons []result.Comparison) result.Study {
	contenders := filter(comparisons, func(c result.Comparison) bool { return !s.variant(c.Variant).Apart })
	differences := filter(contenders, func(c result.Comparison) bool {
		_, counted := c.Metrics[result.AllocsPerOp]
		return counted && c.Level == result.Bench && c.Primary == result.SecPerOp && c.Verdict.Differs()
	})
	ranked := rankings(comparisons)
	answered := result.Study{Name: s.Name, Question: s.Question, Answer: result.Answer{
		Rankings:   ranked,
		Sweeps:     sweeps(ranked),
		Carryovers: carryovers(comparisons),
		Causes:     causes(comparisons),
		Contests: filter(rankings(contenders), func(r result.Ranking) bool {
			return slices.ContainsFunc(r.Places, func(p result.Place) bool { return p.Verdict.Decided() })
		}),
		Reasons:     s.reasons(comparisons),
		Differences: len(differences),
		WithAllocs:  len(filter(differences, followsAllocs)),
	}}
	for _, c := range comparisons {
		answered.Variants = appendNew(answered.Variants, []result.Variant{s.variant(c.Baseline), s.variant(c.Variant)})
	}
	for _, claim := range s.Claims {
		answered.Answer.Claims = append(answered.Answer.Claims, s.judge(claim, comparisons))
	}
	return answered
}

// variant also describes one that the file does not list, such as a revision.
func (s Study) variant(name string) result.Variant {
	if at := slices.IndexFunc(s.Variants, func(v result.Variant) bool { return v.Name == name }); at >= 0 {
		return s.Variants[at]
	}
	return result.Variant{Name: name}
}

func rankings(comparisons []result.Comparison) (found []result.Ranking) {
	for _, group := range groupBy(comparisons, func(c result.Comparison) [5]string {
		return [5]string{string(c.Level), c.Package, c.Case, c.Baseline, c.Primary}
	}) {
		if r := rank(group); len(r.Places) > 1 {
			found = append(found, r)
		}
	}
	return found
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// groupBy gathers the items that share a key, in the order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := make(map[K]int)
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// valueOr reads a number that may be unknown.
func valueOr(x *float64, unknown float64) float64 {
	if x == nil {
		return unknown
	}
	return *x
}

// rank orders the variants of one case. Those of one tier share a rank.
func rank(comparisons []result.Comparison) result.Ranking {
	first := comparisons[0]
	places := []result.Place{{Variant: first.Baseline}}
	rounds := 0
	for _, c := range comparisons {
		if c.Verdict == result.Invalid || c.Rounds == 0 {
			continue
		}
		metric := c.Metrics[c.Primary]
		places = append(places, result.Place{Variant: c.Variant, Value: metric.Variant, Verdict: c.Verdict, Interval: c.Interval})
		if c.Rounds > rounds {
			places[0].Value, rounds = metric.Baseline, c.Rounds
		}
	}
	slices.SortStableFunc(places, func(a, b result.Place) int { return cmp.Compare(position(a), position(b)) })

	r := result.Ranking{Level: first.Level, Case: first.Case, Primary: first.Primary, Baseline: first.Baseline, Places: places}
	tiers := r.Tiers()
	r.Places = nil
	for _, tier := range tiers {
		rank := len(r.Places) + 1
		for _, p := range tier {
			p.Rank = rank
			r.Places = append(r.Places, p)
		}
	}
	return r
}

// position is the change from the baseline. A difference from or to zero has no
// ratio, and goes to the far end.
func position(p result.Place) float64 {
	switch p.Verdict {
	case result.Faster:
		return valueOr(p.Change, math.Inf(-1))
	case result.Slower:
		return valueOr(p.Change, math.Inf(1))
	default:
		return valueOr(p.Change, 0)
	}
}

// point is a ranking seen as one value of one parameter of its case.
type point struct {
	level                       result.Level
	family, parameter, baseline string
	primary, value              string
	winners                     []string
}

// sweeps follows the winners along every parameter that takes several values.
func sweeps(rankings []result.Ranking) (found []result.Sweep) {
	var points []point
	for _, r := range rankings {
		elements := strings.Split(r.Case, "/")
		for i, element := range elements {
			if parameter, value, ok := strings.Cut(element, "="); ok {
				family := strings.Join(slices.Concat(elements[:i], elements[i+1:]), "/")
				points = append(points, point{r.Level, family, parameter, r.Baseline, r.Primary, value, winners(r)})
			}
		}
	}
	for _, line := range groupBy(points, func(p point) [5]string {
		return [5]string{string(p.level), p.family, p.parameter, p.baseline, p.primary}
	}) {
		if len(line) > 1 {
			p := line[0]
			found = append(found, result.Sweep{Level: p.level, Case: p.family, Parameter: p.parameter, Primary: p.primary, Stretches: stretches(line)})
		}
	}
	return found
}

// winners is sorted by name, so that noise within a tie is no change of winner.
func winners(r result.Ranking) (names []string) {
	for _, p := range r.Places {
		if p.Rank == 1 {
			names = append(names, p.Variant)
		}
	}
	slices.Sort(names)
	return names
}

func stretches(line []point) (all []result.Stretch) {
	for _, p := range line {
		if len(all) == 0 || !slices.Equal(all[len(all)-1].Winners, p.winners) {
			all = append(all, result.Stretch{From: p.value, Winners: p.winners})
		}
		all[len(all)-1].To = p.value
	}
	return all
}

// carryovers follows each difference in a benchmark to the HTTP case of the same name.
func carryovers(comparisons []result.Comparison) (found []result.Carryover) {
	for _, bench := range comparisons {
		if bench.Level != result.Bench || !bench.Verdict.Differs() {
			continue
		}
		for _, served := range comparisons {
			if served.Level == result.HTTP && served.Verdict != result.Invalid &&
				served.Baseline == bench.Baseline && served.Variant == bench.Variant && sameCase(served.Case, bench.Case) {
				found = append(found, result.Carryover{
					Case: bench.Case, Baseline: bench.Baseline, Variant: bench.Variant,
					Fate: fate(bench, served), Bench: bench.Interval, HTTP: served.Interval,
					BenchPrimary: bench.Primary, HTTPPrimary: served.Primary,
				})
			}
		}
	}
	return found
}

// sameCase ignores the order of the parameters.
func sameCase(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.SplitSeq(a, "/")), slices.Sorted(strings.SplitSeq(b, "/")))
}

// fallsShort reports whether the interval from low to high lies wholly on the no-change
// side of c's interval, and so is surely a smaller effect than c found.
func fallsShort(c result.Comparison, low, high *float64) bool {
	if c.Verdict == result.Faster {
		return valueOr(low, math.Inf(-1)) > valueOr(c.High, math.Inf(1))
	}
	return valueOr(high, math.Inf(1)) < valueOr(c.Low, math.Inf(-1))
}

func fate(bench, served result.Comparison) result.Fate {
	smaller := fallsShort(bench, served.Low, served.High)
	cpu := served.Metrics[result.CPUPerOp].Change
	switch {
	case served.Verdict == result.Same && smaller:
		return result.Vanishes
	case !served.Verdict.Differs():
		// That includes "same" within a margin wide enough to hide the difference.
		return result.Unsettled
	case served.Verdict != bench.Verdict:
		return result.Reverses
	case smaller && served.Understated && !fallsShort(bench, cpu, cpu):
		// The generator may have hidden part of the difference, and CPU time does not rule that out.
		return result.Unsettled
	case smaller:
		return result.Shrinks
	}
	return result.Survives
}

// causes explains each variant from its largest profiled difference, where the
// profile's own noise matters least.
func causes(comparisons []result.Comparison) (found []result.Cause) {
	profiled := filter(comparisons, func(c result.Comparison) bool { return c.Explain != nil && c.Verdict.Differs() })
	for _, group := range groupBy(profiled, func(c result.Comparison) string { return c.Variant }) {
		c := largest(group)
		cause := result.Cause{
			Level: c.Level, Case: c.Case, Baseline: c.Baseline, Variant: c.Variant, Verdict: c.Verdict, Primary: c.Primary,
			CPU:    mainCause(c.Explain.CPU, c.Metrics[result.CPUPerOp], c.Verdict, 0),
			Allocs: mainCause(c.Explain.Allocs, c.Metrics[result.AllocsPerOp], c.Verdict, minAllocs),
		}
		if cause.CPU != nil || cause.Allocs != nil {
			found = append(found, cause)
		}
	}
	return found
}

const (
	// minShare is the least part of a measured difference that can be called its cause.
	minShare = 0.1
	// minAllocs is the least change in allocs/op that counts; less may be amortised set-up.
	minAllocs = 0.5
)

// mainCause finds the first function whose cost moved the way of the verdict, by
// a fair share of what the whole metric moved and by more than least.
func mainCause(costs []result.FunctionCost, whole result.Metric, verdict result.Verdict, least float64) *result.FunctionCost {
	direction := 1.0
	if verdict == result.Faster {
		direction = -1
	}
	total := direction * (whole.Variant - whole.Baseline)
	for _, f := range costs {
		if total > least && direction*(f.Variant-f.Baseline) > max(least, minShare*total) {
			return &f
		}
	}
	return nil
}
