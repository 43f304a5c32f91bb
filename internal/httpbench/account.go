package httpbench

import (
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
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
	// database is the CPU time of its own database, inside its slices.
	database time.Duration
	// queued is how long its working threads waited for a core, and denied the
	// part of that in which the core went to neither a server nor the generator.
	queued, denied time.Duration
}

func (a *account) add(b *account) {
	a.Merge(&b.Tally)
	a.Elapsed += b.Elapsed
	a.Loaded += b.Loaded
	a.slices += b.slices
	a.inside += b.inside
	a.outside += b.outside
	a.rivals += b.rivals
	a.database += b.database
	a.queued += b.queued
	a.denied += b.denied
}

func (a *account) reset() {
	a.Reset()
	*a = account{Tally: a.Tally}
}

// share is d as a fraction of the time under load.
func (a *account) share(d time.Duration) float64 { return float64(d) / float64(max(a.Elapsed, 1)) }

// coresInUse is how many of the server's cores were at work during its slices.
func (a *account) coresInUse(p proc.Placement) float64 {
	used := a.inside + a.rivals + a.denied
	if p.Shared() {
		used += a.CPU
	}
	return a.share(used)
}

// saturated reports whether the server's cores limit its throughput. Even then they
// idle a little, at the edges of slices and between wake-ups.
func (a *account) saturated(p proc.Placement) bool { return a.coresInUse(p) > 0.8*float64(p.Cores) }

// waits reports whether the server spent most of its slices without work.
func (a *account) waits() bool { return a.share(a.inside+a.rivals+a.denied) < 0.5 }

// drainsIdle reports whether a server idles while the last responses of a slice
// are awaited: because it mostly waits, or because a few take far longer.
func (a *account) drainsIdle(p proc.Placement) bool {
	drain := (a.Elapsed - a.Loaded) / time.Duration(max(1, a.slices))
	return a.waits() || !a.saturated(p) && drain > a.Latency.Mean()
}

// weight is the time that the given CPU work would take, as a share of the time under load.
func (a *account) weight(work time.Duration, p proc.Placement) float64 {
	return a.share(work) / max(1, a.coresInUse(p))
}

// charge is the time by which the slices would have been longer, had the server
// done all its work in them and its rivals none. That is exact for a saturated
// server, and fades to nothing for one that has a core to spare.
func (a *account) charge(p proc.Placement) time.Duration {
	cores := a.coresInUse(p)
	if cores > 1 {
		cores = 1 / cores
	}
	return time.Duration(float64(a.outside-a.rivals) * cores)
}

// seconds is the time per successful request in a closed loop, given the time
// that was spent on them.
func (a *account) seconds(spent time.Duration, p proc.Placement) float64 {
	// A rival cannot have taken more than all of the time.
	return a.perRequest(max(spent+a.charge(p), spent/10).Seconds())
}

// generatorBound reports whether the generator limited throughput, not the server.
func (a *account) generatorBound(p proc.Placement) bool {
	switch {
	case !a.Limited():
		return false
	case p.Shared():
		// On shared cores, a generator also looks busy while the server keeps it from running.
		const serverDominates = 1.5
		return float64(a.inside) < serverDominates*float64(a.CPU)
	}
	return a.demand(p) < 0.9
}

func (a *account) perRequest(x float64) float64 { return x / float64(max(a.ops(), 1)) }

func (a *account) bodySize() float64 { return float64(a.BodyBytes) / float64(max(a.ops()+a.Failed, 1)) }
