package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// wording is how a change in one metric is said.
type wording struct {
	result.Wording
	// scope names the metric where the words do not.
	scope string
}

func wordingOf(unit string) wording {
	// The findings of an early saved run name no unit.
	u := result.UnitOf(cmp.Or(unit, result.SecPerOp))
	if u.HigherIsBetter {
		return wording{u.Wording, "in " + unit}
	}
	return wording{Wording: u.Wording}
}

// claim puts an amount into a sentence: "b uses 5% more CPU than a".
func (w wording) claim(variant, amount, baseline string) string {
	return joinSome(" ", variant, w.Verb, amount, w.Noun, "than", baseline, w.scope)
}

// of adds the metric to an amount: "5% more CPU".
func (w wording) of(amount string) string { return joinSome(" ", amount, w.Noun, w.scope) }

// "40% faster" may mean 40% less time or 40% more work a second. Up to this
// ratio the two are close; past it, a factor says which without doubt.
const speedFactorFrom = 1.25

// sizer picks percentages or factors, so that all of changes are written in one
// way. A fall to zero has no factor.
func (w wording) sizer(changes ...float64) func(float64) string {
	ratio := func(c float64) float64 { return math.Max(1+c, 1/(1+c)) }
	large := func(c float64) bool { return c >= 1 || w.Noun == "" && c < 0 && ratio(c) >= speedFactorFrom }
	if slices.Min(changes) > -1 && slices.ContainsFunc(changes, large) {
		return func(c float64) string { return factor(ratio(math.Max(c, -1))) }
	}
	return changePercent
}

func (w wording) direction(worse bool) string {
	if worse {
		return w.Worse
	}
	return w.Better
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

func toneOf(v result.Verdict) tone {
	return map[result.Verdict]tone{result.Faster: good, result.Slower: bad, result.Invalid: bad, result.Inconclusive: doubted}[v]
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
	if unit == result.SecPerOp || unit == "" {
		return ""
	}
	return " in " + measureOf(level, unit).title
}

// Sentence says the outcome of a comparison on one line, without its case:
// "pointers is 5.1% slower than values (3.6% to 6.6%)".
func Sentence(c result.Comparison) string {
	w, metric := wordingOf(c.Primary), inMetric(c)
	var text, aside string
	switch {
	case concernOf(c) == unchanged:
		text = c.Variant + " is unchanged from " + c.Baseline + ": it runs no changed code"
	case concernOf(c) == notRun:
		text = c.Variant + " against " + c.Baseline + " was not run"
	case changed(c):
		text = w.claim(c.Variant, outcome(c), c.Baseline)
		aside = bounds(c)
		if m := c.Metrics[c.Primary]; c.Change == nil {
			aside = Value(c.Primary, m.Variant) + " against " + Value(c.Primary, m.Baseline)
		}
	case c.Verdict == result.Same:
		text = fmt.Sprintf("%s is the same as %s%s, to within %s", c.Variant, c.Baseline, metric, roundPercent(c.Margin))
		aside = bounds(c)
	case c.Verdict == result.Inconclusive:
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
