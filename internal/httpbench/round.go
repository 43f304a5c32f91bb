package httpbench

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// The units that only servers report.
const (
	BodyPerOp       = "body-B/op"
	CyclesPerOp     = "gc-cycles/op"
	GCPausePerOp    = "gc-pause-sec/op"
	OtherPausePerOp = "other-pause-sec/op"
	SchedP99        = "sched-p99-sec"
	PeakBytes       = "peak-B"
)

var units = []string{
	result.SecPerOp, result.P50, result.P99, result.CPUPerOp, result.BytesPerOp, result.AllocsPerOp,
	BodyPerOp, CyclesPerOp, GCPausePerOp, OtherPausePerOp, SchedP99, PeakBytes,
}

// visit starts fresh servers and hands them to use, which must close them: all
// at once or, if alone, one by one in a random order. It returns the lanes in
// the order of variants.
func (s *subject) visit(ctx context.Context, variants []int, alone bool, rng *rand.Rand, use func([]*lane) error) ([]*lane, error) {
	seed := rng.Uint64()
	if !alone {
		lanes, err := s.openLanes(ctx, variants, seed)
		if err != nil {
			return nil, err
		}
		return lanes, use(lanes)
	}
	all := make([]*lane, len(variants))
	for _, i := range rng.Perm(len(variants)) {
		lanes, err := s.openLanes(ctx, variants[i:i+1], seed)
		if err != nil {
			return nil, err
		}
		if err := use(lanes); err != nil {
			return nil, err
		}
		all[i] = lanes[0]
	}
	return all, nil
}

// measure warms the servers up and gives them a round's load.
func (s *subject) measure(ctx context.Context, lanes []*lane, rng *rand.Rand) error {
	m := s.method
	if err := s.warm(ctx, lanes, m.warmup, rng); err != nil {
		return err
	}
	if m.whole {
		lanes[0].settle(ctx)
	}
	return count(ctx, lanes, m, rng)
}

// count alternates slices between two readings of the servers' counters.
func count(ctx context.Context, lanes []*lane, m *method, rng *rand.Rand) error {
	time.Sleep(m.rest)
	runners, began := make([]compare.Runner, len(lanes)), make([]time.Duration, len(lanes))
	for i, l := range lanes {
		if err := l.begin(ctx); err != nil {
			return err
		}
		runners[i], l.turns = l, m.turns
	}
	time.Sleep(cpuLag)
	for i, l := range lanes {
		began[i] = l.server.cpu()
	}
	if err := compare.Alternate(ctx, runners, m.slice, rng); err != nil {
		return err
	}
	time.Sleep(m.rest)
	for i, l := range lanes {
		l.round.outside = l.server.cpu() - began[i] - l.round.inside
		if m.whole {
			l.round.outside += l.settle(ctx)
		}
	}
	for _, l := range lanes {
		if err := l.end(ctx); err != nil {
			return err
		}
	}
	return nil
}

// record adds a round to the variants' totals, and checks their answers.
func (s *subject) record(lanes []*lane) error {
	baseline := lanes[0]
	if s.place.shared() {
		levelGenerator(lanes)
	}
	for _, l := range lanes {
		l.total.add(&l.round)
		l.credits = append(l.credits, l.round.credit(s.place)-baseline.round.credit(s.place))
		if l.early.OK > 0 && baseline.early.OK > 0 {
			l.trend = append(l.trend, l.lead()-baseline.lead())
		}
	}
	for _, l := range lanes {
		if err := s.spec.checkAnswers(&baseline.total, &l.total); err != nil {
			return l.blame(l.withOutput(err))
		}
	}
	return nil
}

// withOutput quotes the log of a server whose requests failed.
func (l *lane) withOutput(err error) error {
	if l.server == nil || l.round.Failed == 0 {
		return err
	}
	return l.subject.quoteLog(l.server, err)
}

// lead is by how much a request took longer early in the round than in all of it.
func (l *lane) lead() float64 {
	return math.Log(float64(l.early.Latency.Mean()) / float64(l.round.Latency.Mean()))
}

// seconds is the time per successful request in a closed loop.
func (s *subject) seconds(a *account) float64 {
	spent := a.Elapsed
	if s.method.withoutDrain {
		spent = a.Loaded
	}
	if s.method.withoutDenied {
		spent -= (a.denied + a.surplus) / time.Duration(s.place.cores)
	}
	// A rival cannot have taken more than all of the time.
	return a.perRequest(max(spent+a.charge(s.place), spent/10).Seconds())
}

func (s *subject) costs(l *lane) map[string]float64 {
	a := &l.round
	costs := map[string]float64{
		result.P50: a.Latency.Quantile(0.5).Seconds(),
		result.P99: a.Latency.Quantile(0.99).Seconds(),
		BodyPerOp:  a.bodySize(),
	}
	if !s.spec.open() {
		costs[result.SecPerOp] = s.seconds(a)
	}
	if a.inside > 0 {
		costs[result.CPUPerOp] = a.perRequest((a.inside + a.outside + a.flushed).Seconds())
	}
	c := l.counters
	if c == nil || l.sharesCounters() {
		return costs
	}
	costs[result.BytesPerOp] = a.perRequest(c.Bytes)
	costs[result.AllocsPerOp] = a.perRequest(c.Allocs)
	costs[CyclesPerOp] = a.perRequest(c.Cycles)
	costs[GCPausePerOp] = a.perRequest(c.GCPause)
	if c.OtherPause != nil {
		costs[OtherPausePerOp] = a.perRequest(*c.OtherPause)
	}
	if c.SchedP99 != nil {
		costs[SchedP99] = *c.SchedP99
	}
	if c.Peak > 0 {
		costs[PeakBytes] = c.Peak
	}
	return costs
}

// sharesCounters reports whether a rival's slices went to the same process.
func (l *lane) sharesCounters() bool {
	for _, rival := range l.rivals {
		if l.Debug != "" && rival.Debug == l.Debug {
			return true
		}
	}
	return false
}
