package httpbench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// orderedTargets is the longest list that keeps its order. A longer one may
	// not fit in a round, whose requests must still be a fair sample of it.
	orderedTargets = 32
	// detune keeps the background stream from falling in step with the measured one.
	detune = 1.003
	// cpuLag lets a server's threads leave their cores after the last response:
	// until they do, its CPU clock may be a whole scheduler tick behind.
	cpuLag = 200 * time.Microsecond
)

// lane is one variant within a round: a server, and the load that it gets.
type lane struct {
	*variant
	subject *subject
	// server is nil for a URL, and inspector too unless it has debug pages.
	server    *server
	inspector inspector
	// background is nil unless the measured requests are bystanders.
	generator, background *load.Generator

	// rivals are the lanes whose servers are alive beside this one.
	rivals []*lane
	turns  int
	// last is the latest slice, round all since the counters began, and early the
	// first half of those.
	last, round, early account
	// served, loadTime and loadCPU include the warm-up.
	served            int64
	loadTime, loadCPU time.Duration
	counters          *probe.Counters
	profiles          explain.Profiles
	// atExit is the CPU time that the server used to shut down.
	atExit time.Duration
}

func (s *subject) openLane(ctx context.Context, v *variant, patience time.Duration, seed uint64) (*lane, error) {
	l := &lane{variant: v, subject: s}
	var err error
	switch {
	case v.binary != nil:
		if l.server, err = s.startServer(ctx, v, patience); err != nil {
			return nil, l.fault(err)
		}
		l.inspector = l.server.probe
	case v.Debug != "":
		l.inspector = s.debugPages(v)
	}
	measured := v.Targets
	if len(s.spec.Bystander) > 0 {
		measured = s.spec.Bystander
		l.background, err = l.connect(ctx, v.Targets, seed)
	}
	if err == nil {
		l.generator, err = l.connect(ctx, measured, seed)
	}
	if err != nil {
		err = l.fault(err)
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lane) connect(ctx context.Context, targets []load.Target, seed uint64) (*load.Generator, error) {
	plan := l.subject.spec.Load
	plan.Targets = targets
	if len(targets) > orderedTargets {
		plan.Targets = slices.Clone(targets)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(targets), func(i, j int) {
			plan.Targets[i], plan.Targets[j] = plan.Targets[j], plan.Targets[i]
		})
	}
	if l.server == nil {
		return load.New(ctx, plan, load.Options{})
	}
	plan.Headers = slices.Concat(plan.Headers, l.server.headers)
	plan, err := plan.At(l.server.url)
	if err != nil {
		return nil, err
	}
	return load.New(ctx, plan, load.Options{Workers: l.subject.place.workers, CPUs: l.subject.place.generator})
}

// fault makes err the reason why this variant cannot be compared.
func (l *lane) fault(err error) error {
	if l.server != nil {
		err = l.subject.withLog(l.server, err)
	}
	return l.blame(err)
}

// blame is fault without a look at the server.
func (l *lane) blame(err error) error {
	return &compare.Fault{Variant: l.index, Err: errors.New(l.Name + ": " + l.subject.secrets.scrub(err.Error()))}
}

// Slice makes a lane a compare.Runner.
func (l *lane) Slice(ctx context.Context, d time.Duration) (progress float64, done bool, err error) {
	if err := l.load(ctx, d); err != nil {
		return 0, false, err
	}
	l.round.add(&l.last)
	if 2*l.round.slices <= l.turns {
		l.early.add(&l.last)
	}
	return float64(l.round.slices) / float64(l.turns), l.round.slices >= l.turns, nil
}

// load gives the server one slice of the case's load, and leaves it in l.last.
func (l *lane) load(ctx context.Context, d time.Duration) error {
	// On a starved machine, a slice may be over before the generator gets a core.
	for sent := false; !sent; sent = l.last.Sent+l.last.Unsent > 0 {
		if err := l.send(ctx, load.Pace{Duration: d, Rate: l.subject.spec.Load.Rate}); err != nil {
			return err
		}
	}
	// Rarer failures are judged on whole rounds.
	if failed := l.last.Failed; failed > l.last.OK && failed > 1 || l.server != nil && l.server.exited(0) {
		return l.fault(failures(&l.last.Tally))
	}
	return nil
}

func (l *lane) send(ctx context.Context, pace load.Pace) error {
	l.last.reset()
	var streams errgroup.Group
	if l.background != nil {
		streams.Go(func() error { return l.sendBackground(ctx, pace.Duration) })
	}
	threads := l.threadTimes()
	own, rivals := l.server.cpu(), l.rivalCPU()
	timing, err := l.generator.Slice(ctx, pace, &l.last.Tally)
	if err := errors.Join(err, streams.Wait(), ctx.Err()); err != nil {
		return l.fault(err)
	}
	l.last.rivals = l.rivalCPU() - rivals
	time.Sleep(cpuLag)
	l.last.Timing, l.last.slices, l.last.inside = timing, 1, l.server.cpu()-own
	l.last.enqueue(l.threadTimes().Since(threads), l.subject.place)
	l.served += l.last.OK
	l.loadTime += timing.Elapsed
	l.loadCPU += l.last.inside
	return nil
}

func (l *lane) sendBackground(ctx context.Context, d time.Duration) error {
	var tally load.Tally
	rate := l.subject.spec.BackgroundRate
	if _, err := l.background.Slice(ctx, load.Pace{Duration: d, Rate: load.Steady(rate * detune)}, &tally); err != nil {
		return err
	}
	switch {
	case tally.Failed > 0:
		return fmt.Errorf("beside the bystanders, %w", failures(&tally))
	case tally.Unsent > 0:
		return fmt.Errorf("it cannot answer %g requests a second beside the bystanders; lower that rate", rate)
	}
	return nil
}

// threadTimes is empty for a server whose time in the queue is its own doing.
func (l *lane) threadTimes() proc.ThreadTimes {
	if l.server == nil || l.helped {
		return nil
	}
	return l.server.ThreadTimes()
}

func (l *lane) rivalCPU() (used time.Duration) {
	for _, rival := range l.rivals {
		used += rival.server.cpu()
	}
	return used
}

// begin starts the counters. A running server that has none is still measured.
func (l *lane) begin(ctx context.Context) error {
	l.round.reset()
	l.early.reset()
	if l.inspector == nil || l.blind != nil {
		return nil
	}
	return l.inspected(l.inspector.Begin(ctx))
}

func (l *lane) end(ctx context.Context) error {
	if l.inspector == nil || l.blind != nil {
		return nil
	}
	counters, err := l.inspector.Counters(ctx)
	if err == nil {
		l.counters = &counters
	}
	return l.inspected(err)
}

func (l *lane) inspected(err error) error {
	if err != nil && l.server != nil {
		return l.fault(err)
	}
	l.blind = err
	return nil
}

// close ends the lane's server. One that has ignored SIGTERM is not asked again.
func (l *lane) close() {
	for _, g := range []*load.Generator{l.generator, l.background} {
		if g != nil {
			g.Close()
		}
	}
	if l.server == nil {
		return
	}
	grace, asked := stopGrace, time.Now()
	if l.deaf.Load() {
		grace = 0
	}
	l.atExit = l.server.stop(grace)
	// One that was cut short at work was not deaf.
	if time.Since(asked) >= stopGrace && l.atExit < stopGrace/10 {
		l.deaf.Store(true)
	}
}
