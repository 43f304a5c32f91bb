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

func owner(c result.Comparison) string { return cmp.Or(c.Study, c.Package) }

// namer names a case away from its table: with its study or package, where
// there are several.
func namer(all []result.Comparison) func(result.Comparison) string {
	owners, bases := groupBy(all, owner), map[string]int{}
	for _, list := range owners {
		bases[path.Base(list[0].Package)]++
	}
	return func(c result.Comparison) string {
		name := cmp.Or(caseIn(c), c.Variant)
		switch {
		case len(owners) < 2:
			return name
		case c.Study != "":
			return c.Study + " " + name
		case bases[path.Base(c.Package)] > 1:
			return cmp.Or(strings.Trim(c.Folder, "./"), c.Package) + "." + name
		}
		return path.Base(c.Package) + "." + name
	}
}

// pairNamer is namer with the variant too, where there are several.
func pairNamer(all []result.Comparison) func(result.Comparison) string {
	nameOf := namer(all)
	if len(groupBy(all, func(c result.Comparison) string { return c.Variant })) < 2 {
		return nameOf
	}
	return func(c result.Comparison) string { return ofCase(nameOf(c), unlessSaid(c.Variant, nameOf(c))) }
}

func namesOf(list []result.Comparison, nameOf func(result.Comparison) string) []string {
	names := make([]string, len(list))
	for i, c := range list {
		names[i] = nameOf(c)
	}
	return names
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

// tally counts the verdicts: "200 comparisons: 3 slower, 197 same".
func tally(run *result.Run) string {
	if len(run.Timings) > 0 {
		return timingsTally(run.Timings)
	}
	sorted := append(byImportance(filter(run.Comparisons, timed)), append(only(run.Comparisons, notRun), only(run.Comparisons, unchanged)...)...)
	var parts []string
	for _, same := range groupBy(sorted, verdictWord) {
		parts = append(parts, Count(int64(len(same)))+" "+verdictWord(same[0]))
	}
	if parts == nil {
		return "Nothing was measured"
	}
	return plural(len(sorted), "comparison") + ": " + strings.Join(parts, ", ")
}

// conclusion is the count of verdicts and what the gate made of them.
func conclusion(run *result.Run) []remark {
	var remarks []remark
	// A lone verdict has had its sentence, and so has a run in which all is unchanged.
	n := len(run.Comparisons)
	if said := n == 1 && run.Comparisons[0].Verdict != result.Invalid || n > 0 && len(only(run.Comparisons, unchanged)) == n; !said {
		remarks = append(remarks, remark{Text: tally(run) + ".", Tone: strong})
	}
	if gate := gateRemark(run); gate.Text != "" {
		remarks = append(remarks, gate)
	}
	return remarks
}

// mention is something to be said of one case.
type mention struct {
	label, name, text string
	tone              tone
}

// The labels of cases that are in no table.
const (
	skippedLabel = "Not run"
	missingLabel = "Missing"
)

// missing names the benchmarks that the baseline runs and a variant does not.
func missing(run *result.Run) []remark {
	var mentions []mention
	for _, s := range filter(run.Skipped, func(s result.Skipped) bool { return s.Missing }) {
		mentions = append(mentions, mention{missingLabel, s.Case, s.Reason, doubted})
	}
	return sayOnce(mentions)
}

// caveats gathers all that a reader must know before trusting a run. What
// holds for many cases is said once.
func caveats(run *result.Run) []remark {
	nameOf := namer(run.Comparisons)
	var mentions []mention
	for _, c := range run.Comparisons {
		if c.Verdict == result.Invalid {
			mentions = append(mentions, mention{"Invalid", nameOf(c), c.Reason, bad})
		}
	}
	for _, c := range run.Comparisons {
		name := nameOf(c)
		if c.Verdict == result.Inconclusive && c.Reason != "" && timed(c) {
			mentions = append(mentions, mention{"Inconclusive", name, c.Reason, doubted})
		}
		for _, warning := range c.Warnings {
			mentions = append(mentions, mention{"Warning", name, warning, doubted})
		}
	}
	for _, t := range run.Timings {
		if t.Failure != "" {
			mentions = append(mentions, mention{"Failed", t.Case, t.Failure, bad})
		}
		for _, warning := range t.Warnings {
			mentions = append(mentions, mention{"Warning", t.Case, warning, doubted})
		}
	}
	for _, s := range filter(run.Skipped, func(s result.Skipped) bool { return !s.Missing }) {
		mentions = append(mentions, mention{skippedLabel, s.Case, s.Reason, plain})
	}
	for _, warning := range run.Warnings {
		mentions = append(mentions, mention{"Warning", "", warning, doubted})
	}
	remarks := sayOnce(mentions)
	if run.Interrupted {
		remarks = append(remarks, remark{Text: "Interrupted: this is only what was measured until then. Run it again for the rest.", Tone: doubted})
	}
	return remarks
}

func sayOnce(mentions []mention) []remark {
	var remarks []remark
	for _, same := range groupBy(mentions, func(m mention) [2]string { return [2]string{m.label, m.text} }) {
		var names []string
		for _, m := range same {
			names = append(names, m.name)
		}
		label := ofCase(same[0].label, shortList(names))
		first, rest, _ := strings.Cut(same[0].text, "\n")
		// These cases are in no table, so none may be left out here.
		if (same[0].label == skippedLabel || same[0].label == missingLabel) && shortList(names) != strings.Join(names, ", ") {
			label, rest = same[0].label, joinSome("\n", rest, strings.Join(names, "\n"))
		}
		remarks = append(remarks, remark{Text: label + ": " + strings.TrimSuffix(first, "\r"), Tone: same[0].tone, Output: rest})
	}
	return remarks
}

// shortList names each thing once, and as many as leave room for what is said of them.
func shortList(names []string) string { return listWithin(names, 120) }

func listWithin(names []string, room int) string {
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
