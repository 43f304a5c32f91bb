package httpbench

import (
	"fmt"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// curvePercents are spaced for a chart whose axis stretches the tail.
var curvePercents = []float64{0, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.8, 99.9, 99.95, 99.99, 100}

// Describe implements compare.Subject.
func (s *subject) Describe(index int, c *result.Comparison) {
	baseline, v := s.variants[0], s.variants[index]
	if c.Verdict == result.Invalid || c.Rounds == 0 {
		return
	}
	c.Mode, c.ModeReason = fmt.Sprintf("slices of %v", s.method.slice), s.method.reason
	if s.method.whole {
		c.Mode = fmt.Sprintf("whole runs of %v", s.method.slice)
	}
	c.Latency = &result.LatencyCurves{Baseline: curve(&baseline.total.Latency), Variant: curve(&v.total.Latency)}

	j := judgement{subject: s, Comparison: c, pair: []*variant{baseline, v}}
	j.answers()
	j.late()
	if slices.Contains([]string{result.SecPerOp, result.P50, result.P99}, c.Primary) {
		j.collections()
		if s.spec.open() {
			j.rate()
		} else {
			j.generator()
			j.charges()
		}
	}
	if !s.built() {
		j.warn("the servers were not restarted between rounds, so the interval leaves out how one process differs from the next; --server covers that")
	}
}

func curve(h *load.Histogram) []result.Percentile {
	points := make([]result.Percentile, len(curvePercents))
	for i, p := range curvePercents {
		points[i] = result.Percentile{Percent: p, Seconds: h.Quantile(p / 100).Seconds()}
	}
	return points
}

// judgement asks whether the measurement of a pair supports its verdict.
type judgement struct {
	*result.Comparison
	subject *subject
	pair    []*variant
}

func (j judgement) warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// withdraw takes the verdict back if the condition holds, and otherwise warns.
func (j judgement) withdraw(condition bool, format string, args ...any) {
	if !condition || !j.Verdict.Decided() {
		j.warn(format, args...)
		return
	}
	j.Verdict, j.Reason = result.Inconclusive, fmt.Sprintf(format, args...)
}

// outweighs reports whether an error of the given size could overturn the verdict.
func (j judgement) outweighs(doubt float64) bool {
	return j.Change == nil || doubt > max(j.Margin, math.Abs(math.Log1p(*j.Change))/4)
}

// those names the variants of the pair for which has is true.
func (j judgement) those(has func(*variant) bool) (names string, both bool) {
	switch a, b := j.pair[0], j.pair[1]; {
	case has(a) && has(b):
		return a.Name + " and " + b.Name, true
	case has(a):
		return a.Name, false
	case has(b):
		return b.Name, false
	}
	return "", false
}

func (j judgement) answers() {
	for _, v := range j.pair {
		if v.total.Failed > 0 {
			j.warn("%s: %s", v.Name, j.subject.secrets.scrub(failures(&v.total.Tally).Error()))
		}
		if v.blind != nil {
			j.warn("%s: no allocation counts, since %s; check --debug", v.Name, j.subject.secrets.scrub(v.blind.Error()))
		}
	}
	baseline, variant := &j.pair[0].total, &j.pair[1].total
	if !j.subject.spec.AnySize && muchSmaller(baseline, variant) {
		j.warn("%s answers %.0f bytes where %s answers %.0f; check that they do the same work", j.Variant, variant.bodySize(), j.Baseline, baseline.bodySize())
	}
}

func (j judgement) generator() {
	names, both := j.those(func(v *variant) bool { return v.total.generatorBound(j.subject.place) })
	if names == "" {
		return
	}
	j.Understated = true
	advice := "compare on more cores"
	if j.pair[0].total.inside > 0 {
		advice = "compare with --metric " + result.CPUPerOp + ", or on more cores"
	}
	j.withdraw(both || j.Verdict == result.Same, "the load generator was the limit for %s, so throughput understates any difference; %s", names, advice)
}

// charges doubts the price of work that was put off, where it is only a guess.
func (j judgement) charges() {
	place := j.subject.place
	var shares [2]float64
	sure := true
	for i, v := range j.pair {
		shares[i] = v.total.share(v.total.charge(place))
		if shares[i] > maxSpill {
			j.warn("%s is charged %s more time for work that it did after its load had ended, which a plain load test would not show", v.Name, percent(shares[i]))
		}
		sure = sure && (v.total.saturated(place) || math.Abs(shares[i]) < j.Margin)
	}
	// Only --slice keeps slices too short for what is done outside them.
	sure = sure && (j.subject.method.whole || j.subject.spec.Slice == 0)
	if doubt := math.Abs(shares[1] - shares[0]); !sure && doubt > j.Margin {
		j.withdraw(j.outweighs(doubt), "%s of the change is an estimate, for work that a server did after its requests were answered; confirm it with --slice 10s and a larger --budget",
			percent(doubt))
	}
}

func (j judgement) late() {
	if j.subject.method.whole || j.subject.flushes {
		return
	}
	for _, v := range j.pair {
		if v.habit.unseen > j.Margin {
			j.warn("%s did background work worth %s of its load %v after its start, which rounds are too short to include; --slice %v would",
				v.Name, percent(v.habit.unseen), tidy(v.habit.period), tidy(max(longRun, 2*v.habit.period)))
		}
	}
}

// collections doubts rounds that end before a costly collector has had its turn.
func (j judgement) collections() {
	length := j.subject.method.length()
	for _, v := range j.pair {
		if v.gc.share > j.Margin && length < v.gc.interval {
			j.withdraw(j.outweighs(v.gc.share), "%s spends about %s of its time on a collection every %v, and a round lasts %v; raise --budget",
				v.Name, percent(v.gc.share), tidy(v.gc.interval), length)
		}
	}
}

// rate checks that an open loop measured the servers below their capacity.
func (j judgement) rate() {
	rate := j.subject.spec.Load.Rate.From
	names, both := j.those(func(v *variant) bool {
		return float64(v.total.Unsent) > failureLimit*float64(v.total.Sent) || v.capacity > 0 && v.capacity < rate
	})
	if names != "" {
		j.withdraw(both || j.Verdict == result.Same,
			"%s cannot keep up with %g requests a second, so latency grows for as long as the load lasts; lower --rate, or raise --connections", names, rate)
		return
	}
	q, advice := 0.99, "use a quieter machine, or --metric "+result.P50
	if j.Primary == result.P50 {
		q, advice = 0.5, "use a quieter machine, or leave out --rate"
	}
	names, both = j.those(func(v *variant) bool { return 2*v.total.Lateness.Quantile(q) > v.total.Latency.Quantile(q) })
	if both {
		j.withdraw(j.Verdict == result.Same, "the load generator's own lateness is over half of the %s of %s; %s", j.Primary, names, advice)
	}
	if n := rate * j.subject.method.length().Seconds(); j.Primary == result.P99 && n < tailRequests/4 {
		j.warn("each round's p99 rests on %.0f requests, and so is close to its maximum; raise --rate or --budget", n)
	}
}
