package httpbench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/stats"
)

// On a busy machine, most of the noise is time in which a server was ready to
// run and had no core. That time can be taken out of a slice only if the server
// has work for all its cores throughout: otherwise a queued thread may not have
// held anything up. And only if it has no helper, such as a database, that might
// have been the one on the core. A server that blocks is never credited for it.

// enqueue notes how long a slice's threads queued for a core.
func (a *account) enqueue(threads []proc.ThreadTime, p placement) {
	slices.SortFunc(threads, func(a, b proc.ThreadTime) int { return cmp.Compare(b.Ran, a.Ran) })
	for i, t := range threads {
		// Work moves between threads. On one core, though, a thread that queues may
		// only be waiting for another of the same server.
		if i < p.cores || p.cores > 1 && t.Ran > a.inside/time.Duration(10*p.cores) {
			a.queued += min(t.Queued, max(0, a.Elapsed-t.Ran))
		} else {
			a.queued -= t.Ran
		}
	}
	a.queued = max(0, a.queued)
	// Queueing behind the generator or a rival is accounted for elsewhere.
	known := a.rivals
	if p.shared() {
		known += a.CPU
	}
	unused := time.Duration(p.cores)*a.Elapsed - a.inside - known
	a.denied = max(0, min(a.queued-known, unused))
}

// levelGenerator gives the generator one cost per request throughout a round.
// That cost swings by a quarter with how its wake-ups fall, which is no merit of
// any server's.
func levelGenerator(lanes []*lane) {
	var used, requests float64
	for _, l := range lanes {
		used, requests = used+float64(l.round.CPU), requests+float64(l.round.Sent)
	}
	for _, l := range lanes {
		l.round.surplus = l.round.CPU - time.Duration(used*float64(l.round.Sent)/max(1, requests))
	}
}

// demand is the share of its cores for which the server had work.
func (a *account) demand(p placement) float64 { return a.share(a.inside+a.queued) / float64(p.cores) }

func (a *account) neverWaits(p placement) bool { return a.demand(p) > fullDemand(p) }

// fullDemand is that of a server which always has work for its cores. On one core
// it also idles whenever the generator is held up. On several, a small shortfall
// may be a contended lock, whose waiters queue without holding anything up.
func fullDemand(p placement) float64 {
	if p.cores == 1 {
		return 0.75
	}
	return 0.92
}

// credit is the share by which taking out the denied time shortens a round.
func (a *account) credit(p placement) float64 {
	return -math.Log1p(-a.share(a.denied) / float64(p.cores))
}

// forDenial stops taking out denied time if it proves unsound. Disturbances meet
// all variants alike, so a variant that is steadily denied more brings it on itself.
// The earlier rounds cannot just be counted anew: if it was chance after all, they
// are the very rounds that chance has tilted.
func (s *subject) forDenial(v *variant) *method {
	if !s.method.withoutDenied {
		return nil
	}
	m := *s.method
	m.withoutDenied = false
	// The first rounds hold so little load that one bad slice can lower the demand.
	// Long ones count for more: to throw several away could use up the budget.
	seen := (s.rounds + 1) * max(1, int(m.length()/minRound))
	if slack := 0.12 / float64(seen); v.total.demand(s.place)+slack < fullDemand(s.place) {
		return &m
	}
	if steady(v.credits, s.spec.Margin/2) {
		m.reason = fmt.Sprintf("%s queued for a core more or less than the baseline did, so that time is counted", v.Name)
		return &m
	}
	return nil
}

// steady reports whether the mean of a series is known to exceed least in size.
func steady(series []float64, least float64) bool {
	if len(series) == 0 {
		return false
	}
	summary := stats.Summarize(series, nil)
	return math.Abs(summary.Mean)-summary.HalfWidth(stats.Alpha) > least
}
