package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// part is one study with its comparisons, or those that belong to none.
type part struct {
	result.Study
	comparisons []result.Comparison
	// among is how many parts share the report.
	among int
}

// partsOf keeps the comparisons of a study that was interrupted before its
// answer was written.
func partsOf(run *result.Run) []part {
	var parts []part
	lists := groupBy(run.Comparisons, func(c result.Comparison) string { return c.Study })
	for _, list := range lists {
		p := part{result.Study{Name: list[0].Study}, list, len(lists)}
		if i := slices.IndexFunc(run.Studies, func(s result.Study) bool { return s.Name == p.Name }); i >= 0 {
			p.Study = run.Studies[i]
		}
		parts = append(parts, p)
	}
	return parts
}

// standings is the short answer: how each variant fared over all its cases.
func (p part) standings() []remark {
	return each(groupBy(p.comparisons, func(c result.Comparison) [3]string { return [3]string{c.Baseline, c.Variant, c.Primary} }), standing)
}

func standing(list []result.Comparison) remark {
	c := list[0]
	if len(list) == 1 {
		return remark{Text: labelled(caseIn(c), Sentence(c)) + ".", Tone: toneOf(c.Verdict)}
	}
	verdicts := groupBy(byImportance(list), verdictWord)
	// Decided verdicts come first, even if the undecided ones have more cases.
	weight := func(same []result.Comparison) int {
		if same[0].Verdict.Decided() {
			return len(same)
		}
		return 0
	}
	slices.SortStableFunc(verdicts, func(a, b []result.Comparison) int { return weight(b) - weight(a) })
	w, most := wordingOf(c.Primary), verdicts[0]

	var text string
	switch most[0].Verdict {
	case result.Same:
		widest := slices.Max(each(most, func(c result.Comparison) float64 { return c.Margin }))
		text = fmt.Sprintf("%s is the same as %s%s, to within %s,", c.Variant, c.Baseline, inMetric(c), roundPercent(widest))
	case result.Invalid:
		text = fmt.Sprintf("%s could not be compared with %s", c.Variant, c.Baseline)
	case result.Inconclusive:
		text = fmt.Sprintf("%s against %s is %s%s", c.Variant, c.Baseline, verdictWord(most[0]), inMetric(c))
	default:
		text = w.claim(c.Variant, span(most), c.Baseline)
	}
	switch {
	case len(most) == 1:
		text += " in " + caseIn(most[0])
	case len(verdicts) > 1:
		text += fmt.Sprintf(" in %d of %d cases", len(most), len(list))
	case len(list) == 2:
		text += " in both cases"
	default:
		text += fmt.Sprintf(" in all %d cases", len(list))
	}
	for _, rest := range verdicts[1:] {
		said := verdictWord(rest[0])
		if changed(rest[0]) {
			said = span(rest)
		}
		where := strconv.Itoa(len(rest))
		if len(rest) == 1 {
			where = caseIn(rest[0])
		} else if len(most) == 1 {
			where += " cases"
		}
		text += "; " + said + " in " + where
	}
	return remark{Text: text + ".", Tone: toneOf(most[0].Verdict)}
}

// span says the range of changes that share a verdict, the largest first:
// "12% to 3.4x faster".
func span(list []result.Comparison) string {
	largest, smallest := list[0], list[len(list)-1]
	if largest.Change == nil || smallest.Change == nil {
		return outcome(largest)
	}
	w := wordingOf(largest.Primary)
	size := w.sizer(*largest.Change)
	return fromTo(size(*smallest.Change), size(*largest.Change)) + " " + w.direction(*largest.Change > 0)
}

// placeOf adds the level to the name of a case that is no benchmark: "Handle under load".
func placeOf(level result.Level, name string) string {
	return joinSome(" ", name, level.Subject().AfterCase)
}

// caseIn names a case, with its level only where a study may have it at both.
func caseIn(c result.Comparison) string {
	if c.Study == "" {
		return c.Case
	}
	return placeOf(c.Level, c.Case)
}

