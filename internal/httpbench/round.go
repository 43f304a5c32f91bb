package httpbench

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// The units that only servers report.
const (
	BodyPerOp       = "body-B/op"
	CyclesPerOp     = "gc-cycles/op"
	GCPausePerOp    = "gc-pause-sec/op"
	OtherPausePerOp = result.OtherPausePerOp
	SchedP99        = "sched-p99-sec"
)

var units = []string{
	result.SecPerOp, result.P50, result.P99, result.CPUPerOp, result.BytesPerOp, result.AllocsPerOp,
	BodyPerOp, CyclesPerOp, GCPausePerOp, OtherPausePerOp, SchedP99, result.PeakBytes, result.DBCPUPerOp,
}

// measure warms the servers up and gives them a round's load.
func (s *subject) measure(ctx context.Context, instances []*instance, rng *rand.Rand) error {
	plan := s.schedule()
	if brief := instances[0].brief; brief > 0 {
		plan.slice, plan.warmup = min(plan.slice, brief), 0
	}
	if instances[0].served == 0 {
		if err := s.warm(ctx, instances, plan.warmup, rng); err != nil {
			return err
		}
	}
	return count(ctx, instances, plan, rng)
}

// count alternates slices between two readings of the servers' counters.
func count(ctx context.Context, instances []*instance, plan schedule, rng *rand.Rand) error {
	time.Sleep(plan.rest)
	runners, began := make([]compare.Runner, len(instances)), make([]time.Duration, len(instances))
	for i, in := range instances {
		if err := in.begin(ctx); err != nil {
			return err
		}
		runners[i], in.turns = in, plan.turns
	}
	time.Sleep(cpuLag)
	for i, in := range instances {
		began[i] = in.server.cpu()
	}
	if err := compare.Alternate(ctx, runners, plan.slice, rng); err != nil {
		return err
	}
	time.Sleep(plan.rest)
	for i, in := range instances {
		if plan.settles {
			in.settle(ctx)
		}
		in.round.outside = in.server.cpu() - began[i] - in.round.inside
	}
	for _, in := range instances {
		if err := in.end(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkAnswers compares each instance's answers with the baseline's, in the account
// that of selects.
func (s *subject) checkAnswers(instances []*instance, of func(*instance) *account) error {
	for _, in := range instances {
		if err := s.spec.checkAnswers(of(instances[0]), of(in)); err != nil {
			return in.blame(in.withOutput(err))
		}
	}
	return nil
}

func roundOf(in *instance) *account { return &in.round }
func totalOf(in *instance) *account { return &in.total }

// withOutput quotes the log of a server whose requests failed.
func (in *instance) withOutput(err error) error {
	if in.server == nil || in.round.Failed == 0 {
		return err
	}
	return in.subject.quoteLog(in.server, err)
}

// samples gives the costs of a round. All variants get the same corrections, chosen
// from the accounts that of selects.
func (s *subject) samples(instances []*instance, of func(*instance) *account) []compare.Sample {
	withoutDrain := slices.ContainsFunc(instances, func(in *instance) bool { return of(in).drainsIdle(s.place) })
	withoutDenied := !withoutDrain && !slices.ContainsFunc(instances, func(in *instance) bool { return in.helped || !of(in).neverWaits(s.place) })
	samples := make([]compare.Sample, len(instances))
	for i, in := range instances {
		samples[i].Costs = in.costs()
		if s.spec.open() {
			continue
		}
		a := &in.round
		spent := a.Elapsed
		if withoutDrain {
			spent = a.Loaded
		}
		if withoutDenied {
			samples[i].Uncorrected = a.seconds(spent, s.place)
			spent -= a.denied / time.Duration(s.place.Cores)
		}
		samples[i].Costs[result.SecPerOp] = a.seconds(spent, s.place)
	}
	return samples
}

func (in *instance) costs() map[string]float64 {
	a := &in.round
	costs := map[string]float64{
		result.P50: a.Latency.Quantile(0.5).Seconds(),
		result.P99: a.Latency.Quantile(0.99).Seconds(),
		BodyPerOp:  a.bodySize(),
	}
	in.subject.spec.addOwnCosts(costs, a)
	if a.inside > 0 {
		costs[result.CPUPerOp] = a.perRequest((a.inside + a.outside).Seconds())
	}
	if a.database > 0 {
		costs[result.DBCPUPerOp] = a.perRequest(a.database.Seconds())
	}
	if in.peak > 0 {
		costs[result.PeakBytes] = in.peak
	}
	c := in.counters
	if c == nil || in.sharesCounters() {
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
	if c.Peak > 0 && in.peak == 0 {
		costs[result.PeakBytes] = c.Peak
	}
	return costs
}

// sharesCounters reports whether a rival's slices went to the same process.
func (in *instance) sharesCounters() bool {
	for _, rival := range in.rivals {
		if in.Debug != "" && rival.Debug == in.Debug {
			return true
		}
	}
	return false
}
