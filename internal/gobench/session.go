package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// session is a child that waits, at the door of one benchmark, to be told how
// many iterations to run.
type session struct {
	*child
	name string
}

// open starts a process and leads it to the benchmark. procs is GOMAXPROCS, or
// zero for the default.
func open(ctx context.Context, cmd command, name string, procs int) (*session, error) {
	elements := strings.Split(name, "/")
	for i, e := range elements {
		elements[i] = "^" + regexp.QuoteMeta(e) + "$"
	}
	cmd.flags = []string{"-test.bench=" + strings.Join(elements, "/")}
	if procs > 0 {
		cmd.flags = append(cmd.flags, "-test.cpu="+strconv.Itoa(procs))
	}
	c, err := cmd.start(ctx)
	if err != nil {
		return nil, err
	}
	for {
		word, rest, err := c.read()
		if err != nil {
			c.close()
			if errors.Is(err, errExited) {
				err = c.failure(name+" did not run this time; its name must be the same in every run", c.Output())
			}
			return nil, err
		}
		switch entered, _ := strconv.Unquote(rest); {
		case word != "enter":
		case entered == name:
			return &session{child: c, name: name}, nil
		case strings.HasPrefix(name, entered+"/"):
			c.order("once")
		default:
			c.order("skip")
		}
	}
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

// call is one call of the benchmark's function.
type call struct {
	n int
	// gate is the start of the timer at which to wait; 0 is none.
	gate   int
	sliced bool
	// profile is "cpu" or "allocs", to be written to path from the gate on.
	profile, path string
}

// timing is what a call cost.
type timing struct {
	n         int
	wall, cpu time.Duration
	// span runs from the first timed work to the last, pauses of the timer
	// included; whole also includes set-up.
	span, whole time.Duration
	// gate is the start of the timer that began the timed work, and restarts how
	// often it was started again after its last reset.
	gate, restarts int
	allocs, bytes  uint64
	setBytes       int64

	// gcCost is the CPU time of one collection before the call, headroom what
	// could be allocated before the first one within it, and heapGoal the heap
	// size that would have ended the last.
	gcCost             time.Duration
	gcs                int
	headroom, heapGoal uint64

	// lost is the share of a sliced call's time that went to other programs.
	lost float64

	reported map[string]float64
}

// run makes a call that has no gate.
func (s *session) run(n int) (*timing, error) { return s.begin(call{n: n}) }

// complete makes a call, and lets it through any gate.
func (s *session) complete(c call) (*timing, error) { return s.completeWhile(c, func() {}) }

// completeWhile is complete, with something to do once the call is through its gate.
func (s *session) completeWhile(c call, meanwhile func()) (*timing, error) {
	t, err := s.begin(c)
	if t != nil || err != nil {
		return t, err
	}
	s.order("go")
	meanwhile()
	return s.await(c.n)
}

// begin starts a call. It returns no timing if the benchmark waits at the gate.
func (s *session) begin(c call) (*timing, error) {
	s.order(fmt.Sprintf("run %d %d %t %s %q", c.n, c.gate, c.sliced, cmp.Or(c.profile, "none"), c.path))
	return s.await(c.n)
}

// await reads up to the gate or to the end of a call of n iterations.
func (s *session) await(n int) (*timing, error) {
	t := &timing{n: n, reported: map[string]float64{}}
	for {
		word, rest, err := s.read()
		switch {
		case err != nil:
		case word == "gate":
			return nil, nil
		case word == "metric":
			var unit string
			var value float64
			_, err = fmt.Sscanf(rest, "%q %g", &unit, &value)
			t.reported[unit] = value
		case word == "ran":
			_, err = fmt.Sscan(rest, &t.wall, &t.cpu, &t.span, &t.whole, &t.gate, &t.restarts,
				&t.allocs, &t.bytes, &t.setBytes, &t.gcCost, &t.gcs, &t.headroom, &t.heapGoal)
			return t, err
		case word == "enter":
			err = fmt.Errorf("%s has sub-benchmarks in some runs only", s.name)
		default:
			var d departure
			if d, err = parseDeparture(rest); err == nil {
				err = s.failure(fmt.Sprintf("%s %s with b.N = %d", s.name, d.status, n), d.output)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// The runtime and RunParallel allocate a little on their own in any call. So
// little, in a call of many iterations, is not the benchmark's.
const (
	strayAllocs = 32
	strayBytes  = 32 << 10
)

func (t *timing) sample() compare.Sample {
	n := float64(t.n)
	s := map[string]float64{
		result.SecPerOp:    t.wall.Seconds() / n,
		result.CPUPerOp:    t.cpu.Seconds() / n,
		result.BytesPerOp:  float64(t.bytes) / n,
		result.AllocsPerOp: float64(t.allocs) / n,
	}
	if t.allocs <= strayAllocs && t.bytes <= strayBytes && float64(t.allocs) < n/2 {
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
	return compare.Sample{Costs: s, Lost: t.lost}
}
