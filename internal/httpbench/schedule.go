package httpbench

import (
	"cmp"
	"math"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
)

const (
	// minSlice is long compared with the cost of switching servers, and short compared
	// with the drift of a machine's speed. A long slice is longSlices times as long.
	minSlice   = 10 * time.Millisecond
	longSlices = 5
	// A slice holds this many round trips for each connection. A server with a
	// queue is at work from the first request to the last, so it needs fewer.
	queueTrips = 4
	waitTrips  = 8
	// openSlice lets the queues form on which tail latency depends.
	openSlice = 250 * time.Millisecond
	// tailRequests puts ten requests beyond the p99 of each round.
	tailRequests = 1000
	// minRound is the load time of each variant in a round: enough to outweigh
	// starting and warming a process, and little enough for many rounds.
	minRound = 200 * time.Millisecond
	// cyclesPerRound keeps one collection more or less from deciding a round.
	cyclesPerRound = 4
	// A slice of shortestRun or more is a whole run. Where CPU time cannot be seen, a run
	// lasts blindRun, so that little of the deferred work falls outside it.
	shortestRun = 500 * time.Millisecond
	blindRun    = time.Second
	// Servers that already run get brief runs if they are grossGap times apart. The error
	// of those is far less than the gap, and a plain run of briefPlain looks for a trend.
	grossGap   = 4
	briefPlain = 2 * time.Second
	// fewestRounds is about the least from which a verdict can come.
	fewestRounds = 8
)

// schedule is the load that each variant gets in a round: turns slices, after
// warmup or more.
type schedule struct {
	slice, warmup time.Duration
	turns         int
	// rest is a pause after the warm-up and after the last slice, in which work
	// that was put off gets done, as it does after any other slice. A server that
	// is alone settles instead, for as long as that takes.
	rest    time.Duration
	settles bool
}

func (s schedule) length() time.Duration { return s.slice * time.Duration(s.turns) }

// divide spreads the load time of a round over slices.
func divide(length, slice time.Duration) schedule {
	slice = tidy(slice)
	return schedule{slice: slice, turns: max(1, int(math.Round(float64(length)/float64(slice))))}
}

// tidy rounds d to two digits or so, for people to read.
func tidy(d time.Duration) time.Duration {
	unit := time.Millisecond
	for d >= 100*unit {
		unit *= 10
	}
	return max(time.Millisecond, d.Round(unit))
}

// schedule gives the current method its lengths.
func (s *subject) schedule() schedule {
	slice := max(minSlice, queueTrips*s.roundTrip)
	switch {
	case s.spec.open():
		slice = openSlice
	case s.drains:
		slice = max(minSlice, waitTrips*s.roundTrip)
	}
	if s.method.Turns == compare.LongSlices {
		slice *= longSlices
	}
	length, period := s.roundLength(), s.longestPeriod()
	slice = max(s.shortestSlice(), cmp.Or(s.spec.Slice, min(slice, s.longestRun())))
	if s.method.Alone() && s.spec.Slice < shortestRun {
		if slice = max(slice, length, shortestRun, period-period/10); !s.seesCPU() {
			slice = max(slice, blindRun)
		}
	}
	plan := divide(length, slice)
	plan.warmup = max(minWarmup, s.spec.Warmup)
	switch {
	case s.method.Alone():
		plan.turns, plan.settles = 1, true
		// A batch would hold the warm-up's work too.
		if period > 0 {
			plan.warmup = s.spec.Warmup
		}
	case s.method.Turns == compare.LongSlices:
		plan.rest = plan.slice
	}
	return plan
}

func (s *subject) longestPeriod() (period time.Duration) {
	for _, v := range s.variants {
		period = max(period, v.habit.period)
	}
	return period
}

// longestRun is the most load time for one variant in a round that still leaves
// the budget enough rounds for a verdict.
func (s *subject) longestRun() time.Duration {
	return max(minRound, s.budget/time.Duration(fewestRounds*len(s.variants)))
}

// shortestSlice holds a few requests, however low the rate.
func (s *subject) shortestSlice() time.Duration {
	const few = 4
	slice := minSlice
	for _, rate := range []float64{s.spec.Load.Rate.From, s.spec.BackgroundRate} {
		if rate > 0 {
			slice = max(slice, time.Duration(few/rate*float64(time.Second)))
		}
	}
	return slice
}

// roundLength is the load time that a variant needs in each round.
func (s *subject) roundLength() time.Duration {
	length := minRound
	if rate := s.spec.Load.Rate.From; rate > 0 {
		length = max(openSlice, time.Duration(tailRequests/rate*float64(time.Second)))
	}
	for _, v := range s.variants {
		length = max(length, v.startup/2)
	}
	return max(s.shortestSlice(), min(max(length, s.collections(), s.streamLength), s.longestRun()))
}

// collections is the load time that includes a few garbage collections of every
// server whose collector is costly enough to matter.
func (s *subject) collections() (length time.Duration) {
	matters := s.spec.Margin / 2
	if s.spec.open() {
		matters = 0.01 // work that takes 1% of the time can decide the p99
	}
	for _, v := range s.variants {
		if cycle := v.gc.share * float64(v.gc.interval); min(2*v.gc.share, cycle/float64(minRound)) > matters {
			length = max(length, cyclesPerRound*v.gc.interval)
		}
	}
	return length
}
