package httpbench

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

// instance is one variant within a round: a server, and the load that it gets.
type instance struct {
	*variant
	subject *subject
	// server is nil for a URL. inspector is nil without a probe or debug pages.
	server    *server
	inspector inspector
	// background is nil unless the measured requests are bystanders.
	generator, background *load.Generator

	// rivals are the instances whose servers are alive beside this one.
	rivals []*instance
	turns  int
	// last is the latest slice, and round all since the counters began.
	last, round account
	// served and loadTime include the warm-up.
	served   int64
	loadTime time.Duration
	counters *probe.Counters
	// peak is the most memory that its processes have held, or zero where that cannot be seen.
	peak     float64
	profiles explain.Profiles
	// atExit is the CPU time that the server used to shut down.
	atExit time.Duration
	closed bool
}

func (s *subject) open(ctx context.Context, v *variant, patience time.Duration, seed uint64) (*instance, error) {
	in := &instance{variant: v, subject: s}
	var err error
	switch {
	case v.side != nil:
		if in.server, err = s.startServer(ctx, v, patience); err != nil {
			return nil, in.startFault(err, patience)
		}
		if in.server.probe != nil {
			in.inspector = in.server.probe
		}
	case v.Debug != "":
		in.inspector = s.debugPages(v)
	}
	measured := v.Targets
	if len(s.spec.Bystander) > 0 {
		measured = s.spec.Bystander
		in.background, err = in.connect(ctx, v.Targets, seed, &s.backgroundCounter)
	}
	if err == nil {
		in.generator, err = in.connect(ctx, measured, seed, &s.counter)
	}
	if err != nil {
		err = in.fault(err)
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *instance) connect(ctx context.Context, targets []load.Target, seed uint64, counter *load.Counter) (*load.Generator, error) {
	plan := in.subject.spec.Load
	plan.Targets = targets
	if len(targets) > orderedTargets && plan.Journey == nil {
		plan.Targets = slices.Clone(targets)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(targets), func(i, j int) {
			plan.Targets[i], plan.Targets[j] = plan.Targets[j], plan.Targets[i]
		})
	}
	options := load.Options{Portable: proc.Portable(), ContentTypes: true, Counter: counter}
	var err error
	if in.server != nil {
		plan.Headers = slices.Concat(plan.Headers, in.server.headers)
		plan, err = plan.Overruled().At(in.server.url)
		options.Workers, options.CPUs = in.subject.place.Workers, in.subject.place.Generator
	}
	if err == nil {
		plan, err = in.call.Complete(ctx, plan)
	}
	if err != nil {
		return nil, err
	}
	return load.New(ctx, plan, options)
}

// fault makes err the reason why this variant cannot be compared.
func (in *instance) fault(err error) error {
	if in.server != nil {
		err = in.subject.withLog(in.server, err)
	}
	return in.blame(err)
}

// startFault classifies a failure to start. A patience above zero means that rivals
// were starting too, and may have blocked it.
func (in *instance) startFault(err error, patience time.Duration) error {
	if patience > 0 && errors.Is(err, errNotReady) {
		return compare.ErrBlocked
	}
	fault := in.blame(err)
	fault.Crowded = patience > 0
	return fault
}

// blame is like fault, but does not add the server's exit status or output.
func (in *instance) blame(err error) *compare.Fault {
	samples := in.last.SafeSamples()
	maps.Copy(samples, in.round.SafeSamples())
	return &compare.Fault{Variant: in.index, Err: errors.New(in.Name + ": " + err.Error()), Samples: samples}
}

// Slice makes an instance a compare.Runner.
func (in *instance) Slice(ctx context.Context, d time.Duration) (progress float64, done bool, err error) {
	if err := in.load(ctx, d); err != nil {
		return 0, false, err
	}
	in.round.add(&in.last)
	return float64(in.round.slices) / float64(in.turns), in.round.slices >= in.turns, nil
}

// load gives the server one slice of the case's load, and leaves it in in.last.
func (in *instance) load(ctx context.Context, d time.Duration) error {
	// On a starved machine, a slice may be over before the generator gets a core.
	for sent := false; !sent; sent = in.last.Sent+in.last.Unsent > 0 {
		if err := in.send(ctx, load.Pace{Duration: d, Rate: in.subject.spec.Load.Rate}); err != nil {
			return err
		}
	}
	// Rarer failures are judged on whole rounds.
	if failed := in.last.Failed; failed > in.last.OK && failed > 1 || in.server != nil && in.server.exited(0) {
		return in.fault(failures(&in.last.Tally))
	}
	return nil
}

