package compare

import (
	"math"
	"time"
)

// What a case is taken to cost, for each variant, until one has been measured.
const (
	usualRound = 100 * time.Millisecond
	usualCheck = 1250 * time.Millisecond
)

// timetable keeps a run within its total, and estimates the time of the work to come.
type timetable struct {
	opts  Options
	start time.Time
	races []*race
}

func (t *timetable) elapsed() time.Duration { return t.opts.now().Sub(t.start) }
func (t *timetable) left() time.Duration    { return t.opts.Total - t.elapsed() }

// typical is the mean of cost over the cases for which it is known, or zero.
func (t *timetable) typical(cost func(*race) time.Duration) time.Duration {
	var sum, n time.Duration
	for _, r := range t.races {
		if c := cost(r); c > 0 {
			sum, n = sum+c, n+1
		}
	}
	return sum / max(1, n)
}

// checkTime guesses at the length of r's next plain run.
func (t *timetable) checkTime(r *race) time.Duration {
	switch {
	case r.Vouched || r.method.Turns == PlainRuns:
		return 0
	case r.lastCheck > 0:
		return r.lastCheck
	}
	guess := t.typical(func(r *race) time.Duration { return r.lastCheck })
	if guess == 0 {
		// A mere guess must not take up a short total.
		guess = min(usualCheck*time.Duration(len(r.Variants)), t.opts.Total/4)
	}
	return max(guess, r.lastRound)
}

// affordsLayout reports whether r can be measured once more, and all the answers
// that are pending still be checked.
func (t *timetable) affordsLayout(r *race) bool {
	cost := r.lastLink + r.lastRound
	if !r.begun() {
		cost = t.typical(func(r *race) time.Duration { return r.firstLayout })
	}
	for _, other := range t.races {
		if other == r && r.begun() && r.plainRuns == 0 || other != r && other.pending {
			cost += t.checkTime(other)
		}
	}
	return cost < t.left()
}

// affordsCheck lets a plain run end a little after the total, since the rounds
// before it would be lost without it.
func (t *timetable) affordsCheck(r *race) bool {
	return t.checkTime(r) <= t.left()+t.opts.Total/10
}

// needs guesses at the wall time that would decide p, from the start.
func (r *race) needs(p *pair) time.Duration {
	each := r.timetable.typical((*race).layoutTime)
	if r.layouts > 0 {
		each = r.layoutTime()
	} else if each == 0 {
		each = usualRound * time.Duration(len(r.Variants))
	}
	layouts := 0
	for _, limit := range r.limits(p) {
		rule, change := r.rule(limit), p.cost(limit.Unit)
		layouts = max(layouts, rule.Pairs(change, r.opts.Gate), r.minRounds(rule, change, math.Abs(change.Size())))
	}
	return each*time.Duration(layouts) + max(r.checking, r.timetable.checkTime(r))
}

// layoutTime is the mean wall time of a layout, with its link.
func (r *race) layoutTime() time.Duration {
	return (r.spent + r.overhead - r.checking) / time.Duration(max(1, r.layouts))
}
