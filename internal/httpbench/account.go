package httpbench

import (
	"time"

	"github.com/twinlap/twinlap/internal/load"
)

// account is what one variant did under load: in a slice, a round or a case.
type account struct {
	load.Tally
	load.Timing
	slices int
	// The server's CPU time: inside its own slices, and outside them, as when it
	// has put work off. rivals is what other servers used inside its slices.
	// All are zero where CPU time cannot be seen.
	inside, outside, rivals time.Duration
	// flushed is CPU time for work that the server kept until its shutdown.
	flushed time.Duration
	// queued is how long its working threads waited for a core, and denied the
	// part of that in which the core went to neither a server nor the generator.
	queued, denied time.Duration
	// surplus is how much more of shared cores the generator took for this
	// variant's requests than for as many of the round's average.
	surplus time.Duration
}

func (a *account) add(b *account) {
	a.Merge(&b.Tally)
	a.Elapsed += b.Elapsed
	a.Loaded += b.Loaded
	a.slices += b.slices
	a.inside += b.inside
	a.outside += b.outside
	a.rivals += b.rivals
	a.flushed += b.flushed
	a.queued += b.queued
	a.denied += b.denied
	a.surplus += b.surplus
}

func (a *account) reset() {
	a.Reset()
	*a = account{Tally: a.Tally}
}

// share is d as a fraction of the time under load.
func (a *account) share(d time.Duration) float64 { return float64(d) / float64(max(a.Elapsed, 1)) }

// coresInUse is how many of the server's cores were at work during its slices.
func (a *account) coresInUse(p placement) float64 {
	used := a.inside + a.rivals + a.denied
	if p.shared() {
		used += a.CPU
	}
	return a.share(used)
}

// saturated reports whether the server's cores set its pace. Even then they
// idle a little, at the edges of slices and between wake-ups.
func (a *account) saturated(p placement) bool { return a.coresInUse(p) > 0.8*float64(p.cores) }

// waits reports whether the server spent most of its slices without work.
func (a *account) waits() bool { return a.share(a.inside+a.rivals+a.denied) < 0.5 }

// weight is the share of the time under load that it would take to do CPU work.
func (a *account) weight(work time.Duration, p placement) float64 {
	return a.share(work) / max(1, a.coresInUse(p))
}

// charge is the time by which the slices would have been longer, had the server
// done all its work in them and its rivals none. That is exact for a saturated
// server, and fades to nothing for one that has a core to spare.
func (a *account) charge(p placement) time.Duration {
	cores := a.coresInUse(p)
	if cores > 1 {
		cores = 1 / cores
	}
	return time.Duration(float64(a.outside+a.flushed-a.rivals) * cores)
}

// generatorBound reports whether the generator set the pace, not the server.
func (a *account) generatorBound(p placement) bool {
	switch {
	case !a.Limited():
		return false
	case p.shared():
		// Here a generator is also busy while the server keeps it from a core.
		const serverDominates = 1.5
		return float64(a.inside) < serverDominates*float64(a.CPU)
	}
	return a.demand(p) < 0.9
}

func (a *account) perRequest(x float64) float64 { return x / float64(max(a.OK, 1)) }

func (a *account) bodySize() float64 { return float64(a.BodyBytes) / float64(max(a.OK+a.Failed, 1)) }
