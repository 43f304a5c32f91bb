package httpbench

import (
	"context"
	"sync"
	"time"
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
	// A server hoards if its heap grows with every request. It is restless if it
	// works without having had one, and behind if its work has outlasted a wait.
	hoards, restless, behind bool
	// late is the work that it did after the pilot's load, as a share of that, and
	// period its age when it began to.
	late   float64
	period time.Duration
	// idleExit is the CPU time that it takes to shut down without having served.
	idleExit *time.Duration
}

// worksFor waits for d, and reports whether the server was at work. One that is
// waiting for a core is, however little it gets done.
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
	if !in.subject.seesCPU() || h.restless || h.behind {
		return
	}
	start, before := time.Now(), srv.cpu()
	limit := 3*time.Second + h.period + 2*in.round.Elapsed
	for ctx.Err() == nil {
		switch working, waited := srv.worksFor(pollEvery), time.Since(start); {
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

// watch keeps servers idle for as long as meanwhile runs, and then ends them.
// A batch on a timer longer than a round never runs in a round, but it does here.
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
		// The burst stands for the warm-up's requests too.
		in.habit.late = in.round.weight(bursts[i], s.place)/in.round.share(in.loadTime) + in.round.weight(in.flushed(), s.place)
		if in.habit.late > s.spec.Margin {
			in.habit.period = ages[i]
		}
	}
	return err
}

// largestBurst is the most work in one stretch. The sum would grow with the watch
// for a server that does a little now and then, whether or not it has requests.
func (in *instance) largestBurst(ctx context.Context) (largest, began time.Duration) {
	srv := in.server
	for !in.habit.restless && ctx.Err() == nil {
		before, age := srv.cpu(), time.Since(srv.started)
		// Seldom enough to cost the plain run nothing.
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