func (in *instance) send(ctx context.Context, pace load.Pace) error {
	in.last.reset()
	var streams errgroup.Group
	if in.background != nil {
		streams.Go(func() error { return in.sendBackground(ctx, pace.Duration) })
	}
	threads, database := in.threadTimes(), in.databaseCPU()
	own, rivals := in.server.cpu(), in.rivalCPU()
	timing, err := in.generator.Slice(ctx, pace, &in.last.Tally)
	if err := errors.Join(err, streams.Wait(), ctx.Err()); err != nil {
		return in.fault(err)
	}
	in.last.rivals = in.rivalCPU() - rivals
	in.last.CountByJourney()
	time.Sleep(cpuLag)
	in.last.Timing, in.last.slices, in.last.inside = timing, 1, in.server.cpu()-own
	in.last.enqueue(in.threadTimes().Since(threads), in.subject.place)
	in.last.database = in.databaseCPU() - database
	in.served += in.last.OK
	in.loadTime += timing.Elapsed
	if sent := in.subject.spec.Sent; sent != nil {
		sent(in.subject.name, in.Name, &in.last.Tally)
	}
	return nil
}

func (in *instance) sendBackground(ctx context.Context, d time.Duration) error {
	var tally load.Tally
	rate := in.subject.spec.BackgroundRate
	if _, err := in.background.Slice(ctx, load.Pace{Duration: d, Rate: load.Steady(rate * detune)}, &tally); err != nil {
		return err
	}
	// A stall of the machine drops a few, and most of a short slice's, as in a warm-up.
	const mostDropped, leastSeconds = 0.1, 0.25
	if d >= min(openSlice, in.subject.schedule().slice) {
		in.backgroundSent, in.backgroundUnsent = in.backgroundSent+tally.Sent, in.backgroundUnsent+tally.Unsent
	}
	switch {
	case tally.Failed > 0:
		return fmt.Errorf("beside the bystanders, %w", failures(&tally))
	case float64(in.backgroundUnsent) > max(mostDropped*float64(in.backgroundSent), leastSeconds*rate):
		return fmt.Errorf("it cannot answer %g requests a second beside the bystanders; lower that rate", rate)
	}
	return nil
}

// threadTimes is empty for a server with helpers: it may queue behind those, and
// that time must not be taken out.
func (in *instance) threadTimes() proc.ThreadTimes {
	if in.server == nil || in.helped {
		return nil
	}
	return in.server.ThreadTimes()
}

func (in *instance) databaseCPU() (used time.Duration) {
	if in.server != nil {
		used, _ = in.server.lease.DatabaseCPU()
	}
	return used
}

func (in *instance) rivalCPU() (used time.Duration) {
	for _, rival := range in.rivals {
		used += rival.server.cpu()
	}
	return used
}

// begin starts the counters. A running server that has none is still measured.
func (in *instance) begin(ctx context.Context) error {
	in.round.reset()
	if in.inspector == nil || in.counterErr != nil {
		return nil
	}
	return in.inspected(in.inspector.Begin(ctx))
}

func (in *instance) end(ctx context.Context) error {
	if in.server != nil {
		in.peak = in.server.TreePeak()
	}
	if in.inspector == nil || in.counterErr != nil {
		return nil
	}
	counters, err := in.inspector.Counters(ctx)
	if err == nil {
		in.counters = &counters
	}
	return in.inspected(err)
}

func (in *instance) inspected(err error) error {
	if err != nil && in.server != nil {
		return in.fault(err)
	}
	in.counterErr = err
	return nil
}

// close ends the server. One that has ignored SIGTERM is not asked again.
func (in *instance) close() {
	if in.closed {
		return
	}
	in.closed = true
	for _, g := range []*load.Generator{in.generator, in.background} {
		if g != nil {
			g.Close()
		}
	}
	if in.server == nil {
		return
	}
	grace, asked := stopGrace, time.Now()
	if in.deaf.Load() {
		grace = 0
	}
	in.atExit = in.server.stop(grace)
	// A server that was still busy shutting down when it was killed did not ignore SIGTERM.
	if time.Since(asked) >= stopGrace && in.atExit < stopGrace/10 {
		in.deaf.Store(true)
	}
}
