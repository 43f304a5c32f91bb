package httpbench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/stats"
)

const (
	// pollEvery is above a scheduler tick, by which a CPU clock may lag.
	pollEvery = 10 * time.Millisecond
	// A server is at work when it uses more of a core than an idle runtime does.
	// A burst of less than minBurst is housekeeping.
	atWork   = 0.15
	minBurst = 3 * time.Millisecond

	// Timers are set to round numbers. Each of these waits is just above one: for
	// a server between runs, for any server that is watched, and for one whose
	// heap grows with every request.
	settleWait = 1100 * time.Millisecond
	watchWait  = 5300 * time.Millisecond
	hoardWait  = 10300 * time.Millisecond

	// minLateWork is above what it takes to time out the idle connections.
	minLateWork = 8 * time.Millisecond
	// minFlush is above what it takes to close the connections and free the heap.
	minFlush = 20 * time.Millisecond
)

// habit is what is known of how a server puts work off.
type habit struct {
	hoards bool
	// period is the longest timer that it has been seen to work on.
	period time.Duration
	// settled counts the waits after load. timed is set if work began during one,
	// and restless if the work never ended.
	settled         int
	timed, restless bool
	// unseen is the share of its work that came too late for its rounds.
	unseen float64
	// idleExit is the CPU time that it takes to shut down without having served.
	idleExit *time.Duration
}

// burst is a stretch of work by a server that has no requests.
type burst struct {
	began time.Time
	work  time.Duration
}

// meter finds the bursts in a series of readings of a CPU clock.
type meter struct {
	at      time.Time
	used    time.Duration
	current burst
}

// poll reads a server. It asks for threads that wait for a core only once there
// is some work, since that costs far more than the clock.
func (m *meter) poll(srv *server) (ended burst) {
	used := srv.cpu()
	waiting := (used > m.used || m.current.work > 0) && len(srv.Runnable()) > 0
	return m.read(time.Now(), used, waiting)
}

// read returns the burst that has just ended, if one has. A server that is
// waiting for a core is at work, however little it gets done.
func (m *meter) read(now time.Time, used time.Duration, waiting bool) (ended burst) {
	work, since := used-m.used, m.at
	m.at, m.used = now, used
	switch {
	case !waiting && work.Seconds() < atWork*now.Sub(since).Seconds():
		ended, m.current = m.current, burst{}
	case m.current.work == 0:
		m.current = burst{since, work}
	default:
		m.current.work += work
	}
	return ended
}

// settle waits for the work that a server has put off, and returns its CPU time.
// All is done once a timer has fired; a server that shows no timer in its first
// two waits is from then on awaited only while it is at work.
func (l *lane) settle(ctx context.Context) (work time.Duration) {
	h := &l.habit
	if l.server.cpu() == 0 || h.restless {
		return 0
	}
	var wait time.Duration
	if h.settled++; h.timed || h.settled <= 2 {
		wait = max(settleWait, h.period+h.period/4)
	}
	start := time.Now()
	m := meter{at: start, used: l.server.cpu()}
	for ctx.Err() == nil {
		time.Sleep(pollEvery)
		b, now := m.poll(l.server), time.Now()
		work += b.work
		switch working := m.current.work > 0; {
		case b.work >= minBurst && b.began.After(start):
			h.timed = true
			return work
		case working && m.current.work > settleWait+3*max(l.loadTime, h.period)*time.Duration(l.subject.place.cores):
			// It works whether or not it has requests, which its runs show anyway.
			h.restless = true
			return 0
		case !working && now.Sub(start) >= wait && len(l.server.Runnable()) == 0:
			return work
		}
	}
	return work
}

// watch keeps the pilot's servers alive and idle while the rounds go on. A batch
// on a timer longer than a round never runs in a round, but it does in these.
type watch struct {
	lanes []*lane
	stop  chan struct{}
	done  sync.WaitGroup
	// over is set once its findings have been read after the whole wait.
	over bool

	mu      sync.Mutex
	largest []burst
	working bool
}

func startWatch(lanes []*lane) *watch {
	w := &watch{lanes: lanes, stop: make(chan struct{}), largest: make([]burst, len(lanes))}
	w.done.Go(w.run)
	return w
}

