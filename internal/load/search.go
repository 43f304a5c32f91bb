package load

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	firstRate = 100
	// Rates grow or shrink by this factor until one has passed and one has failed.
	leap = 4
	// The search ends when those two are this close: a server's limit moves
	// by about as much from one step to the next.
	resolution = 1.03
	// A step that reaches less than this share of its rate has not shown that the server can take it.
	heldShare = 0.98
)

// bracket is the state of a search: the highest rate that passed and the
// lowest that failed, each zero until there is one.
type bracket struct {
	passed, failed float64
	floor, ceiling float64
}

// next returns zero when the search is over.
func (b bracket) next() float64 {
	switch {
	case b.failed == 0 && b.passed < b.ceiling:
		return min(b.passed*leap, b.ceiling)
	case b.passed == 0 && b.failed > b.floor:
		return max(b.failed/leap, b.floor)
	case b.passed > 0 && b.failed > b.passed*resolution:
		mean := math.Sqrt(b.passed * b.failed)
		unit := math.Pow(10, math.Floor(math.Log10(mean))-2) // three digits read well
		return math.Round(mean/unit) * unit
	}
	return 0
}

func (m Measurement) search(ctx context.Context, runner Runner) (*result.Load, error) {
	if slices.ContainsFunc(m.Checks, func(c Check) bool { return c.unit == "1/sec" }) {
		return nil, usage.Errorf("--find-max chooses the rate, so it cannot take a check on rate: use latency or failed")
	}
	given := m.Plan.Rate
	b := bracket{floor: 1 / m.Plan.Duration.Seconds(), ceiling: maxRate}
	rate := cmp.Or(given.From, firstRate)
	if given.From != given.To {
		b.floor, b.ceiling = max(b.floor, min(given.From, given.To)), max(given.From, given.To)
		rate = min(rate, b.ceiling)
	}

	var search result.Search
	var best *result.Load
	retried := false
	for rate = max(rate, b.floor); rate > 0; {
		m.Plan.Rate = Steady(rate)
		out, err := m.once(ctx, runner)
		if out == nil && best == nil {
			return nil, err
		}
		if search.Rate == nil && out != nil {
			best = out // until a step passes, the latest shows what went wrong
		}
		if best.Search = &search; err != nil || ctx.Err() != nil || out.Incomplete {
			return cutShort(ctx, best, out), err
		}
		step, held := judgeStep(rate, out)
		if search.Steps = append(search.Steps, step); m.Stepped != nil {
			m.Stepped(step)
		}
		switch {
		case step.Passed:
			b.passed, search.Rate, best = rate, new(rate), out
			best.Search = &search
		case (step.Requests.OK == 0 || out.OnlyRedirects) && b.passed == 0 && out.Errors[classTimeout] == 0:
			return best, nil // broken, not overloaded
		case held && !retried:
			// One hiccup can trip a check, and would cap all the rest of the search.
			retried = true
			continue
		default:
			b.failed = rate
		}
		rate, retried = b.next(), false
	}
	return best, nil
}

// judgeStep also reports whether the server kept up with the rate.
func judgeStep(rate float64, out *result.Load) (step result.Step, held bool) {
	counts, reached, _ := out.Paced()
	step = result.Step{Asked: rate, Rate: reached, Requests: counts, Latency: out.Latency, Limited: out.Generator.Limited}
	for _, c := range out.Checks {
		if !c.Passed {
			step.Tripped = append(step.Tripped, c.Expr)
		}
	}
	// Not out.Rate, which the wait for the last responses drags down.
	held = float64(counts.OK) >= heldShare*float64(counts.Sent+counts.Unsent) && keptPace(out)
	if !held {
		step.Tripped = append(step.Tripped, "rate not held")
	}
	if out.OnlyRedirects {
		step.Tripped = append(step.Tripped, "only redirects")
	}
	step.Passed = len(step.Tripped) == 0
	return step, held
}

// keptPace reports whether answers came at the rate asked for during any third
// of a step. A server that only queues the excess answers everything in the end,
// but never that fast. One that is merely slow or uneven to answer does.
func keptPace(out *result.Load) bool {
	window := out.Asked.Seconds / 3
	if window < TickLength.Seconds() {
		return true // too short to tell
	}
	asked := out.Asked.Rate * requestsEach(out)
	for first := range out.Timeline {
		ok, seconds := answered(out.Timeline, first, window)
		// One more, for the answer that fell just outside.
		if seconds >= window && ok+1 >= heldShare*asked*seconds {
			return true
		}
	}
	return false
}

// requestsEach is how many requests a journey took, or 1 without one.
func requestsEach(out *result.Load) float64 {
	counts, _, _ := out.Paced()
	return float64(max(out.Requests.Sent, 1)) / float64(max(counts.Sent, 1))
}

// answered counts the successes from moment first on, until they cover at least
// the given length or the timeline ends.
func answered(line []result.Moment, first int, length float64) (ok, seconds float64) {
	start := 0.0
	if first > 0 {
		start = line[first-1].At
	}
	for _, m := range line[first:] {
		if seconds >= length {
			break
		}
		ok, seconds = ok+m.Rate*(m.At-start-seconds), m.At-start
	}
	return ok, seconds
}

// cutShort marks the best step of a search that did not reach its end.
func cutShort(ctx context.Context, best, last *result.Load) *result.Load {
	reason := interrupted
	if ctx.Err() == nil {
		reason = "the search is incomplete"
	}
	if last != nil && last.Incomplete {
		best.Incomplete, best.Agents = true, last.Agents
	}
	for i := range best.Checks {
		best.Checks[i].Passed, best.Checks[i].Reason = false, reason
	}
	return best
}