// findings is the long answer.
func (p part) findings() []section {
	all := []section{rankingsSection(p.Answer.Rankings), sweepsSection(p.Answer.Sweeps), carryoverSection(p.Answer.Carryovers)}
	if p.hasLesson() {
		return all // The causes are a part of the lesson.
	}
	return append(all, causesSection(p.Answer.Causes))
}

func rankingsSection(rankings []result.Ranking) section {
	b := section{Title: "Ranking, best first (= where no difference was shown)"}
	for _, r := range rankings {
		b.state(placeOf(r.Level, r.Case)+inUnit(r.Level, r.Primary), order(r), plain)
	}
	return b
}

// order writes a ranking: "a = b, c (= b)". The brackets name those further up
// that were not shown to be better, so that no comma claims too much.
func order(r result.Ranking) string {
	var tiers []string
	var above []result.Place
	for _, tier := range r.Tiers() {
		var names []string
		for _, p := range tier {
			if level := filter(above, func(q result.Place) bool { return !q.Ahead(p) }); len(level) > 0 {
				p.Variant += " (= " + inWords(each(level, func(q result.Place) string { return q.Variant })) + ")"
			}
			names = append(names, p.Variant)
		}
		tiers, above = append(tiers, strings.Join(names, " = ")), append(above, tier...)
	}
	return strings.Join(tiers, ", ")
}

func sweepsSection(sweeps []result.Sweep) section {
	b := section{Title: "Who wins where"}
	for _, s := range sweeps {
		for _, stretch := range s.Stretches {
			who := inWords(stretch.Winners)
			if len(stretch.Winners) > 1 {
				who = "no clear winner among " + who
			}
			b.state(placeOf(s.Level, s.Case)+inUnit(s.Level, s.Primary)+", "+s.Parameter+"="+fromTo(stretch.From, stretch.To), who, plain)
		}
	}
	return b
}

// inWords joins names: "a, b and c".
func inWords(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func carryoverSection(carryovers []result.Carryover) section {
	b := section{Title: "Does the difference survive under HTTP load?"}
	b.Table.Columns = []column{{}, {Title: "benchmark"}, {Title: "under load"}, {}}
	amount := func(i result.Interval, unit string) string {
		w := wordingOf(unit)
		return optional(i.Change, func(change float64) string { return w.of(w.amount(change)) })
	}
	for _, list := range groupBy(carryovers, func(c result.Carryover) [2]string { return [2]string{c.Case, c.Baseline} }) {
		b.Table.heading(list[0].Case + ", against " + list[0].Baseline)
		for _, c := range list {
			loaded := amount(c.HTTP, c.HTTPPrimary)
			switch c.Fate {
			case result.Vanishes:
				loaded = string(result.Same)
			case result.Unsettled:
				loaded = cmp.Or(signedBounds(c.HTTP), unknown)
			default:
			}
			b.Table.add([]string{c.Variant, amount(c.Bench, c.BenchPrimary), loaded, string(c.Fate)})
		}
	}
	return b
}

func causesSection(causes []result.Cause) section {
	b := section{Title: "Why: the functions that moved most"}
	b.Table.Columns = []column{{}, {}, {Title: "baseline", Numeric: true}, {Title: "variant", Numeric: true}}
	for _, c := range causes {
		w := wordingOf(c.Primary)
		b.Table.heading(w.claim(c.Variant, w.direction(c.Verdict == result.Slower), c.Baseline) + " in " + placeOf(c.Level, c.Case))
		add := func(unit string, f *result.FunctionCost) {
			if f != nil {
				b.Table.add([]string{shortFunction(f.Function), c.Level.Label(unit), Value(unit, f.Baseline), Value(unit, f.Variant)})
			}
		}
		add(result.CPUPerOp, c.CPU)
		add(result.AllocsPerOp, c.Allocs)
	}
	return b
}
