package httpbench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// minSlice is long beside the cost of changing servers, and short beside the
	// drift of a machine's speed.
	minSlice = 10 * time.Millisecond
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
	// A turn this long is a whole run. One of longRun hides little of what a
	// server puts off, even where that cannot be seen.
	shortestRun = 500 * time.Millisecond
	longRun     = time.Second
	// fewestRounds is about the least from which a verdict can come.
	fewestRounds = 8
	// maxSpill is the share of their work that servers may do outside their
	// slices even if all do so alike.
	maxSpill = 0.1
)

// method is how the variants of a case take turns.
type method struct {
	// In a round, each variant gets turns slices, after warmup or more.
	slice, warmup time.Duration
	turns         int
	// whole runs have one server alive at a time, and one turn.
	whole bool
	// withoutDrain leaves out the time in which connections stood idle at the end
	// of a slice, waiting for the last response.
	withoutDrain bool
	// withoutDenied leaves out the time in which other programs had the cores.
	withoutDenied bool
	// rest is a pause after the warm-up and after the last slice, in which work
	// that was put off gets done, as it does after any other slice.
	rest   time.Duration
	reason string
}

func (m *method) length() time.Duration { return m.slice * time.Duration(m.turns) }

// divide spreads the load time of a round over slices.
func (m *method) divide(length, slice time.Duration) {
	m.slice = tidy(slice)
	m.turns = max(1, int(math.Round(float64(length)/float64(m.slice))))
}

// tidy rounds d to two digits or so, for people to read.
func tidy(d time.Duration) time.Duration {
	unit := time.Millisecond
	for d >= 100*unit {
		unit *= 10
	}
	return max(time.Millisecond, d.Round(unit))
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
		if cycle := v.gc.share * float64(v.gc.interval); min(2*v.gc.share, cycle/float64(minRound)) > s.tolerance(0) {
			length = max(length, cyclesPerRound*v.gc.interval)
		}
	}
	return max(s.shortestSlice(), min(length, s.longestRun()))
}

// tolerance is the error that the method may add to a change of the given size.
func (s *subject) tolerance(change float64) float64 {
	if s.spec.open() {
		return 0.01 // what takes 1% of the time can set the p99
	}
	return max(s.spec.Margin/2, math.Abs(change)/8)
}

// choose picks the shortest slices that the pilot's servers allow.
func (s *subject) choose(lanes []*lane) method {
	m := method{warmup: max(minWarmup, s.spec.Warmup), withoutDenied: !s.spec.open()}
	var trip time.Duration
	for _, l := range lanes {
		trip = max(trip, l.round.Latency.Mean())
		m.withoutDrain = m.withoutDrain || l.round.waits()
		m.withoutDenied = m.withoutDenied && !l.helped && !m.withoutDrain
	}
	if s.betterApart(lanes) {
		s.place = place(proc.CPUs(), s.place.cores, 1)
		m.reason = "the generator needs much of a core, so it has one and the server the other"
	}
	slice := max(minSlice, queueTrips*trip)
	if m.withoutDrain {
		slice = max(minSlice, waitTrips*trip)
	}
	switch {
	case s.spec.Slice > 0:
		return s.asAsked(m)
	case lanes[0].round.inside == 0:
		s.method = &m
		return s.wholeRuns("the servers' CPU time cannot be seen on this system, so neither can work that they put off", longRun)
	case s.spec.open():
		slice = max(openSlice, s.shortestSlice())
	case slice > minRound/2:
		m.reason = fmt.Sprintf("a response takes %v, and a slice must hold several for each connection", tidy(trip))
	}
	m.divide(s.roundLength(), min(slice, max(s.longestRun(), s.shortestSlice())))
	return m
}

// drainsIdle reports whether a server idles while the last responses of a slice
// are awaited: because it mostly waits, or because a few take far longer.
func (s *subject) drainsIdle(a *account) bool {
	drain := (a.Elapsed - a.Loaded) / time.Duration(max(1, a.slices))
	return a.waits() || !a.saturated(s.place) && drain > a.Latency.Mean()
}

