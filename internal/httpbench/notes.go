package httpbench

import (
	"fmt"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// curvePercents are spaced for a chart whose axis stretches the tail.
var curvePercents = []float64{0, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.8, 99.9, 99.95, 99.99, 100}

var unbounded = math.Inf(1)

// Notes implements compare.Subject.
func (s *subject) Notes(index int, m compare.Method) compare.Notes {
	n := notes{subject: s, pair: [2]*variant{s.variants[0], s.variants[index]}}
	switch n.Mode = fmt.Sprintf("slices of %v", s.schedule().slice); {
	case m.Turns == compare.PlainRuns:
		n.Mode = "plain runs"
	case s.variants[0].brief > 0:
		n.Mode, n.ModeReason = "brief runs", "the servers are far apart"
		n.warn("the servers are so far apart that brief runs decided it, which may misread the size by a fifth; --slice 10s reads it finely")
	case m.Alone():
		n.Mode = fmt.Sprintf("whole runs of %v", s.schedule().slice)
	case s.spec.Slice > 0:
		n.ModeReason = "set by --slice"
	}
	n.Latency = &result.LatencyCurves{Baseline: curve(&n.pair[0].total.Latency), Variant: curve(&n.pair[1].total.Latency)}

	n.answers()
	n.sharing()
	n.streams()
	if slices.Contains([]string{result.SecPerOp, result.P50, result.P99, result.CPUPerOp}, s.spec.Primary) {
		n.overTime(m)
	}
	switch {
	case s.spec.Primary != result.SecPerOp && s.spec.Primary != result.P50 && s.spec.Primary != result.P99:
	case s.spec.open():
		n.rate()
	default:
		n.generator()
		n.charges(m)
	}
	if !s.started() {
		n.warn("the servers were not restarted between rounds, so the interval leaves out how one process differs from the next; --server covers that")
	} else if m.Aged && !m.Alone() {
		n.warn("the servers took long to be steady and were not restarted between rounds, so the interval leaves out how one process differs from the next")
	}
	return n.Notes
}

func curve(h *load.Histogram) []result.Percentile {
	points := make([]result.Percentile, len(curvePercents))
	for i, p := range curvePercents {
		points[i] = result.Percentile{Percent: p, Seconds: h.Quantile(p / 100).Seconds()}
	}
	return points
}

// notes gathers what is known of the baseline and one variant.
type notes struct {
	compare.Notes
	subject *subject
	pair    [2]*variant
}

func (n *notes) warn(format string, args ...any) {
	n.Warnings = append(n.Warnings, fmt.Sprintf(format, args...))
}

// doubt notes that each side's true cost may be higher than measured, by the
// logarithm of a factor, or lower if that is negative.
func (n *notes) doubt(higher [2]float64, format string, args ...any) {
	n.Doubts = append(n.Doubts, compare.Doubt{
		Reason: fmt.Sprintf(format, args...), Lower: max(0, higher[0], -higher[1]), Higher: max(0, -higher[0], higher[1]),
	})
}

// sidesWith names the sides for which has is true, and gives each an error of that size.
func (n *notes) sidesWith(size float64, has func(*variant) bool) (names string, errs [2]float64) {
	for side, v := range n.pair {
		if !has(v) {
			continue
		}
		if names != "" {
			names += " and "
		}
		names, errs[side] = names+v.Name, size
	}
	return names, errs
}

func (n *notes) answers() {
	for _, v := range n.pair {
		if v.total.Failed > 0 {
			n.warn("%s: %s", v.Name, failures(&v.total.Tally))
		}
		if v.counterErr != nil {
			n.warn("%s: no allocation counts, since %s; check --debug", v.Name, v.counterErr)
		}
		if v.total.CutUploads > 0 {
			n.warn("%s answered %d requests without reading their whole body; check that it does the work", v.Name, v.total.CutUploads)
		}
	}
	if a, b := n.pair[0], n.pair[1]; !n.subject.spec.AnySize && muchSmaller(&a.total, &b.total) {
		n.warn("%s answers %.0f bytes where %s answers %.0f; check that they do the same work", b.Name, b.total.bodySize(), a.Name, a.total.bodySize())
	}
}

// overTime adds doubts and warnings if rounds are too short to show the long-run cost.
func (n *notes) overTime(m compare.Method) {
	length := n.subject.schedule().length()
	for side, v := range n.pair {
		var errs [2]float64
		if v.trend != 0 {
			errs[side] = math.Copysign(unbounded, v.trend)
			n.doubt(errs, "%s was never steady: after %v of load, the cost of a request still moved by %+.0f%% within seconds; raise --budget, or find what keeps growing",
				v.Name, tidy(v.steadyAfter), 100*math.Expm1(v.trend))
			n.Doubts[len(n.Doubts)-1].Higher = unbounded // no gate may pass on it
		}
		if v.habit.behind {
			errs[side] = unbounded
			n.doubt(errs, "%s was still at work long after its load had ended, so not all that it puts off is counted; compare at a --rate that it keeps up with", v.Name)
		}
		if v.gc.share > n.subject.spec.Margin && length < v.gc.interval && !m.Aged {
			errs[side] = v.gc.share
			n.doubt(errs, "%s spends about %s of its time on a collection every %v, and a round lasts %v; raise --budget",
				v.Name, percent(v.gc.share), tidy(v.gc.interval), length)
		}
		if v.habit.late > n.subject.spec.Margin && !m.Alone() {
			n.warn("%s did work worth %s of its load later, which rounds are too short to include; --slice %v would",
				v.Name, percent(v.habit.late), tidy(max(blindRun, 2*v.habit.period)))
		}
	}
}

func (n *notes) generator() {
	names, errs := n.sidesWith(-unbounded, func(v *variant) bool { return v.total.generatorBound(n.subject.place) })
	if n.Understated = names != ""; !n.Understated {
		return
	}
	advice := "compare on more cores"
	if n.pair[0].total.inside > 0 {
		advice = "compare with --metric " + result.CPUPerOp + ", or on more cores"
	}
	n.doubt(errs, "the load generator was the limit for %s, so throughput understates any difference; %s", names, advice)
}

// charges warns of time charged for deferred work, and adds a doubt if the charge is
// only an estimate.
func (n *notes) charges(m compare.Method) {
	const noteworthy = 0.1
	spec, place := n.subject.spec, n.subject.place
	var shares [2]float64
	// Without --slice, slices grow until little work falls outside them.
	sure := m.Alone() || spec.Slice == 0
	for i, v := range n.pair {
		shares[i] = v.total.share(v.total.charge(place))
		if shares[i] > noteworthy {
			n.warn("%s is charged %s more time for work that it did after its load had ended, which a plain load test would not show", v.Name, percent(shares[i]))
		}
		sure = sure && (v.total.saturated(place) || math.Abs(shares[i]) < spec.Margin)
	}
	if gap := math.Abs(shares[1] - shares[0]); !sure && gap > spec.Margin {
		n.doubt([2]float64{math.Log1p(gap), math.Log1p(gap)}, "%s of the change is an estimate, for work that a server did after its requests were answered; confirm it with --slice 10s and a larger --budget",
			percent(gap))
	}
}

// rate checks that an open loop measured the servers below their capacity.
func (n *notes) rate() {
	spec := n.subject.spec
	rate := spec.Load.Rate.From
	names, errs := n.sidesWith(unbounded, func(v *variant) bool {
		return float64(v.total.Unsent) > failureLimit*float64(v.total.Sent) || v.capacity > 0 && v.capacity < rate
	})
	if names != "" {
		n.doubt(errs, "%s cannot keep up with %g requests a second, so latency grows for as long as the load lasts; lower --rate, or raise --connections", names, rate)
		return
	}
	q, advice := 0.99, "use a quieter machine, or --metric "+result.P50
	if spec.Primary == result.P50 {
		q, advice = 0.5, "use a quieter machine, or leave out --rate"
	}
	// A late generator can hide a difference but not create one, so the doubt has no size.
	if names, errs = n.sidesWith(-1, func(v *variant) bool { return 2*v.total.Lateness.Quantile(q) > v.total.Latency.Quantile(q) }); errs[0]*errs[1] > 0 {
		n.doubt([2]float64{}, "the load generator's own lateness is over half of the %s of %s; %s", spec.Primary, names, advice)
	}
	if requests := rate * n.subject.schedule().length().Seconds(); spec.Primary == result.P99 && requests < tailRequests/4 {
		n.warn("each round's p99 rests on %.0f requests, and so is close to its maximum; raise --rate or --budget", requests)
	}
}
