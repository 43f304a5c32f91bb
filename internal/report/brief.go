package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// maxHeadlines is as many sentences as are read at a glance.
const maxHeadlines = 5

// briefOf summarises the comparisons that belong to no study.
func briefOf(run *result.Run) []section {
	all := filter(run.Comparisons, func(c result.Comparison) bool { return c.Study == "" })
	measured := filter(all, func(c result.Comparison) bool { return concernOf(c) != invalid && timed(c) })
	few, nameOf := len(measured) <= maxHeadlines, pairNamer(all)
	several, said := len(group(all).cases()) > 1, map[string]bool{}
	list := func(concern concern, limit int, rank rank) section {
		found := only(all, concern)
		b := section{Rank: rank}
		for _, c := range first(found, limit) {
			text := labelled(nameOf(c), verdictInShort(c))
			if few {
				text = Sentence(c)
			}
			if few && several {
				text = labelled(namer(all)(c), text)
			}
			said[nameOf(c)] = true
			b.say(joinSome("; ", append([]string{text}, asides(c)...)...), cmp.Or(badIf(concern == regression), toneOf(c.Verdict)))
		}
		if len(found) > limit {
			b.say("… and "+Count(int64(len(found)-limit))+" more", faint)
		}
		if !few {
			b.Title = concern.title()
			if shared := sharedReach(found); shared != "" && concern == regression {
				b.say("These "+shared, faint)
			}
		}
		return b
	}
	// With few comparisons, each gets a sentence, even if it did not change.
	lesser := list(gain, 3, notable)
	if few {
		lesser = list(gain, maxHeadlines, notable)
		lesser.Remarks = slices.Concat(list(steady, maxHeadlines, notable).Remarks, list(undecided, maxHeadlines, notable).Remarks, lesser.Remarks)
	}
	sections := []section{list(regression, maxHeadlines, urgent), list(suspect, maxHeadlines, urgent), retrySection(run)}
	unsaid := filter(measured, func(c result.Comparison) bool { return allocates(c) != "" && !said[nameOf(c)] })
	allocations, lost := allocationsSection(unsaid, nameOf), section{Rank: notable, Remarks: missing(run)}
	if !few {
		allocations.Title, lost.Title = "Allocations", "Not compared"
	}
	return append(sections, lesser, allocations, lost)
}

// verdictInShort is Sentence for a list, in which the variants go without saying.
func verdictInShort(c result.Comparison) string {
	switch {
	case changed(c):
		return withAside(wordingOf(c.Primary).of(outcome(c)), bounds(c))
	case c.Verdict == result.Same || c.Change == nil:
		return outcome(c) + " in " + c.Level.Label(c.Primary)
	}
	return withAside("perhaps "+signedChange(*c.Change)+inMetric(c), cmp.Or(bounds(c), "too few rounds"))
}

// asides tells of the other metrics that surely changed, or that hold up the gate.
func asides(c result.Comparison) []string {
	list := []string{allocates(c)}
	for _, unit := range gateBlockers(c) {
		if m := c.Metrics[unit]; !slices.Contains(countUnits, unit) || !m.Verdict.Differs() {
			list = append(list, withAside(c.Level.Label(unit)+" "+optional(m.Change, signedChange), signedBounds(m.Interval)))
		}
	}
	return list
}

var countUnits = []string{result.AllocsPerOp, result.BytesPerOp}

// allocates tells of a sure change in counts: "allocates 10 objects, not 1".
func allocates(c result.Comparison) string {
	var parts []string
	for _, unit := range countUnits {
		if unit != c.Primary && c.Metrics[unit].Verdict.Differs() {
			baseline, variant := sides(c, unit)
			if unit == result.AllocsPerOp {
				variant += " objects"
			}
			if variant == "1 objects" {
				variant = "1 object"
			}
			parts = append(parts, variant+", not "+baseline)
		}
	}
	if parts == nil {
		return ""
	}
	return "allocates " + strings.Join(parts, ", and ")
}

// allocationsSection gives the figures of a few changes in counts, the rises first, and names the others.
func allocationsSection(list []result.Comparison, nameOf func(result.Comparison) string) section {
	const shown = 3
	rose := func(c result.Comparison) bool {
		return slices.ContainsFunc(countUnits, func(unit string) bool { return c.Metrics[unit].Verdict == result.Slower })
	}
	list = append(filter(list, rose), filter(list, func(c result.Comparison) bool { return !rose(c) })...)
	b := section{Rank: notable}
	for _, c := range first(list, shown) {
		b.say(nameOf(c)+" "+allocates(c)+".", badIf(rose(c)))
	}
	if len(list) > shown {
		b.say("Allocations also changed in "+shortList(each(list[shown:], nameOf))+".", plain)
	}
	return b
}

func retrySection(run *result.Run) section {
	if len(run.Retry) == 0 {
		return section{}
	}
	text, needs := "To measure just the undecided cases", 0.0
	for _, c := range run.Comparisons {
		needs += c.Needs
	}
	if needs > 0 {
		text += ", for which about " + Elapsed(math.Ceil(needs)) + " should do"
	}
	return section{Rank: urgent, Remarks: []remark{{Text: text + ":", Command: repeatCommand(result.Method{Args: run.Retry})}}}
}
