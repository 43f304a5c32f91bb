package report

import (
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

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
		remarks = append(remarks, remark{Text: whyUnfinished(run), Tone: doubted})
	}
	return remarks
}

func whyUnfinished(run *result.Run) string {
	saved := Elapsed(run.Method.Elapsed) + " into the run"
	switch {
	case run.Running:
		return "Still running: this was saved " + saved + ". Ask again for more; checks and gates are judged at the end."
	case run.Killed:
		return "Interrupted: twinlap was killed, or this is a copy of a run that was still going. It was last saved " + saved + "."
	}
	return "Interrupted: this is only what was measured until then. Run it again for the rest."
}

func sayOnce(mentions []mention) []remark {
	var remarks []remark
	for _, same := range groupBy(mentions, func(m mention) [2]string { return [2]string{m.label, m.text} }) {
		names := each(same, func(m mention) string { return m.name })
		label := withAside(same[0].label, shortList(names))
		line, rest, _ := strings.Cut(same[0].text, "\n")
		// These cases are in no table, so none may be left out here.
		if (same[0].label == skippedLabel || same[0].label == missingLabel) && shortList(names) != strings.Join(names, ", ") {
			label, rest = same[0].label, joinSome("\n", rest, strings.Join(names, "\n"))
		}
		remarks = append(remarks, remark{Text: label + ": " + strings.TrimSuffix(line, "\r"), Tone: same[0].tone, Output: rest})
	}
	return remarks
}
