package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// course is one case over the revisions of a history.
type course struct {
	// name is empty if there is no other case.
	name        string
	comparisons []result.Comparison
}

func (c course) at(revision string) (result.Comparison, bool) {
	i := slices.IndexFunc(c.comparisons, func(c result.Comparison) bool { return c.Variant == revision })
	if i < 0 {
		return result.Comparison{}, false
	}
	return c.comparisons[i], true
}

func stepsOf(comparisons []result.Comparison) []result.Comparison {
	return each(filter(comparisons, func(c result.Comparison) bool { return c.Step != nil }), func(c result.Comparison) result.Comparison { return *c.Step })
}

func historyTitle(h *result.History) string {
	if len(h.Revisions) == 0 {
		return "History"
	}
	return "History from " + h.Revisions[0].Name + " to " + h.Revisions[len(h.Revisions)-1].Name
}

// historySections are one table, one chart, and the steps in words.
func historySections(run *result.Run, dir string) []section {
	h, nameOf, cases := run.History, namer(run.Comparisons), group(run.Comparisons).cases()
	courses := each(cases, func(list []result.Comparison) course { return course{nameOf(list[0]), list} })
	// What leaves a step undecided is a caveat too.
	rest := *run
	rest.Comparisons = slices.Concat(run.Comparisons, stepsOf(run.Comparisons))
	notes := caveatsSection(&rest)
	notes.Remarks = append(notes.Remarks, untimed(only(run.Comparisons, notRun))...)
	if len(courses) == 0 {
		return []section{notes, conclusion(run)}
	}
	head := run.Comparisons[0]
	table := section{Title: courses[0].name, Aside: metricAndMargin(head)}
	if len(courses) == 1 {
		courses[0].name = ""
	} else {
		table.Title = head.Level.Subject().Title
	}
	table.Table = historyTable(h, courses)
	if slices.ContainsFunc(rest.Comparisons, func(c result.Comparison) bool { return timed(c) && c.Verdict == result.Inconclusive }) {
		table.Notes = []string{"A bare interval is inconclusive: the rounds neither show a change nor rule one out."}
	}
	table.Notes = append(table.Notes, leftOut(h)...)
	profiles := part{comparisons: run.Comparisons, among: 1}.profiles(filter(run.Comparisons, timed), dir)
	return slices.Concat([]section{historyChart(h, courses), table}, profiles, []section{notes, stepsSection(h, courses)})
}

func leftOut(h *result.History) (notes []string) {
	if h.Unrelated > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s of %s, which change only documents, or Go packages that are not measured.", Count(int64(h.Unrelated)), plural(h.Commits, "commit")))
	}
	if h.Unsampled > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s of %s, between those that were sampled. A shorter range shows them.", Count(int64(h.Unsampled)), plural(h.Commits, "commit")))
	}
	return notes
}

func historyTable(h *result.History, courses []course) table {
	const subjectWidth = 40
	head := courses[0].comparisons[0]
	t := newTable("", measureOf(head.Level, head.Primary).title)
	t.Columns = append(t.Columns, column{Title: "against the first"}, column{Title: "step"}, column{Title: "commit", Optional: true})
	for _, course := range courses {
		if course.name != "" {
			t.heading(course.name)
		}
		shown := longestMeasured(course.comparisons)
		baseline, _ := sides(shown, shown.Primary)
		for _, revision := range h.Revisions {
			r := row{Cells: []cell{{Text: revision.Name}, {Text: unknown}, {"not measured", doubted}, {}, {Shorten(OneLine(revision.Subject), subjectWidth), faint}}}
			if c, found := course.at(revision.Name); revision.Name == shown.Baseline {
				r.Cells[1].Text, r.Cells[2] = baseline, cell{"baseline", faint}
			} else if found {
				r.Cells[1].Text, r.Cells[2] = valueBeside(shown, c, c.Primary), changeCell(c)
				if c.Mode == result.Unchanged {
					r.Cells[1].Text = baseline
				}
				if c.Step != nil {
					r.Cells[3] = changeCell(*c.Step)
					r.Note, _, _ = strings.Cut(memoryNote(*c.Step), ", ") // there is room for one count
				}
			}
			t.Rows = append(t.Rows, r)
		}
	}
	return t
}

