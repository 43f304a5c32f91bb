package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twinlap/twinlap/internal/load/transport"
)

// grace is how long after the end of an open loop its last requests may still
// leave. The very last is due at the end itself, and the pacer is never early.
const grace = 25 * time.Millisecond

// Timing says how long a slice took.
type Timing struct {
	// Elapsed runs from the start to the last response.
	Elapsed time.Duration
	// Loaded is Elapsed without the ramp-down: the mean time at which the last
	// request ended, over all connections × pipeline slots. In an
	// open loop it is the duration asked for; with a count, it is Elapsed.
	Loaded time.Duration
}

// Slice sends at the given pace, in place of the plan's, waits for every
// response, and adds what happened to into. Targets and counters go on from
// where the last slice left them. An open loop's backlog is sent too, for as
// long again as the slice, so that a stall near the end shows in the latencies.
func (g *Generator) Slice(ctx context.Context, pace Pace, into *Tally) (Timing, error) {
	var t Timing
	j := g.newJob(pace, transport.Now(), max(pace.Duration, grace))
	err := g.execute(ctx, j, func(s *Snapshot) {
		into.Merge(&s.Tally)
		t.Elapsed = s.Last
	})
	switch {
	case pace.Requests > 0:
		t.Loaded = t.Elapsed
	case j.open:
		t.Loaded = pace.Duration
	default:
		var overhang int64
		for _, w := range g.workers {
			overhang += w.overhang
		}
		t.Loaded = pace.Duration + time.Duration(overhang/int64(g.program.Connections*g.program.Pipeline))
	}
	return t, err
}

// Run sends the plan, beginning at start, or at once if that has passed. It
// calls emit once a tick, with a Snapshot that is valid until emit returns.
// When ctx ends, it emits what it has and returns ctx's error.
func (g *Generator) Run(ctx context.Context, start time.Time, emit func(*Snapshot)) error {
	j := g.newJob(g.program.Pace, transport.Now()+int64(max(time.Until(start), 0)), grace)
	j.ticks = true
	return g.execute(ctx, j, emit)
}

func (g *Generator) newJob(pace Pace, start int64, grace time.Duration) *job {
	p := g.program
	j := &job{schedule: pace.schedule(), start: start, stop: never, base: g.base, count: never}
	if j.total != never {
		j.count = p.Part.share(j.total)
		g.base += j.count
	}
	if j.open {
		j.last = j.due(j.total - 1)
	}
	if j.length != never {
		if j.stop = start + j.length; j.open {
			j.stop += int64(grace)
		}
	}
	j.numbered = j.count != never || p.Templates || p.route != nil || len(p.Targets) > 1
	for _, o := range p.origins {
		next := o.drawn()
		o.next.Store(next)
		if o.limit = never; j.count != never {
			o.limit = next + o.share(j.base+j.count) - o.share(j.base)
		}
	}
	return j
}

// execute runs a job, and merges each tick's snapshots from all workers.
func (g *Generator) execute(ctx context.Context, j *job, emit func(*Snapshot)) error {
	if j.length == never && j.total == never {
		return errors.New("a run needs a duration or a number of requests")
	}
	defer g.onCancel(ctx, &j.cancelled)()
	if g.counter != nil {
		defer g.counter.begin(j, g.program.origins)()
	}
	cpu := processCPU()
	running := make([]*worker, len(g.workers))
	for i, w := range g.workers {
		running[i] = w
		w.tasks <- func() { w.run(j) }
	}
	for tick, merged := 0, &g.merged; ; tick++ {
		merged.Reset()
		merged.Tick, merged.Last = tick, 0
		if running = collect(running, merged); len(running) == 0 {
			break
		}
		now := processCPU()
		merged.Workers, merged.CPU, cpu = len(running), now-cpu, now
		emit(merged)
	}
	if g.log != nil && g.log.err != nil {
		return fmt.Errorf("writing the log: %w", g.log.err)
	}
	return ctx.Err()
}

// collect adds each worker's next snapshot to merged, and returns the workers that had one.
func collect(workers []*worker, merged *Snapshot) []*worker {
	running := workers[:0]
	for _, w := range workers {
		s := <-w.full
		if s == nil {
			continue
		}
		running = append(running, w)
		merged.Merge(&s.Tally)
		merged.Last, s.Last = max(merged.Last, s.Last), 0
		s.Reset()
		select {
		case w.empty <- s:
		default:
		}
	}
	return running
}
