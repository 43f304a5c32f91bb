package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// session is a child that has entered one benchmark, and waits to be told how many
// iterations to run.
type session struct {
	*child
	name string
}

// open starts a process and leads it to the benchmark, running the benchmarks of
// history on the way.
func open(ctx context.Context, cmd command, name string, procs int, history []string) (*session, error) {
	wanted := append(slices.Clip(history), name)
	c, err := cmd.selecting(wanted, procs).start(ctx)
	if err != nil {
		return nil, err
	}
	for err == nil {
		var word, rest string
		word, rest, err = c.read()
		switch entered, _ := strconv.Unquote(rest); {
		case word != "enter":
		case entered == name:
			return &session{child: c, name: name}, nil
		case slices.Contains(history, entered):
			_, err = (&session{child: c, name: entered}).ramp(historyRun / time.Duration(max(len(history), 2)))
			c.order("skip")
		case slices.ContainsFunc(wanted, func(w string) bool { return strings.HasPrefix(w, entered+"/") }):
			c.order("once")
		default:
			c.order("skip")
		}
	}
	c.close()
	if errors.Is(err, errExited) {
		err = failure(name+" did not run this time; its name must be the same in every run", c.Output())
	}
	return nil, err
}

// finish lets the process end as it would under go test, so that TestMain can
// clean up, and can fail.
func (s *session) finish() error {
	s.order("skip")
	for {
		word, _, err := s.read()
		switch {
		case errors.Is(err, errExited):
			return nil
		case err != nil:
			return err
		case word == "enter":
			s.order("skip")
		}
	}
}

// call is one call of the benchmark's function or, where that uses b.Loop, one
// stretch of its loop.
type call struct {
	n int
	// loopFor, unless zero, makes a b.Loop run for that long, whatever n is. more
	// keeps the loop open for further calls.
	loopFor time.Duration
	more    bool
	// waitAt says at which start of the timer to pause, counting from 1; 0 is never.
	waitAt int
	// corrected subtracts the time that went to other programs.
	corrected bool
	// profile is "cpu" or "allocs", to be written to path from waitAt on.
	profile, path string
}

// timing is what a call cost.
type timing struct {
	// n is b.N after the call, which the benchmark may have set.
	n     int
	loops bool
	// uncorrected is wall plus the time that went to other programs.
	wall, uncorrected, cpu time.Duration
	// span runs from the first timed work to the last, pauses of the timer
	// included; whole also includes set-up.
	span, whole time.Duration
	// start says which start of the timer began the timed work, and restarts how
	// often the timer was started again after its last reset.
	start, restarts int
	allocs, bytes   uint64
	setBytes        int64

	// gcCost is the CPU time of one collection before the call, headroom what
	// could be allocated before the first one within it, and heapGoal the heap
	// size that would have ended the last.
	gcCost             time.Duration
	gcs                int
	headroom, heapGoal uint64
	// collector is the CPU time of the collections within the span, where that is known.
	collector time.Duration
	// alone is set if no other goroutine of the program ran, and no C code, and it did not stop the world.
	alone bool
	// byClock is set if timers set off work, as a ticker does.
	byClock bool

	// These are copied to compare.Sample.
	lost, starved float64

	reported map[string]float64
}

// run makes a call of n iterations, and leaves a b.Loop open for more.
func (s *session) run(n int) (*timing, error) { return s.begin(call{n: n, more: true}) }

// complete makes a call to its end, resuming it if it pauses at c.waitAt.
func (s *session) complete(c call) (*timing, error) {
	t, err := s.begin(c)
	if t != nil || err != nil {
		return t, err
	}
	s.order("go")
	return s.await(c.n)
}

// ramp raises b.N as go test does, until the timed work of a call takes d.
func (s *session) ramp(d time.Duration) (*timing, error) {
	for n := 1; ; {
		t, err := s.begin(call{n: n, loopFor: d})
		if err != nil || t.loops || t.wall >= d || t.n != n || n >= maxN {
			return t, err
		}
		n = allowedN(max(min(1.2*float64(n)*float64(d)/float64(t.wall+1), 100*float64(n)), float64(n+1)))
	}
}

// begin starts a call. It returns no timing if the benchmark waits at c.waitAt.
func (s *session) begin(c call) (*timing, error) {
	s.order(fmt.Sprintf("run %d %d %t %d %t %s %q", c.n, c.loopFor, c.more, c.waitAt, c.corrected, cmp.Or(c.profile, "none"), c.path))
	return s.await(c.n)
}

// await reads until a call of n iterations waits or ends.
func (s *session) await(n int) (*timing, error) {
	t := &timing{reported: map[string]float64{}}
	for {
		word, rest, err := s.read()
		switch {
		case err != nil:
		case word == "ready":
			return nil, nil
		case word == "metric":
			var unit string
			var value float64
			_, err = fmt.Sscanf(rest, "%q %g", &unit, &value)
			t.reported[unit] = value
		case word == "ran":
			_, err = fmt.Sscan(rest, &t.n, &t.loops, &t.wall, &t.uncorrected, &t.cpu, &t.span, &t.whole, &t.start, &t.restarts,
				&t.allocs, &t.bytes, &t.setBytes, &t.gcCost, &t.gcs, &t.headroom, &t.heapGoal, &t.collector, &t.alone, &t.byClock)
			if err == nil && t.n < 1 {
				err = fmt.Errorf("%s sets b.N to %d, so it has no time per op", s.name, t.n)
			}
			return t, err
		case word == "enter":
			err = fmt.Errorf("%s has sub-benchmarks in some runs only", s.name)
		default:
			var d departure
			if d, err = parseDeparture(rest); err == nil {
				err = failure(fmt.Sprintf("%s %s with b.N = %d", s.name, d.status, n), d.output)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (t *timing) sample() compare.Sample {
	n := float64(t.n)
	s := map[string]float64{
		result.SecPerOp:    t.wall.Seconds() / n,
		result.CPUPerOp:    t.cpu.Seconds() / n,
		result.BytesPerOp:  float64(t.bytes) / n,
		result.AllocsPerOp: float64(t.allocs) / n,
	}
	// So little, in a call of many iterations, is not the benchmark's.
	if t.allocs <= compare.RuntimeAllocs && t.bytes <= compare.RuntimeBytes && float64(t.allocs) < n/2 {
		s[result.BytesPerOp], s[result.AllocsPerOp] = 0, 0
	}
	if t.setBytes > 0 {
		s["MB/s"] = float64(t.setBytes) / 1e6 / s[result.SecPerOp]
	}
	for unit, value := range t.reported {
		// As in go test, a benchmark may replace ns/op; a zero only hides it.
		if unit == "ns/op" {
			if value == 0 {
				continue
			}
			value, unit = benchunit.Tidy(value, unit)
		}
		s[unit] = value
	}
	sample := compare.Sample{Costs: s, Lost: t.lost, Starved: t.starved, Collector: float64(t.collector) / float64(max(t.span, 1)), Concurrent: !t.alone}
	if t.uncorrected != t.wall && t.reported["ns/op"] == 0 {
		sample.Uncorrected = t.uncorrected.Seconds() / n
	}
	return sample
}
