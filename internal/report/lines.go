package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/result"
)

// fewCauses is how many causes are put into words. The JSON has the rest.
const fewCauses = 2

func fileLine(file string, line int) string { return file + ":" + strconv.Itoa(line) }

// causeRemarks names the first causes. Of several causes on one line, only the first is kept.
func causeRemarks(c result.Comparison) (remarks []remark) {
	named := make(map[string]bool)
	for _, l := range c.Explain.Causes {
		if !named[fileLine(l.File, l.Line)] {
			remarks = append(remarks, remark{Text: causeSentence(c, l), Tone: strong})
			named[fileLine(l.File, l.Line)], named[fileLine(l.File, l.Edit)] = true, true
		}
	}
	return first(remarks, fewCauses)
}

func causeSentence(c result.Comparison, l result.LineCause) string {
	dearer, other := c.Variant, c.Baseline
	if l.Variant < l.Baseline {
		dearer, other = other, dearer
	}
	function := frameName(l.FunctionCost)
	what, whose := "this line of "+function+" costs more in "+dearer, ""
	switch l.Kind {
	case result.Escape:
		what = fmt.Sprintf("%s escapes to the heap in %s, but not in %s", l.Subject, dearer, other)
	case result.NotInlined:
		what, whose = fmt.Sprintf("%s is inlined in %s, but not in %s: %s", function, other, dearer, l.Reason), " with its caller"
	case result.BoundsCheck:
		what, whose = fmt.Sprintf("%s has a bounds check in %s that %s does without", function, dearer, other), " for the function"
	case result.DearerLine:
	}
	text := fmt.Sprintf("%s: %s (%s %s → %s%s).", fileLine(l.File, l.Line), what, c.Level.Label(l.Unit), Value(l.Unit, l.Baseline), Value(l.Unit, l.Variant), whose)
	if l.Edit > 0 {
		text += " The nearest edit is " + fileLine(l.File, l.Edit) + "."
	}
	return text
}

// listingSection shows a file's changed lines with their cost on each side.
func listingSection(c result.Comparison, listing result.Listing) section {
	sides := c.Baseline + " → " + c.Variant
	t := newTable("line", c.Level.Label(result.CPUPerOp), c.Level.Label(result.AllocsPerOp))
	t.Columns = append(t.Columns, column{Title: "source", Code: true})
	var last [2]int
	for i, l := range listing.Lines {
		if i > 0 && slices.ContainsFunc([]int{0, 1}, func(s int) bool { return last[s] > 0 && l.Number[s] > last[s]+1 }) {
			t.add([]string{"…", "", "", ""})
			last = [2]int{}
		}
		last = [2]int{max(last[0], l.Number[0]), max(last[1], l.Number[1])}
		number, source := fmt.Sprintf("%d → %d", l.Number[0], l.Number[1]), cell{"  " + l.Text, faint}
		switch {
		case l.Number[0] == 0:
			number, source = strconv.Itoa(l.Number[1]), cell{"+ " + l.Text, strong}
		case l.Number[1] == 0:
			number, source = strconv.Itoa(l.Number[0]), cell{"- " + l.Text, strong}
		case l.Number[0] == l.Number[1]:
			number = strconv.Itoa(l.Number[0])
		}
		t.add([]string{number, lineCosts(result.CPUPerOp, l.Number, l.CPU), lineCosts(result.AllocsPerOp, l.Number, l.Allocs)}, source)
	}
	return section{Title: listing.File, Aside: cell{sides, faint}, Room: onPage, Table: t}
}

func lineCosts(unit string, number [2]int, costs [2]float64) string {
	if costs == [2]float64{} {
		return ""
	}
	texts := [2]string{unknown, unknown}
	for s, n := range number {
		if n > 0 {
			texts[s] = Value(unit, costs[s])
		}
	}
	return texts[0] + " → " + texts[1]
}

func hotLinesSection(level result.Level, name, unit string, lines []result.HotLine) section {
	const widest = 40
	s := section{Title: labelled(name, level.Label(unit)+" by line"), Table: newTable("", level.Label(unit))}
	s.Table.Columns = append(s.Table.Columns, column{Code: true, Optional: true})
	for _, l := range first(lines, fewFunctions) {
		s.Table.add([]string{fileLine(l.File, l.Line), Value(unit, l.Cost), Shorten(OneLine(l.Text), widest)})
	}
	return s
}
