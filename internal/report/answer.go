package report

import (
	"fmt"
	"slices"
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
	valid := filter(p.comparisons, func(c result.Comparison) bool { return c.Verdict != result.Invalid })
	var remarks []remark
	for _, list := range groupBy(valid, func(c result.Comparison) [3]string { return [3]string{c.Baseline, c.Variant, c.Primary} }) {
		remarks = append(remarks, standing(list))
	}
	return remarks
}

func standing(list []result.Comparison) remark {
	c := list[0]
	if len(list) == 1 {
		return remark{Text: Sentence(c) + " in " + placeOf(c.Level, c.Case) + ".", Tone: toneOf(c.Verdict)}
	}
	verdicts := groupBy(byImportance(list), func(c result.Comparison) result.Verdict { return c.Verdict })
	slices.SortStableFunc(verdicts, func(a, b []result.Comparison) int { return len(b) - len(a) })
	w, most := wordingOf(c.Primary), verdicts[0]

	var text string
	switch most[0].Verdict {
	case result.Same:
		text = fmt.Sprintf("%s is the same as %s%s, to within %s,", c.Variant, c.Baseline, inMetric(c), roundPercent(widestMargin(most)))
	case result.Inconclusive:
		text = fmt.Sprintf("%s against %s is inconclusive%s", c.Variant, c.Baseline, inMetric(c))
	default:
		text = fmt.Sprintf("%s %s %s%s than %s%s", c.Variant, w.verb, span(most), w.noun, c.Baseline, w.scope)
	}
	switch {
	case len(verdicts) > 1:
		text += fmt.Sprintf(" in %d of %d cases", len(most), len(list))
	case len(list) == 2:
		text += " in both cases"
	default:
		text += fmt.Sprintf(" in all %d cases", len(list))
	}
	separator := "; "
	for _, rest := range verdicts[1:] {
		said := string(rest[0].Verdict)
		if changed(rest[0]) {
			said = span(rest)
		}
		text, separator = fmt.Sprintf("%s%s%s in %d", text, separator, said, len(rest)), ", "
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
	largest, smallest := outcome(list[0]), outcome(list[len(list)-1])
	if size, _, ok := strings.Cut(smallest, " "); ok && smallest != largest && list[0].Change != nil {
		return size + " to " + largest
	}
	return largest
}

// placeOf tells a case under load from the benchmark of the same name.
func placeOf(level result.Level, name string) string {
	if level == result.HTTP {
		return strings.TrimSpace(name + " under load")
	}
	return name
}

// findings is the long answer, the weightiest part first.
func (p part) findings() []block {
	return nonEmpty(causesBlock(p.Answer.Causes), carryoverBlock(p.Answer.Carryovers), sweepsBlock(p.Answer.Sweeps), rankingsBlock(p.Answer.Rankings))
}

func rankingsBlock(rankings []result.Ranking) block {
	b := block{Title: "Ranking, best first"}
	for _, r := range rankings {
		var text strings.Builder
		for i, place := range r.Places {
			if i > 0 && place.Rank == r.Places[i-1].Rank {
				text.WriteString(" = ")
			} else if i > 0 {
				text.WriteString(", ")
			}
			text.WriteString(place.Variant)
		}
		b.state(placeOf(r.Level, r.Case), text.String(), plain)
	}
	return b
}

func sweepsBlock(sweeps []result.Sweep) block {
	b := block{Title: "Who wins where"}
	for _, s := range sweeps {
		var said []string
		for _, stretch := range s.Stretches {
			who := inWords(stretch.Winners)
			if len(stretch.Winners) > 1 {
				who += " tie"
			} else {
				who += " wins"
			}
			switch {
			case stretch.From == stretch.To:
				said = append(said, fmt.Sprintf("%s at %s=%s", who, s.Parameter, stretch.From))
			case len(s.Stretches) == 1:
				said = append(said, fmt.Sprintf("%s throughout, from %s=%s to %s", who, s.Parameter, stretch.From, stretch.To))
			default:
				said = append(said, fmt.Sprintf("%s from %s=%s to %s", who, s.Parameter, stretch.From, stretch.To))
			}
		}
		b.state(placeOf(s.Level, s.Case), strings.Join(said, "; "), plain)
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
	amount := wordingOf(result.SecPerOp).amount
	for _, list := range groupBy(carryovers, func(c result.Carryover) [2]string { return [2]string{c.Case, c.Baseline} }) {
		b.Table.Rows = append(b.Table.Rows, row{Heading: true, Cells: cells(list[0].Case + ", against " + list[0].Baseline)})
		for _, c := range list {
			loaded := optional(c.HTTP.Change, amount)
			switch c.Fate {
			case result.Vanishes:
				loaded = string(result.Same)
			case result.Unsettled:
				loaded = string(result.Inconclusive)
			default:
			}
			b.Table.add(c.Variant, optional(c.Bench.Change, amount), loaded, string(c.Fate))
		}
	}
	return b
}

func causesBlock(causes []result.Cause) block {
	b := block{Title: "Why, by the profile"}
	for _, c := range causes {
		var reasons []string
		if f := c.CPU; f != nil {
			reasons = append(reasons, fmt.Sprintf("time in %s goes from %s to %s", shortFunction(f.Function), Seconds(f.Baseline), Seconds(f.Variant)))
		}
		if f := c.Allocs; f != nil {
			reasons = append(reasons, fmt.Sprintf("allocations in %s go from %s to %s", shortFunction(f.Function), allocations(f.Baseline), allocations(f.Variant)))
		}
		if reasons != nil {
			b.state(c.Variant, fmt.Sprintf("%s than %s in %s: %s", c.Verdict, c.Baseline, placeOf(c.Level, c.Case), strings.Join(reasons, "; ")), plain)
		}
	}
	return b
}