func changeCell(c result.Comparison) cell {
	switch {
	case !timed(c):
		return cell{outcome(c), faint}
	case c.Verdict == result.Inconclusive:
		return cell{cmp.Or(bounds(c), "too few rounds"), faint}
	}
	return cell{withAside(outcome(c), bounds(c)), toneOf(c.Verdict)}
}

// stepsSection lists the established steps, and says how large the inconclusive ones may be.
func stepsSection(h *result.History, courses []course) section {
	const mostSteps = 8
	s := section{Rank: answer}
	var all []result.Comparison
	names := map[[2]string]string{}
	for _, course := range courses {
		head := course.comparisons[0]
		all = append(all, stepsOf(course.comparisons)...)
		names[[2]string{head.Package, head.Case}] = course.name
	}
	found := filter(all, func(c result.Comparison) bool { return changed(c) || allocates(c) != "" })
	if len(found) > mostSteps {
		found = byImportance(found)
	}
	for _, c := range first(found, mostSteps) {
		text, tone := joinSome("; ", Sentence(c), allocates(c)), toneOf(c.Verdict)
		if !changed(c) {
			text, tone = "Against "+c.Baseline+", "+c.Variant+" "+allocates(c), plain
		}
		s.say(labelled(names[[2]string{c.Package, c.Case}], joinSome("; ", text, commitsOf(h, c))), tone)
	}
	if len(found) > mostSteps {
		s.say("… and "+plural(len(found)-mostSteps, "more step")+" in the table", faint)
	}
	// Small changes may add up without any step.
	for _, course := range courses {
		if last := course.comparisons[len(course.comparisons)-1]; len(courses) <= fewCases && last.Verdict.Decided() && len(course.comparisons) > 1 {
			s.say(labelled(withAside("In all", course.name), Sentence(last)), toneOf(last.Verdict))
		}
	}
	s.say(stepsTally(all), strong)
	return s
}

// commitsOf tells what is known of the commits that a step of a range spans.
func commitsOf(h *result.History, step result.Comparison) string {
	place := func(name string) int {
		return slices.IndexFunc(h.Revisions, func(r result.Revision) bool { return r.Name == name })
	}
	from, to := place(step.Baseline), place(step.Variant)
	switch {
	case h.Commits == 0 || to < 0:
		return ""
	case to == from+1 && h.Revisions[to].Unsampled == 0:
		return "the commit is “" + h.Revisions[to].Subject + "”"
	}
	return "--bisect " + step.Baseline + ".." + step.Variant + " finds the commit"
}

func stepsTally(steps []result.Comparison) string {
	text := cmp.Or(countsOf(steps), "none could be measured")
	open := filter(steps, func(c result.Comparison) bool { return c.Verdict == result.Inconclusive })
	widest := 0.0
	for _, c := range open {
		if c.Low == nil || c.High == nil {
			return "Steps: " + text + "."
		}
		widest = max(widest, -*c.Low, *c.High)
	}
	if len(open) > 0 {
		text += " (within " + Percent(widest) + ")"
	}
	return "Steps: " + text + "."
}

// countsOf counts verdicts, the inconclusive ones last.
func countsOf(steps []result.Comparison) (text string) {
	for _, word := range []string{string(result.Slower), string(result.Faster), string(result.Same), result.Unchanged, result.NotRun, string(result.Inconclusive)} {
		if n := len(filter(steps, func(c result.Comparison) bool { return verdictWord(c) == word })); n > 0 {
			text = joinSome(", ", text, Count(int64(n))+" "+word)
		}
	}
	return text
}
