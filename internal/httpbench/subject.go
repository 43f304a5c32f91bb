package httpbench

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/debugpages"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/grpc"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

// variant is a Variant with its program, and what rounds have shown of it.
type variant struct {
	Variant
	program // zero for a server that already runs
	index   int
	// path is the executable of the current link layout.
	path string
	// call caches the gRPC schema that the variant's first process reported.
	call grpc.Call

	// startup is the longest that a process has taken to be ready.
	startup time.Duration
	// deaf is set once a process has ignored SIGTERM.
	deaf atomic.Bool
	// counterErr says why the debug pages of a running server give no counters.
	counterErr error
	// capacity is requests a second in a closed loop; it is found only for a
	// server that is built here and then loaded at a fixed rate.
	capacity float64
	// brief is the length of its runs, if it already runs and is far from its rivals.
	brief time.Duration
	// helped is set if it has children or connections of its own.
	helped bool
	gc     collector
	habit  habit
	// steadyAfter is the load that it took to be steady in its last plain run. If it
	// never was, trend is how its cost moved in the end, as the logarithm of a factor.
	steadyAfter time.Duration
	trend       float64
	// steadyAtOnce is set if the first stretch of a plain run has been steady.
	steadyAtOnce bool

	// These count its requests beside the bystanders, over all its processes.
	backgroundSent, backgroundUnsent int64

	// total holds the rounds that were measured by the current method.
	total account
}

// subject measures the variants of one case.
type subject struct {
	// name is that of the case.
	name     string
	spec     Spec
	variants []*variant
	place    proc.Placement
	// port and log are set by Serve alone. Otherwise any free port will do, and
	// the end of the output is kept for errors.
	port int
	log  io.Writer
	// client fetches what is not measured.
	client *debugpages.Client

	// {{counter}} runs on through all rounds and variants, which may share a store.
	counter, backgroundCounter load.Counter

	budget time.Duration
	method compare.Method
	// roundTrip is the slowest variant's mean latency in the pilot, and drains is set
	// if one of them idled at the end of its slices.
	roundTrip time.Duration
	drains    bool
	// streamLength is how long streams must run for their events to be counted finely enough.
	streamLength time.Duration
	seen         compare.Observations
	// aged holds the servers that Method.Aged keeps alive from round to round.
	aged []*instance

	// cases are the subjects that start the same programs, this one included. before is
	// nil unless the baseline has been surveyed and uses an outside server.
	cases    []*subject
	surveyed bool
	before   *survey
}

func newSubject(spec Spec, variants []*variant) *subject {
	redact.Settings(spec.Server.Env)
	redact.Args(spec.Server.Args)
	redact.Hide(spec.Server.Setup)
	for _, v := range variants {
		v.call = spec.Call
		redact.Settings(v.Env)
		redact.Args(v.Args)
		load.Plan{Targets: slices.Concat(v.Targets, spec.Bystander)}.HideSecrets()
	}
	spec.Load.HideSecrets()
	s := &subject{
		spec: spec, variants: variants,
		place:  proc.ThisMachine().Place(spec.Server.CPUs),
		client: debugpages.NewClient(spec.Load.TLS, ""),
	}
	s.cases = []*subject{s}
	return s
}

func (s *subject) started() bool { return s.variants[0].side != nil }

// Link implements compare.Subject.
func (s *subject) Link(ctx context.Context, layout int, variants []int) (bool, error) {
	if !s.started() || s.aged != nil {
		return false, nil
	}
	variants = slices.DeleteFunc(slices.Clone(variants), func(v int) bool { return s.variants[v].binary == nil })
	if len(variants) == 0 {
		return true, nil
	}
	binaries := make([]*build.Binary, len(variants))
	for i, v := range variants {
		binaries[i] = s.variants[v].binary
	}
	paths, err := build.LinkAll(ctx, binaries, layout)
	for i, path := range paths {
		s.variants[variants[i]].path = path
	}
	return true, err
}

// Round implements compare.Subject.
func (s *subject) Round(ctx context.Context, r compare.Round) (compare.Outcome, error) {
	s.adopt(r)
	instances, err := s.roundOn(ctx, r)
	if err != nil || r.Spoiled() {
		return compare.Outcome{}, err
	}
	if err := s.record(instances); err != nil {
		return compare.Outcome{}, err
	}
	seen := s.observe(instances)
	for _, in := range instances {
		spill := in.total.weight(in.total.outside, s.place)
		if seen.Spill = append(seen.Spill, spill); spill > s.spec.Margin && !s.method.Alone() {
			in.habit.period = max(in.habit.period, minRound)
		}
	}
	if s.spec.Slice > 0 {
		seen.Spill = nil // --slice overrides the choice of method
	}
	return compare.Outcome{Samples: s.samples(instances, totalOf), Seen: seen}, nil
}

// roundOn measures fresh servers, or the aged ones.
func (s *subject) roundOn(ctx context.Context, r compare.Round) (instances []*instance, err error) {
	measure := func(instances []*instance) error { return s.measure(ctx, instances, r.Rand) }
	if !s.method.Aged {
		return s.withServers(ctx, r.Variants, s.method.Alone(), r.Rand, measure)
	}
	if s.aged == nil {
		if s.aged, err = s.openAll(ctx, r.Variants, r.Rand.Uint64()); err != nil {
			return nil, err
		}
	}
	instances = slices.DeleteFunc(slices.Clone(s.aged), func(in *instance) bool { return !slices.Contains(r.Variants, in.index) })
	return instances, measure(instances)
}

// record adds a round to the variants' totals, and checks their answers.
func (s *subject) record(instances []*instance) error {
	for _, in := range instances {
		in.total.add(&in.round)
	}
	return s.checkAnswers(instances, totalOf)
}

func (s *subject) observe(instances []*instance) compare.Observations {
	seen := s.seen
	for _, in := range instances {
		seen.Late, seen.Grows = append(seen.Late, in.habit.late), seen.Grows || in.habit.heapGrows
	}
	return seen
}

// adopt takes r's budget and method. A change of method discards the totals.
func (s *subject) adopt(r compare.Round) {
	if s.budget = r.Budget; r.Method == s.method {
		return
	}
	s.Close()
	s.method = r.Method
	for _, v := range s.variants {
		v.total.reset()
	}
}

// Close implements compare.Subject.
func (s *subject) Close() {
	closeAll(s.aged)
	s.aged = nil
}
