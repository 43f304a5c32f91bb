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
}

// partsOf keeps the comparisons of a study that was interrupted before its
// answer was written.
func partsOf(run *result.Run) []part {
	var parts []part
	for _, list := range groupBy(run.Comparisons, func(c result.Comparison) string { return c.Study }) {
		p := part{result.Study{Name: list[0].Study}, list}
		if i := slices.IndexFunc(run.Studies, func(s result.Study) bool { return s.Name == p.Name }); i >= 0 {
			p.Study = run.Studies[i]
		}
		parts = append(parts, p)
	}
	return parts
}

func (p part) title() string {
	if p.Question == "" {
		return p.Name
	}
	return p.Name + ": " + p.Question
}

// standings is the short answer: how each variant fared over all its cases.
func (p part) standings() []remark {
	var remarks []remark
	for _, list := range groupBy(p.comparisons, func(c result.Comparison) [3]string { return [3]string{c.Baseline, c.Variant, c.Primary} }) {
		remarks = append(remarks, standing(list))
	}
	return remarks
}

func standing(list []result.Comparison) remark {
	c := list[0]
	if len(list) == 1 {
		return remark{Text: about(caseIn(c), Sentence(c)) + ".", Tone: toneOf(c.Verdict)}
	}
	verdicts := groupBy(byImportance(list), verdictWord)
	// What is known comes before what is not, however few cases it holds for.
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
		text = fmt.Sprintf("%s is the same as %s%s, to within %s,", c.Variant, c.Baseline, inMetric(c), roundPercent(widestMargin(most)))
	case result.Invalid:
		text = fmt.Sprintf("%s could not be compared with %s", c.Variant, c.Baseline)
	case result.Inconclusive:
		text = fmt.Sprintf("%s against %s is %s%s", c.Variant, c.Baseline, verdictWord(most[0]), inMetric(c))
	default:
		text = fmt.Sprintf("%s %s %s%s than %s%s", c.Variant, w.verb, span(most), w.noun, c.Baseline, w.scope)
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

func widestMargin(list []result.Comparison) float64 {
	widest := 0.0
	for _, c := range list {
		widest = max(widest, c.Margin)
	}
	return widest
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

// placeOf tells a case under load from the benchmark of the same name.
func placeOf(level result.Level, name string) string {
	if level == result.HTTP {
		return strings.TrimSpace(name + " under load")
	}
	return name
}

// caseIn names a case, with its level only where a study may have it at both.
func caseIn(c result.Comparison) string {
	if c.Study == "" {
		return c.Case
	}
	return placeOf(c.Level, c.Case)
}

// findings is the long answer, the weightiest part first.
func (p part) findings() []block {
	return nonEmpty(causesBlock(p.Answer.Causes), carryoverBlock(p.Answer.Carryovers), sweepsBlock(p.Answer.Sweeps), rankingsBlock(p.Answer.Rankings))
}

// orTime is the unit of a finding, which an early saved run does not name.
func orTime(unit string) string { return cmp.Or(unit, result.SecPerOp) }

func rankingsBlock(rankings []result.Ranking) block {
	b := block{Title: "Ranking, best first (= where no difference was shown)"}
	for _, r := range rankings {
		b.state(placeOf(r.Level, r.Case)+inUnit(r.Level, orTime(r.Primary)), order(r), plain)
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
			var level []string
			for _, q := range filter(above, func(q result.Place) bool { return !q.Ahead(p) }) {
				level = append(level, q.Variant)
			}
			if level != nil {
				p.Variant += " (= " + inWords(level) + ")"
			}
			names = append(names, p.Variant)
		}
		tiers, above = append(tiers, strings.Join(names, " = ")), append(above, tier...)
	}
	return strings.Join(tiers, ", ")
}

func sweepsBlock(sweeps []result.Sweep) block {
	b := block{Title: "Who wins where"}
	for _, s := range sweeps {
		for _, stretch := range s.Stretches {
			who := inWords(stretch.Winners)
			if len(stretch.Winners) > 1 {
				who = "no clear winner among " + who
			}
			b.state(placeOf(s.Level, s.Case)+inUnit(s.Level, orTime(s.Primary))+", "+s.Parameter+"="+fromTo(stretch.From, stretch.To), who, plain)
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

func carryoverBlock(carryovers []result.Carryover) block {
	b := block{Title: "Does the difference survive under HTTP load?"}
	b.Table.Columns = []column{{}, {Title: "benchmark"}, {Title: "under load"}, {}}
	amount := func(i result.Interval, unit string) string {
		w := wordingOf(orTime(unit))
		return optional(i.Change, func(change float64) string { return w.amount(change) + w.noun + w.scope })
	}
	for _, list := range groupBy(carryovers, func(c result.Carryover) [2]string { return [2]string{c.Case, c.Baseline} }) {
		b.Table.Rows = append(b.Table.Rows, row{Heading: true, Cells: cells(list[0].Case + ", against " + list[0].Baseline)})
		for _, c := range list {
			loaded := amount(c.HTTP, c.HTTPPrimary)
			switch c.Fate {
			case result.Vanishes:
				loaded = string(result.Same)
			case result.Unsettled:
				loaded = cmp.Or(signedBounds(c.HTTP), unknown)
			default:
			}
			b.Table.add(c.Variant, amount(c.Bench, c.BenchPrimary), loaded, string(c.Fate))
		}
	}
	return b
}

func causesBlock(causes []result.Cause) block {
	b := block{Title: "Why: the functions that moved most"}
	b.Table.Columns = []column{{}, {}, {Title: "baseline", Numeric: true}, {Title: "variant", Numeric: true}}
	for _, c := range causes {
		w := wordingOf(orTime(c.Primary))
		title := fmt.Sprintf("%s %s %s%s than %s%s in %s",
			c.Variant, w.verb, w.direction(c.Verdict == result.Slower), w.noun, c.Baseline, w.scope, placeOf(c.Level, c.Case))
		b.Table.Rows = append(b.Table.Rows, row{Heading: true, Cells: cells(title)})
		add := func(unit string, f *result.FunctionCost) {
			if f != nil {
				b.Table.add(shortFunction(f.Function), perOp(c.Level, unit), Value(unit, f.Baseline), Value(unit, f.Variant))
			}
		}
		add(result.CPUPerOp, c.CPU)
		add(result.AllocsPerOp, c.Allocs)
	}
	return b
}
