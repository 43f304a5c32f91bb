package load

import (
	"math"
	"strconv"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Recorder adds up the snapshots of one run, from any number of generators
// and in any order, in memory that does not grow with the run.
type Recorder struct {
	plan     Plan
	names    []string
	total    Tally
	timeline timeline
	workers  int
	last     time.Duration
}

// NewRecorder starts the record of a run of plan.
func NewRecorder(plan Plan) *Recorder {
	names, _ := plan.groups()
	return &Recorder{plan: plan.withDefaults(), names: names}
}

// Add takes in a snapshot, and keeps no reference to it.
func (r *Recorder) Add(s *Snapshot) {
	r.total.Merge(&s.Tally)
	r.timeline.add(s)
	r.last = max(r.last, s.Last)
	if s.Tick == 0 {
		r.workers += s.Workers
	}
}

// Progress is a glance at a run that is under way.
type Progress struct {
	// Asked is the pace of the run, or of the search's current step.
	Asked        Pace
	Elapsed      time.Duration
	Done, Failed int64
	Recent
}

// Progress describes the run so far.
func (r *Recorder) Progress() Progress {
	t := &r.total
	_, paced := t.paced()
	return Progress{
		Asked: r.plan.Pace, Elapsed: time.Duration(r.timeline.ticks) * TickLength,
		Done: paced.OK + paced.Failed, Failed: paced.Failed, Recent: r.timeline.latest(),
	}
}

// Result describes the run so far. Requests still in flight count as unfinished.
func (r *Recorder) Result() *result.Load {
	t := &r.total
	// An interrupt may come long after the last response, or before the first.
	elapsed := r.last
	if sent, paced := t.paced(); sent > paced.OK+paced.Failed {
		elapsed = max(elapsed, t.Worked/time.Duration(max(r.workers, 1)))
	}
	out := &result.Load{
		Seconds: elapsed.Seconds(), Rate: perSecond(t.OK, elapsed), BodyBytes: t.BodyBytes,
		Requests: t.counts(t.Sent, t.Unsent),
		Status:   map[string]int64{}, Errors: map[string]int64{}, ErrorExamples: map[string]string{},
		OnlyRedirects: r.plan.OnlyRedirected(t), CutUploads: t.CutUploads, Suspended: t.Suspended.Seconds(),
		BodyMismatches: t.BodyMismatches, Retries: t.Retries, Reconnects: t.Reconnects,
		Latency: summarise(&t.Latency), FailureLatency: summariseIfAny(&t.FailureLatency),
		Percentiles: curve(&t.Latency), Histogram: bars(&t.Latency), Timeline: r.timeline.moments(elapsed),
		Asked: r.plan.asked(), Server: r.Server(),
		Generator: result.Generator{
			Workers: r.workers, CPU: t.CPU.Seconds(), Busy: t.Busy(), Lateness: summariseIfAny(&t.Lateness),
			Limited: t.Limited() && t.OK > 0 && elapsed >= TickLength, // a shorter run is mostly its start
		},
	}
	if r.plan.Journey != nil {
		out.Journeys = t.Journeys.result(t.Unsent, elapsed)
	}
	if r.plan.Stream {
		out.Streams = t.Streams.result(elapsed)
	}
	if t.Sent > 0 {
		out.Generator.CPUPerRequest = new(t.CPU.Seconds() / float64(t.Sent))
	}
	for status, n := range t.Status {
		out.Status[strconv.Itoa(status)] = n
	}
	for class, f := range t.Errors {
		out.Errors[class], out.ErrorExamples[class] = f.Count, f.Example
	}
	for i, name := range r.names {
		g := t.target(i)
		out.Targets = append(out.Targets, result.Target{
			Name: name, OK: g.OK, Failed: g.Failed, Rate: perSecond(g.OK, elapsed), BodyBytes: g.BodyBytes, Latency: summarise(&g.Latency),
		})
	}
	return out
}

func (p Plan) asked() result.Asked {
	a := result.Asked{
		Target: targetName(p.Targets[0]), Protocol: "HTTP/1.1", Connections: p.Connections, Pipeline: p.Pipeline,
		Seconds: p.Duration.Seconds(), Requests: p.Requests, Rate: p.Rate.Mean(), Timeout: p.Timeout.Seconds(),
	}
	if p.Journey != nil {
		a.Target = p.Journey.Name
	}
	if p.HTTP2 {
		a.Protocol = "HTTP/2"
	}
	if p.Rate.From != p.Rate.To {
		a.RampFrom, a.RampTo = p.Rate.From, p.Rate.To
	}
	return a
}

func perSecond(n int64, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return float64(n) / d.Seconds()
}

func summarise(h *Histogram) result.Latency {
	if h.Count() == 0 {
		return result.Latency{}
	}
	at := func(q float64) *float64 { return new(h.Quantile(q).Seconds()) }
	return result.Latency{
		Mean: new(h.Mean().Seconds()),
		P50:  at(0.5), P75: at(0.75), P90: at(0.9), P95: at(0.95), P99: at(0.99), P999: at(0.999), Max: at(1),
	}
}

func summariseIfAny(h *Histogram) *result.Latency {
	if h.Count() == 0 {
		return nil
	}
	return new(summarise(h))
}

// curve lists percentiles as far into the tail as there are samples to tell them from the maximum.
func curve(h *Histogram) (points []result.Percentile) {
	if h.Count() == 0 {
		return nil
	}
	for _, percent := range []float64{0, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.8, 99.9, 99.95, 99.99, 99.995, 99.999, 99.9999, 100} {
		if percent <= 99 || percent == 100 || rankOf(percent/100, h.Count()) < h.Count() {
			points = append(points, result.Percentile{Percent: percent, Seconds: h.Quantile(percent / 100).Seconds()})
		}
	}
	return points
}

// bars regroups a histogram into as many buckets as a screen can show.
func bars(h *Histogram) []result.Bucket {
	if h.Count() == 0 {
		return nil
	}
	const (
		most      = 20
		narrowest = 1.02 // or neighbouring bounds would print alike
	)
	low, high := float64(max(h.min, 1)), float64(max(h.max, 1))
	span := math.Log(high / low)
	n := max(min(most, int(span/math.Log(narrowest))), 1)
	out := make([]result.Bucket, n)
	edge := func(i int) float64 { return low * math.Exp(span*float64(i)/float64(n)) / 1e9 }
	for i := range out {
		out[i].From, out[i].To = edge(i), edge(i+1)
	}
	i := 0
	for bucket, count := range h.filled() {
		for i < n-1 && float64(h.valueOf(bucket))/1e9 >= out[i].To {
			i++
		}
		out[i].Count += count
	}
	return out
}
