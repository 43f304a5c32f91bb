package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

func about(name, text string) string {
	if name == "" {
		return text
	}
	return name + ": " + text
}

// namer names a case away from its table: with its study or package, where
// there are several.
func namer(all []result.Comparison) func(result.Comparison) string {
	owner := func(c result.Comparison) string { return cmp.Or(c.Study, c.Package) }
	several := len(groupBy(all, owner)) > 1
	return func(c result.Comparison) string {
		name := cmp.Or(caseIn(c), c.Variant)
		switch {
		case !several:
			return name
		case c.Study != "":
			return c.Study + " " + name
		}
		return path.Base(c.Package) + "." + name
	}
}

// ofCase adds a case's name to a title.
func ofCase(title, name string) string {
	if name == "" {
		return title
	}
	return title + " (" + name + ")"
}

// byImportance puts regressions first, and the larger change before the smaller.
func byImportance(comparisons []result.Comparison) []result.Comparison {
	order := []result.Verdict{result.Slower, result.Faster, result.Invalid, result.Inconclusive, result.Same}
	size := func(c result.Comparison) float64 {
		if !changed(c) {
			return 0
		}
		if c.Change == nil {
			return math.Inf(1)
		}
		return math.Abs(math.Log1p(*c.Change))
	}
	sorted := slices.Clone(comparisons)
	slices.SortStableFunc(sorted, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)), cmp.Compare(size(b), size(a)))
	})
	return sorted
}

// maxHeadlines is as many sentences as are read at a glance.
const maxHeadlines = 5

// headlines says every outcome of a small run, and the largest changes of a
// large one.
func headlines(comparisons []result.Comparison) []remark {
	list := filter(comparisons, func(c result.Comparison) bool { return c.Verdict != result.Invalid })
	if len(list) > maxHeadlines {
		list = byImportance(filter(list, changed))
		// Regressions come first, but do not hide the largest gain.
		if i := slices.IndexFunc(list, func(c result.Comparison) bool { return c.Verdict == result.Faster }); i >= maxHeadlines {
			list[maxHeadlines-1] = list[i]
		}
		list = list[:min(len(list), maxHeadlines)]
	}
	var remarks []remark
	nameOf, several := namer(comparisons), len(group(comparisons).cases()) > 1
	for _, c := range list {
		text := Sentence(c)
		if several {
			text = about(nameOf(c), text)
		}
		remarks = append(remarks, remark{Text: text, Tone: toneOf(c.Verdict)})
	}
	return remarks
}

// tally counts the verdicts: "200 comparisons: 3 slower, 197 same".
func tally(comparisons []result.Comparison) string {
	var parts []string
	for _, same := range groupBy(byImportance(comparisons), func(c result.Comparison) result.Verdict { return c.Verdict }) {
		parts = append(parts, Count(int64(len(same)))+" "+string(same[0].Verdict))
	}
	if parts == nil {
		return "Nothing was measured"
	}
	return plural(len(comparisons), "comparison") + ": " + strings.Join(parts, ", ")
}

// conclusion is the count of verdicts and what the gate made of them.
func conclusion(run *result.Run) []remark {
	var remarks []remark
	if len(run.Comparisons) != 1 || run.Comparisons[0].Verdict == result.Invalid {
		remarks = append(remarks, remark{Text: tally(run.Comparisons) + ".", Tone: strong})
	}
	if gate := gateRemark(run); gate.Text != "" {
		remarks = append(remarks, gate)
	}
	return remarks
}

// gateRemark says what --gate decided; its text is empty without one.
func gateRemark(run *result.Run) remark {
	var names []string
	nameOf := namer(run.Comparisons)
	for _, c := range byImportance(run.Comparisons) {
		if c.Gate == run.Gate {
			names = append(names, nameOf(c))
		}
	}
	where := ""
	if names != nil {
		where = " in " + shortList(names)
	}
	switch run.Gate {
	case result.GatePassed:
		return remark{Text: "Gate passed: nothing is worse by more than the margin.", Tone: good}
	case result.GateFailed:
		return remark{Text: "Gate failed: worse by more than the margin" + where + ".", Tone: bad}
	case result.GateUndecided:
		return remark{Text: "Gate undecided: a loss beyond the margin was neither shown nor ruled out" + where + ". Raise --budget and --total, or widen --margin.", Tone: doubted}
	}
	return remark{}
}

// caveats gathers all that a reader must know before trusting a run. What
// holds for many cases is said once.
func caveats(run *result.Run) []remark {
	const notRun = "Not run"
	type mention struct {
		label, name, text string
		tone              tone
	}
	nameOf := namer(run.Comparisons)
	var mentions []mention
	for _, c := range run.Comparisons {
		if c.Verdict == result.Invalid {
			mentions = append(mentions, mention{"Invalid", nameOf(c), c.Reason, bad})
		}
	}
	for _, c := range run.Comparisons {
		name := nameOf(c)
		if c.Verdict == result.Inconclusive && c.Reason != "" {
			mentions = append(mentions, mention{"Inconclusive", name, c.Reason, doubted})
		}
		for _, warning := range c.Warnings {
			mentions = append(mentions, mention{"Warning", name, warning, doubted})
		}
	}
	for _, s := range run.Skipped {
		mentions = append(mentions, mention{notRun, s.Case, s.Reason, plain})
	}
	for _, warning := range run.Warnings {
		mentions = append(mentions, mention{"Warning", "", warning, doubted})
	}

	var remarks []remark
	for _, same := range groupBy(mentions, func(m mention) [2]string { return [2]string{m.label, m.text} }) {
		var names []string
		for _, m := range same {
			names = append(names, m.name)
		}
		label := ofCase(same[0].label, shortList(names))
		first, rest, _ := strings.Cut(same[0].text, "\n")
		// These cases are in no table, so none may be left out here.
		if same[0].label == notRun && shortList(names) != strings.Join(names, ", ") {
			label, rest = notRun, joinSome("\n", rest, strings.Join(names, "\n"))
		}
		remarks = append(remarks, remark{label + ": " + strings.TrimSuffix(first, "\r"), same[0].tone, rest})
	}
	if run.Interrupted {
		remarks = append(remarks, remark{Text: "Interrupted: this is only what was measured until then. Run it again for the rest.", Tone: doubted})
	}
	return remarks
}

// shortList names each thing once, and as many as leave room for what is said of them.
func shortList(names []string) string {
	const room = 120
	distinct := groupBy(names, func(name string) string { return name })
	list := ""
	for i, same := range distinct {
		if i > 0 && len(list)+len(same[0]) > room {
			return fmt.Sprintf("%s and %d more", list, len(distinct)-i)
		}
		list = joinSome(", ", list, same[0])
	}
	return list
}