func (s *subject) asAsked(m method) method {
	m.reason = "set by --slice"
	m.whole = s.spec.Slice >= shortestRun
	m.divide(s.roundLength(), max(s.spec.Slice, s.shortestSlice()))
	if m.whole {
		m.turns = 1
	}
	return m
}

func (s *subject) forURLs() method {
	m := method{warmup: cmp.Or(s.spec.Warmup, pilotLength), withoutDrain: true}
	if s.spec.Slice > 0 {
		return s.asAsked(m)
	}
	s.method = &m
	return s.wholeRuns("a running server's CPU time cannot be seen, so neither can work that it puts off", longRun)
}

// wholeRuns is the current method with one server alive at a time, each loaded
// for at least the given length.
func (s *subject) wholeRuns(reason string, least time.Duration) method {
	m := *s.method
	length := max(m.length(), s.roundLength(), shortestRun, least)
	m.whole, m.rest, m.reason = true, 0, reason
	m.divide(length, length)
	return m
}

// revise returns a better method if the rounds so far show the need for one.
func (s *subject) revise(ctx context.Context, lanes []*lane) *method {
	for _, l := range lanes {
		if m := s.forDenial(l.variant); m != nil {
			return m
		}
	}
	if s.method.whole || s.spec.Slice > 0 {
		return nil
	}
	for _, l := range lanes[1:] {
		for _, m := range []*method{s.forSpill(lanes[0].variant, l.variant), s.forTrend(l.variant)} {
			if m != nil {
				return m
			}
		}
	}
	for _, l := range lanes {
		if !s.spec.open() && !s.method.withoutDrain && s.rounds > 0 && s.drainsIdle(&l.total) {
			m := *s.method
			m.withoutDrain, m.withoutDenied = true, false
			m.divide(m.length(), min(s.longestRun(), max(m.slice, waitTrips*l.total.Latency.Mean())))
			return &m
		}
	}
	return s.forLateWork(ctx, lanes)
}

// change is how the variant's throughput has differed from the baseline's.
func (s *subject) change(baseline, v *variant) float64 {
	if v.total.OK == 0 || baseline.total.OK == 0 {
		return 0
	}
	return math.Log(s.seconds(&v.total) / s.seconds(&baseline.total))
}

// forSpill lengthens the slices until the work that servers do outside them is
// small. Charging for it is not enough: a batch on a timer would fire in the
// rival's slices too, so its fixed cost would be charged twice.
func (s *subject) forSpill(baseline, v *variant) *method {
	worst := v
	spill, other := v.total.weight(v.total.outside, s.place), baseline.total.weight(baseline.total.outside, s.place)
	if other > spill {
		worst, spill, other = baseline, other, spill
	}
	excess := max(spill/maxSpill, (spill-other)/s.tolerance(s.change(baseline, v)))
	// A few rounds hold few collections, and the odd one ends outside a slice.
	if excess < 1+3/float64(s.rounds+1) {
		return nil
	}
	reason := fmt.Sprintf("with slices of %v, %s did %s of its work outside them", s.method.slice, worst.Name,
		percent(float64(worst.total.outside)/float64(worst.total.inside+worst.total.outside)))
	slice := time.Duration(2 * excess * float64(s.method.slice))
	if slice > openSlice {
		return new(s.wholeRuns(reason, longRun))
	}
	m := *s.method
	m.divide(m.length(), slice)
	m.rest, m.reason = m.slice, reason
	return &m
}

// forTrend lengthens the warm-up while a variant still gains on the baseline,
// or loses, within its rounds.
func (s *subject) forTrend(v *variant) *method {
	if s.spec.open() || s.spec.Warmup > 0 || s.method.warmup >= tidy(s.longestRun()) || !steady(v.trend, s.spec.Margin/2) {
		return nil
	}
	m := *s.method
	m.warmup = tidy(min(s.longestRun(), 2*(m.warmup+m.length())))
	m.reason = fmt.Sprintf("speeds were still changing after a warm-up of %v, so it is %v", s.method.warmup, m.warmup)
	return &m
}