func (w *watch) run() {
	// Seldom enough to cost the rounds nothing.
	ticker := time.NewTicker(2 * pollEvery)
	defer ticker.Stop()
	meters := make([]meter, len(w.lanes))
	for i, l := range w.lanes {
		meters[i] = meter{at: time.Now(), used: l.server.cpu()}
	}
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
		}
		w.mu.Lock()
		w.working = false
		for i, l := range w.lanes {
			if b := meters[i].poll(l.server); b.work > w.largest[i].work {
				w.largest[i] = b
			}
			w.working = w.working || meters[i].current.work > 0
		}
		w.mu.Unlock()
	}
}

// findings returns each server's largest burst, unless one is at work just now.
func (w *watch) findings() []burst {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.working {
		return nil
	}
	return slices.Clone(w.largest)
}

// left is how long the youngest server has still to be watched.
func (w *watch) left(budget time.Duration) (left time.Duration) {
	for _, l := range w.lanes {
		wait := watchWait
		if l.habit.hoards {
			wait = hoardWait
		}
		left = max(left, min(wait, budget/2)-time.Since(l.server.started))
	}
	return left
}

func (w *watch) end() {
	close(w.stop)
	w.done.Wait()
	closeLanes(w.lanes)
}

// forLateWork asks for whole runs, each as long as the timer, if a watched server
// has done work that matters. It holds back a round that could decide a variant
// until the watch is over: that variant would have no part in a later watch.
func (s *subject) forLateWork(ctx context.Context, lanes []*lane) *method {
	// Work that is done at shutdown, if not before, is charged already.
	if s.watch == nil || s.flushes {
		return nil
	}
	decisive := slices.ContainsFunc(lanes[1:], func(l *lane) bool {
		return stats.Rule{Margin: s.spec.Margin}.Verdict(stats.Estimate(lanes[0].values, l.values, nil)).Decided()
	})
	for ctx.Err() == nil {
		bursts := s.watch.findings()
		if m := s.forBursts(bursts); m != nil {
			return m
		}
		left := s.watch.left(s.budget)
		over := left <= 0 && bursts != nil || left < -settleWait
		s.watch.over = s.watch.over || over
		if over || !decisive {
			break
		}
		time.Sleep(pollEvery)
	}
	return nil
}

func (s *subject) forBursts(bursts []burst) *method {
	// Late work that all variants have alike only makes a change look larger, by
	// its share. Up to this much, that is noted rather than paid for with whole runs.
	const alike = 0.25
	var worst *lane
	var period time.Duration
	matters := false
	for i, b := range bursts {
		l := s.watch.lanes[i]
		if b.work < minLateWork {
			continue
		}
		matters = matters || float64(b.work) > alike*float64(l.loadCPU)
		// The burst stands for the warm-up's requests too.
		l.habit.unseen = l.round.weight(b.work, s.place) / l.round.share(l.loadTime)
		l.habit.period = b.began.Sub(l.server.started)
		if worst == nil || l.habit.unseen > worst.habit.unseen {
			worst, period = l, l.habit.period
		}
	}
	for i := range bursts {
		v, baseline := s.watch.lanes[i].variant, s.watch.lanes[0].variant
		gap := math.Abs(v.habit.unseen - baseline.habit.unseen)
		// One burst is measured no better than to a third or so.
		matters = matters || gap > max(2*s.tolerance(s.change(baseline, v)), v.habit.unseen/3)
	}
	if !matters {
		return nil
	}
	reason := fmt.Sprintf("%s did work in the background %v after its start, too late for a short round", worst.Name, tidy(period))
	return new(s.wholeRuns(reason, max(longRun, period-period/10)))
}

// chargeShutdown adds to each round the work that its server did only when it
// was told to end, less what a server that has served nothing does then.
func (s *subject) chargeShutdown(ctx context.Context, lanes []*lane) error {
	if !s.built() {
		return nil
	}
	for _, l := range lanes {
		if l.atExit < minFlush && !s.flushes {
			continue
		}
		if l.habit.idleExit == nil {
			idle, err := s.openLane(ctx, l.variant, 0, 0)
			if err != nil {
				return err
			}
			idle.close()
			l.habit.idleExit = &idle.atExit
		}
		if flush := l.atExit - *l.habit.idleExit; flush >= minFlush || s.flushes && flush > 0 {
			s.flushes = true
			l.round.flushed = time.Duration(float64(flush) * float64(l.round.OK) / float64(max(1, l.served)))
		}
	}
	return nil
}
