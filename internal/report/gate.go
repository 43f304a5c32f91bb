package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// limitsOf lists what the gate covered. Early runs gated the primary metrics alone.
func limitsOf(run *result.Run) []result.Limit {
	limits := slices.Clone(run.Gated)
	for _, c := range run.Comparisons {
		own := result.Limit{Unit: c.Primary, Margin: c.Margin}
		if !slices.Contains(limits, own) && !slices.ContainsFunc(run.Gated, func(l result.Limit) bool { return l.Unit == c.Primary }) {
			limits = append(limits, own)
		}
	}
	return limits
}

// gateRemark says what --gate decided, and of which metrics; its text is empty without one.
func gateRemark(run *result.Run) remark {
	var level result.Level
	nameOf := namer(run.Comparisons)
	if len(run.Comparisons) > 0 {
		level = run.Comparisons[0].Level
	}
	behind := byConcern(filter(run.Comparisons, func(c result.Comparison) bool { return c.Gate == run.Gate }))
	var covered, failures []string
	for _, l := range limitsOf(run) {
		covered = append(covered, roundPercent(l.Margin)+" in "+level.Label(l.Unit))
		failed := filter(behind, func(c result.Comparison) bool {
			return c.Metrics[l.Unit].Gate == result.GateFailed ||
				c.Primary == l.Unit && len(gateBlockers(c)) == 0 && (run.Gated != nil || c.Margin == l.Margin)
		})
		if len(failed) > 0 {
			failures = append(failures, "by more than "+covered[len(covered)-1]+" ("+listWithin(each(failed, nameOf), gateRoom)+")")
		}
	}
	margins := cmp.Or(strings.Join(covered, " or "), "the margin")
	lost := filter(run.Skipped, func(s result.Skipped) bool { return s.Missing })

	switch run.Gate {
	case result.GatePassed:
		return remark{Text: "Gate passed: no compared case is worse by more than " + margins + ".", Tone: good}
	case result.GateFailed:
		text := "Gate failed: worse " + cmp.Or(strings.Join(failures, ", and "), "by more than "+margins) + "."
		if len(failures) > 0 && len(failures) < len(covered) {
			text += " It allows " + strings.Join(covered, ", ") + "."
		}
		return remark{Text: text, Tone: bad}
	case result.GateUndecided:
		text := "Gate undecided:"
		excused := len(lost) == 0 || slices.ContainsFunc(run.Method.Args, allowsMissing)
		if !excused {
			text += " " + plural(len(lost), "benchmark") + " of the base went missing; --allow-missing lets that pass."
			if len(behind) == 0 {
				return remark{Text: text + " No compared case is worse by more than " + margins + ".", Tone: doubted}
			}
			text += " Also,"
		}
		text += withAside(" a loss beyond "+margins+" was neither shown nor ruled out", listWithin(each(behind, nameOf), gateRoom)) + "."
		if run.Retry == nil && slices.ContainsFunc(behind, func(c result.Comparison) bool { return c.Verdict != result.Invalid }) {
			text += " Raise --budget and --total, or widen --margin."
		}
		return remark{Text: text, Tone: doubted}
	}
	return remark{}
}

// allowsMissing reports whether a saved argument turns on --allow-missing.
func allowsMissing(arg string) bool {
	flag, value, _ := strings.Cut(arg, "=")
	on, _ := strconv.ParseBool(cmp.Or(value, "true"))
	return flag == "--allow-missing" && on
}

// gateRoom is the width of a list of names in the gate's sentence, which may hold several.
const gateRoom = 60
