package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// wording is how a change in one metric is said.
type wording struct {
	// verb, worse or better, and noun make "uses 5% more CPU".
	verb, worse, better, noun string
	// scope names the metric where those words do not.
	scope string
	speed bool
}

// isRate reports whether more of a unit is better. The change of such a primary
// metric is that of its inverse.
func isRate(unit string) bool {
	return strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec")
}

func wordingOf(unit string) wording {
	switch {
	case unit == result.SecPerOp:
		return wording{verb: "is", worse: "slower", better: "faster", speed: true}
	case isRate(unit):
		return wording{verb: "is", worse: "slower", better: "faster", scope: " in " + unit, speed: true}
	case unit == result.CPUPerOp:
		return wording{verb: "uses", worse: "more", better: "less", noun: " CPU"}
	case unit == result.BytesPerOp:
		return wording{verb: "allocates", worse: "more", better: "fewer", noun: " bytes"}
	case unit == result.AllocsPerOp:
		return wording{verb: "makes", worse: "more", better: "fewer", noun: " allocations"}
	case unit == result.P50 || unit == result.P99:
		return wording{verb: "has", worse: "higher", better: "lower", noun: " " + strings.TrimSuffix(unit, "-sec") + " latency"}
	}
	return wording{verb: "has", worse: "higher", better: "lower", noun: " " + unit}
}

// "40% faster" may mean 40% less time or 40% more work a second. Up to this
// ratio the two are close; past it, a factor says which without doubt.
const speedFactorFrom = 1.25

// sizer picks percentages or factors, so that all of changes are written in one
// way. A fall to zero has no factor.
func (w wording) sizer(changes ...float64) func(float64) string {
	ratio := func(c float64) float64 { return math.Max(1+c, 1/(1+c)) }
	large := func(c float64) bool { return c >= 1 || w.speed && c < 0 && ratio(c) >= speedFactorFrom }
	if slices.Min(changes) > -1 && slices.ContainsFunc(changes, large) {
		return func(c float64) string { return factor(ratio(math.Max(c, -1))) }
	}
	return changePercent
}

func (w wording) direction(worse bool) string {
	if worse {
		return w.worse
	}
	return w.better
}

// amount says one change: "5.1% slower".
func (w wording) amount(change float64) string {
	return w.sizer(change)(change) + " " + w.direction(change > 0)
}

// outcome is a comparison's verdict in two words at most, for a table.
func outcome(c result.Comparison) string {
	w := wordingOf(c.Primary)
	switch {
	case !changed(c):
		return verdictWord(c)
	case c.Change == nil:
		return w.direction(c.Verdict == result.Slower)
	}
	return w.amount(*c.Change)
}

// verdictWord is the verdict, or why there was no timing.
func verdictWord(c result.Comparison) string {
	if !timed(c) {
		return c.Mode
	}
	return string(c.Verdict)
}

// exact stands for the interval of a count that has no noise.
const exact = "exact"

func changed(c result.Comparison) bool { return c.Verdict.Differs() }

// bounds is a comparison's interval, to be read after its outcome: without
// signs when that gave the direction. It is empty when there is none.
func bounds(c result.Comparison) string {
	switch {
	case c.Verdict == result.Invalid:
		return ""
	case c.Metrics[c.Primary].Exact:
		return exact
	case c.Verdict == result.Slower && c.High == nil && c.Low != nil && *c.Low > 0:
		return "at least " + wordingOf(c.Primary).sizer(*c.Low)(*c.Low)
	case c.Low == nil || c.High == nil:
		return ""
	}
	c.Interval = c.Possible()
	if !changed(c) || c.Change == nil || *c.Low**c.High < 0 {
		return signedBounds(c.Interval)
	}
	near, far := *c.Low, *c.High
	if *c.Change < 0 {
		near, far = far, near
	}
	size := wordingOf(c.Primary).sizer(*c.Change)
	from, to := size(near), size(far)
	// The ends of a very wide interval each take the form that suits them.
	if far >= signedFactorFrom {
		to = factor(1 + far)
	}
	if near > 0 && near < 0.1 {
		from = changePercent(near)
	}
	return fromTo(from, to)
}

func signedBounds(i result.Interval) string {
	if i.Low == nil || i.High == nil {
		return ""
	}
	if i = i.Possible(); *i.High >= signedFactorFrom {
		return fromTo(factor(1+*i.Low), factor(1+*i.High))
	}
	return fromTo(SignedPercent(*i.Low), SignedPercent(*i.High))
}

// fromTo writes an interval. One too narrow to show, as of a count, is its one value.
func fromTo(low, high string) string {
	if low == high {
		return low
	}
	return low + " to " + high
}

// From this change on, a signed percentage would soon run to four digits.
const signedFactorFrom = 9

func signedChange(change float64) string {
	if change >= signedFactorFrom {
		return factor(1 + change)
	}
	return SignedPercent(change)
}

// inMetric names the primary metric, unless it is time, which goes without saying.
func inMetric(c result.Comparison) string { return inUnit(c.Level, c.Primary) }

func inUnit(level result.Level, unit string) string {
	if unit == result.SecPerOp {
		return ""
	}
	return " in " + measureOf(level, unit).title
}

// Sentence says the outcome of a comparison on one line, without its case:
// "pointers is 5.1% slower than values (3.6% to 6.6%)".
func Sentence(c result.Comparison) string {
	w, metric := wordingOf(c.Primary), inMetric(c)
	switch concernOf(c) {
	case unchanged:
		return OneLine(c.Variant + " is unchanged from " + c.Baseline + ": it runs no changed code")
	case notRun:
		return OneLine(c.Variant + " against " + c.Baseline + " was not run")
	default:
	}
	var text, aside string
	switch c.Verdict {
	case result.Faster, result.Slower:
		text = fmt.Sprintf("%s %s %s%s than %s%s", c.Variant, w.verb, outcome(c), w.noun, c.Baseline, w.scope)
		aside = bounds(c)
		if m := c.Metrics[c.Primary]; c.Change == nil {
			aside = Value(c.Primary, m.Variant) + " against " + Value(c.Primary, m.Baseline)
		}
	case result.Same:
		text = fmt.Sprintf("%s is the same as %s%s, to within %s", c.Variant, c.Baseline, metric, roundPercent(c.Margin))
		aside = bounds(c)
	case result.Inconclusive:
		text = fmt.Sprintf("%s against %s is inconclusive%s after %s", c.Variant, c.Baseline, metric, plural(c.Rounds, "round"))
		if c.Rounds == 0 {
			text = fmt.Sprintf("%s against %s was not measured", c.Variant, c.Baseline)
		}
		if c.Interval = c.Possible(); c.Low != nil && c.High != nil {
			size := w.sizer(*c.Low, *c.High)
			aside = fmt.Sprintf("from %s %s to %s %s", size(*c.Low), w.direction(*c.Low > 0), size(*c.High), w.direction(*c.High > 0))
		}
	default:
		reason, _, _ := strings.Cut(c.Reason, "\n")
		text = fmt.Sprintf("%s could not be compared with %s: %s", c.Variant, c.Baseline, strings.TrimRight(reason, ":\r "))
	}
	if baseline, variant := sides(c, c.Primary); c.Metrics[c.Primary].Exact && c.Verdict != result.Invalid {
		aside = "exactly " + variant + " against " + baseline
	}
	if strings.Contains(aside, " ") { // A lone value would only repeat the sentence.
		text += " (" + aside + ")"
	}
	return OneLine(text)
}
