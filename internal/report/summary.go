package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// labelled gives "name: text", or just text if name is empty.
func labelled(name, text string) string {
	if name == "" {
		return text
	}
	return name + ": " + text
}

func owner(c result.Comparison) string { return cmp.Or(c.Study, c.Package) }

// packageName is the last element of an import path that is no major version.
func packageName(path string) string { return strings.TrimSuffix(shortFunction(path+"."), ".") }

// namer names a case away from its table: with its study or package, where
// there are several.
func namer(all []result.Comparison) func(result.Comparison) string {
	owners, bases := groupBy(all, owner), map[string]int{}
	for _, list := range owners {
		bases[packageName(list[0].Package)]++
	}
	return func(c result.Comparison) string {
		name := cmp.Or(caseIn(c), c.Variant)
		switch {
		case len(owners) < 2:
			return name
		case c.Study != "":
			return c.Study + " " + name
		case bases[packageName(c.Package)] > 1:
			return cmp.Or(strings.Trim(c.Folder, "./"), c.Package) + "." + name
		}
		return packageName(c.Package) + "." + name
	}
}

// pairNamer is namer with the variant too, where there are several.
func pairNamer(all []result.Comparison) func(result.Comparison) string {
	nameOf := namer(all)
	if len(groupBy(all, func(c result.Comparison) string { return c.Variant })) < 2 {
		return nameOf
	}
	return func(c result.Comparison) string { return withAside(nameOf(c), unlessSaid(c.Variant, nameOf(c))) }
}

// withAside gives "text (aside)", or just text if aside is empty.
func withAside(text, aside string) string {
	if aside == "" {
		return text
	}
	return text + " (" + aside + ")"
}

// unlessSaid returns text, or "" if it equals said.
func unlessSaid(text, said string) string {
	if text == said {
		return ""
	}
	return text
}

// changeSize is the log ratio of an established change, without its sign, and 0 for any other.
func changeSize(c result.Comparison) float64 {
	if !changed(c) {
		return 0
	}
	if c.Change == nil { // a rise from zero
		return math.Inf(1)
	}
	return math.Abs(math.Log1p(*c.Change))
}

// byImportance sorts by verdict, slower first, and then by the size of the change.
// Unlike byConcern, it ignores the gate.
func byImportance(comparisons []result.Comparison) []result.Comparison {
	order := []result.Verdict{result.Slower, result.Faster, result.Invalid, result.Inconclusive, result.Same}
	sorted := slices.Clone(comparisons)
	slices.SortStableFunc(sorted, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)), cmp.Compare(changeSize(b), changeSize(a)))
	})
	return sorted
}

// tally counts the verdicts: "200 comparisons: 3 slower, 197 same".
func tally(run *result.Run) string {
	if len(run.Timings) > 0 {
		return timingsTally(run)
	}
	sorted := append(byImportance(filter(run.Comparisons, timed)), append(only(run.Comparisons, notRun), only(run.Comparisons, unchanged)...)...)
	parts := each(groupBy(sorted, verdictWord), func(same []result.Comparison) string { return Count(int64(len(same))) + " " + verdictWord(same[0]) })
	if len(parts) == 0 {
		return "Nothing was measured"
	}
	return plural(len(sorted), "comparison") + ": " + strings.Join(parts, ", ")
}

// conclusion is the count of verdicts and what the gate made of them.
func conclusion(run *result.Run) section {
	s := section{Rank: answer}
	// The count would only repeat the sentence on a single comparison, or on all being unchanged.
	n := len(run.Comparisons)
	if said := n == 1 && run.Comparisons[0].Verdict != result.Invalid || n > 0 && len(only(run.Comparisons, unchanged)) == n; !said {
		s.say(tally(run)+".", strong)
	}
	if gate := gateRemark(run); gate.Text != "" {
		s.say(gate.Text, gate.Tone)
	}
	return s
}

// shortList joins distinct names, and ends a long list with "and 3 more".
func shortList(names []string) string { return listWithin(names, 120) }

func listWithin(names []string, room int) string {
	names, list := distinct(names), ""
	for i, name := range names {
		if i > 0 && len(list)+len(name) > room {
			return fmt.Sprintf("%s and %d more", list, len(names)-i)
		}
		list = joinSome(", ", list, name)
	}
	return list
}
