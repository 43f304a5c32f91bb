package httpbench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// With a journey an op is one walk through it, and with streams it is one event.

// GapP99 is the unit of the gaps between a stream's events.
const GapP99 = "gap-p99-sec"

func (s Spec) level() result.Level {
	switch {
	case s.Load.Journey != nil:
		return result.Journey
	case s.Load.Stream:
		return result.Stream
	}
	return result.HTTP
}

// delay is what a journey waits beside its requests. No latency includes it.
func (s Spec) delay() time.Duration {
	if s.Load.Journey == nil {
		return 0
	}
	return s.Load.Journey.Delay
}

// ops counts what succeeded. A stream may be cut at any length, so its events count.
func (a *account) ops() int64 {
	if a.Streams.Events > 0 {
		return a.Streams.Events
	}
	return a.OK
}

// addOwnCosts adds the metrics that only journeys or streams have.
func (s Spec) addOwnCosts(costs map[string]float64, a *account) {
	if s.Load.Stream {
		costs[GapP99] = a.Streams.Gaps.Quantile(0.99).Seconds()
	}
	for i := 0; s.Load.Journey != nil && i < len(a.Targets); i++ {
		costs[stepUnit(i)] = a.Targets[i].Latency.Quantile(0.5).Seconds()
	}
}

func stepUnit(step int) string { return fmt.Sprintf("step%d-%s", step+1, result.P50) }

// units lists all that the servers report.
func (s Spec) units() []string {
	all := slices.Clone(units)
	if s.Load.Stream {
		all = append(all, GapP99)
	}
	for i := 0; s.Load.Journey != nil && i < len(s.Load.Journey.Steps); i++ {
		all = append(all, stepUnit(i))
	}
	return all
}

// journeyFailures is failures for a tally of journeys. causes are its errors.
func journeyFailures(t *load.Tally, causes []string) error {
	var places []string
	for _, reason := range slices.Sorted(maps.Keys(t.Journeys.Failures)) {
		places = append(places, fmt.Sprintf("%d at %s", t.Journeys.Failures[reason], reason))
	}
	return fmt.Errorf("%d of %d journeys failed: %s", t.Failed, t.OK+t.Failed, strings.Join(append(places, causes...), "; "))
}

// cutShare is by how much the count of events may be short: a stream that is cut may be
// just about to send one.
func (a *account) cutShare() float64 {
	return float64(a.Streams.Cut) / float64(max(a.Streams.Events, 1))
}

// flowLength is the slice length at which cutShare would be half the margin.
func (a *account) flowLength(margin float64) time.Duration {
	return time.Duration(a.cutShare() * float64(a.Elapsed) / float64(max(a.slices, 1)) / (margin / 2))
}

// streams adds the doubts and warnings about streams that were cut at the end of a slice.
func (n *notes) streams() {
	spec, slice := n.subject.spec, n.subject.schedule().slice
	shares := [2]float64{-n.pair[0].total.cutShare(), -n.pair[1].total.cutShare()}
	if most := -min(shares[0], shares[1]); most > spec.Margin/2 && strings.HasSuffix(spec.Primary, "/op") {
		n.doubt(shares, "in turns of %v, one event more in each stream would be %s more; raise --budget or --slice, or compare %s", slice, percent(most), GapP99)
	}
	if names, _ := n.sidesWith(0, func(v *variant) bool { return 2*v.total.Streams.Cut > v.total.OK }); names != "" && spec.Slice == 0 {
		n.warn("most streams of %s were ended after %v, so only their beginnings were measured; a longer --slice sees more of them", names, slice)
	}
}
