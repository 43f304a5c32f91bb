package httpbench

import (
	"context"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// pollEvery is above a scheduler tick, by which a CPU clock may lag.
	pollEvery = 10 * time.Millisecond
	// A server is at work when it uses more of a core than an idle runtime does.
	atWork = 0.15
	// minLateWork is above what it takes to time out the idle connections.
	minLateWork = 8 * time.Millisecond
	// minFlush is above what it takes to close the connections and free the heap.
	minFlush = 20 * time.Millisecond
)

// habit is what is known of how a server puts work off.
type habit struct {
	// heapGrows is set if its heap grows with every request, worksUnloaded if it uses
	// CPU without any request, and behind if settle has timed out waiting for it.
	heapGrows, worksUnloaded, behind bool
	// late is the work that it did after the pilot's load, as a share of that, and
	// period its age when it began to.
	late   float64
	period time.Duration
	// idleExit is the CPU time that it takes to shut down without having served.
	idleExit *time.Duration
}

// worksFor waits for d, and reports whether the server was at work. Waiting for a
// core counts as work, however little gets done.
func (srv *server) worksFor(d time.Duration) bool {
	before := srv.cpu()
	time.Sleep(d)
	used := srv.cpu() - before
	return used.Seconds() > atWork*d.Seconds() || used > 0 && srv.TreeBusy()
}

// settle waits for the work that a server has put off: until it is idle, and the
// timer that it is known to have has fired.
func (in *instance) settle(ctx context.Context) {
	srv, h := in.server, &in.habit
	if !in.subject.seesCPU() || h.worksUnloaded || h.behind {
		return
	}
	start, suspended, before := time.Now(), proc.Suspended(), srv.cpu()
	limit := 3*time.Second + h.period + 2*in.round.Elapsed
	for ctx.Err() == nil {
		switch working, waited := srv.worksFor(pollEvery), time.Since(start)-proc.Suspended()+suspended; {
		case !working && !srv.TreeBusy() && (waited > h.period+h.period/4 || srv.cpu()-before > minLateWork):
			return
		case waited > limit:
			h.behind = true
			return
		}
	}
}

// flushed is the round's share of the work that a server kept until its shutdown.
func (in *instance) flushed() time.Duration {
	if in.habit.idleExit == nil || in.atExit-*in.habit.idleExit < minFlush {
		return 0
	}
	return time.Duration(float64(in.atExit-*in.habit.idleExit) * float64(in.round.OK) / float64(max(1, in.served)))
}

// watch leaves the servers idle while meanwhile runs, records their late work, and
// ends them. That reveals a batch on a timer that is longer than a round.
func (s *subject) watch(ctx context.Context, instances []*instance, meanwhile func() error) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var watchers sync.WaitGroup
	bursts, ages := make([]time.Duration, len(instances)), make([]time.Duration, len(instances))
	for i, in := range instances {
		watchers.Go(func() { bursts[i], ages[i] = in.largestBurst(watching) })
	}
	err := meanwhile()
	stop()
	watchers.Wait()
	closeAll(instances)
	for i, in := range instances {
		// The burst also holds the warm-up's work, so it is scaled to the whole load time.
		in.habit.late = in.round.weight(bursts[i], s.place)/in.round.share(in.loadTime) + in.round.weight(in.flushed(), s.place)
		if in.habit.late > s.spec.Margin {
			in.habit.period = ages[i]
		}
	}
	return err
}

// largestBurst returns the CPU time of the largest unbroken stretch of work, and the
// server's age when it began. A sum would grow with the time watched, for a server that
// does a little now and then even without requests.
func (in *instance) largestBurst(ctx context.Context) (largest, began time.Duration) {
	srv := in.server
	for !in.habit.worksUnloaded && ctx.Err() == nil {
		before, age := srv.cpu(), time.Since(srv.started)
		// Poll seldom, so as not to disturb the plain run.
		for srv.worksFor(3*pollEvery) && ctx.Err() == nil {
			continue
		}
		if work := srv.cpu() - before; work > max(largest, minLateWork) {
			// Of bursts that repeat, the first tells the period.
			if work > 2*largest {
				began = age + 3*pollEvery
			}
			largest = work
		}
	}
	return largest, began
}
