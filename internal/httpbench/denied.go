package httpbench

import (
	"cmp"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// On a busy machine, most of the noise is time in which a server was ready to
// run and had no core. That time can be taken out of a slice only if the server
// has work for all its cores throughout: otherwise a queued thread may not have
// held anything up. And only if it has no helper, such as a database, that might
// have been the one on the core. A server that blocks is never credited for it.

// enqueue sets queued and denied from the times of a slice's threads.
func (a *account) enqueue(threads []proc.ThreadTime, p proc.Placement) {
	slices.SortFunc(threads, func(a, b proc.ThreadTime) int { return cmp.Compare(b.Ran, a.Ran) })
	for i, t := range threads {
		// Work moves between threads. On one core, though, a thread that queues may
		// only be waiting for another of the same server.
		if i < p.Cores || p.Cores > 1 && t.Ran > a.inside/time.Duration(10*p.Cores) {
			a.queued += min(t.Queued, max(0, a.Elapsed-t.Ran))
		} else {
			a.queued -= t.Ran
		}
	}
	a.queued = max(0, a.queued)
	// Queueing behind the generator or a rival is accounted for elsewhere.
	known := a.rivals
	if p.Shared() {
		known += a.CPU
	}
	unused := time.Duration(p.Cores)*a.Elapsed - a.inside - known
	a.denied = max(0, min(a.queued-known, unused))
}

// demand is the share of its cores for which the server had work.
func (a *account) demand(p proc.Placement) float64 {
	return a.share(a.inside+a.queued) / float64(p.Cores)
}

func (a *account) neverWaits(p proc.Placement) bool { return a.demand(p) > fullDemand(p) }

// fullDemand is the demand above which a server counts as never waiting. It is lower
// on one core, where the server idles whenever the generator is held up. On several, a
// small shortfall may be a contended lock, whose waiters queue without delaying anything.
func fullDemand(p proc.Placement) float64 {
	if p.Cores == 1 {
		return 0.75
	}
	return 0.92
}
