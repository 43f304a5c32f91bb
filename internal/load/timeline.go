package load

import (
	"encoding/binary"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// maxStretches is about as many points as a chart can show.
	maxStretches = 240
	// A stretch keeps one count for this many of a Histogram's buckets: 3% wide.
	coarseness = 32
	// RecentLength is what "recent" means while a run goes: long enough for a p99
	// at a modest rate, short enough to show a change.
	RecentLength = 5 * time.Second
	recentTicks  = int(RecentLength / TickLength)
)

// timeline holds a run in equal stretches. When there are too many, neighbours merge.
type timeline struct {
	stretches []stretch
	shift     int // a stretch is 2^shift ticks
	ticks     int // seen so far
	// recent holds the last ticks one by one, however wide the stretches have become.
	recent [recentTicks + 1]stretch
	server serverLog
}

type stretch struct {
	ok, failed, bytes int64
	// latencies is a packed spread. Plain counts would be most of what a long run holds.
	latencies []byte
	server    serverStretch
}

// spread counts latencies in coarse buckets.
type spread [buckets / coarseness]int64

// pack writes two varints for each filled bucket: its distance from the last, and its count.
func (s *spread) pack(dst []byte) []byte {
	packed, last := make([]byte, 0, 1<<10), 0 // on the stack, so that dst grows only once
	for i, n := range s {
		if n != 0 {
			packed, last = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(i-last)), uint64(n)), i
		}
	}
	return append(dst, packed...)
}

func (s *spread) addPacked(packed []byte) {
	next := func() uint64 {
		value, size := binary.Uvarint(packed)
		packed = packed[size:]
		return value
	}
	for i := uint64(0); len(packed) > 0; {
		i += next()
		s[i] += int64(next())
	}
}

// reach makes room for a tick.
func (t *timeline) reach(tick int) {
	for ; t.ticks <= tick; t.ticks++ {
		oldest := &t.recent[t.ticks%len(t.recent)]
		*oldest = stretch{latencies: oldest.latencies[:0]}
	}
	for tick>>t.shift >= maxStretches {
		t.halve()
	}
	for len(t.stretches) <= tick>>t.shift {
		t.stretches = append(t.stretches, stretch{})
	}
}

func (t *timeline) add(s *Snapshot) {
	t.reach(s.Tick)
	var latencies spread
	for bucket, n := range s.Latency.filled() {
		latencies[bucket/coarseness] += n
	}
	t.stretches[s.Tick>>t.shift].add(s.OK, s.Failed, s.BodyBytes, latencies)
	if t.ticks-s.Tick <= len(t.recent) { // an agent's tick may come late
		t.recent[s.Tick%len(t.recent)].add(s.OK, s.Failed, s.BodyBytes, latencies)
	}
}

// halve merges neighbours in place.
func (t *timeline) halve() {
	for i, s := range t.stretches {
		if i%2 == 0 {
			t.stretches[i/2] = s
		} else {
			t.stretches[i/2].merge(&s)
		}
	}
	t.stretches = t.stretches[:(len(t.stretches)+1)/2]
	t.shift++
}

func (s *stretch) add(ok, failed, bytes int64, latencies spread) {
	s.ok += ok
	s.failed += failed
	s.bytes += bytes
	latencies.addPacked(s.latencies)
	s.latencies = latencies.pack(s.latencies[:0])
}

func (s *stretch) merge(other *stretch) {
	var latencies spread
	latencies.addPacked(other.latencies)
	s.add(other.ok, other.failed, other.bytes, latencies)
	s.server.merge(other.server)
}

func (s *spread) quantile(q float64) *float64 {
	var count int64
	for _, n := range s {
		count += n
	}
	rank := rankOf(q, count)
	for i, n := range s {
		if rank -= n; rank <= 0 {
			return new(time.Duration(middleOf(i*coarseness + coarseness/2)).Seconds())
		}
	}
	return nil
}

func (t *timeline) width() time.Duration { return TickLength << t.shift }

// Recent describes the last RecentLength of a run.
type Recent struct {
	Rate float64
	// P50 and P99 are seconds, and nil without samples.
	P50, P99 *float64
}

// latest leaves out the newest tick, which some agents may not have reported yet.
func (t *timeline) latest() Recent {
	end := max(t.ticks-1, min(t.ticks, 1))
	start := max(end-recentTicks, 0)
	var ok int64
	var latencies spread
	for tick := start; tick < end; tick++ {
		s := &t.recent[tick%len(t.recent)]
		ok += s.ok
		latencies.addPacked(s.latencies)
	}
	return Recent{Rate: perSecond(ok, time.Duration(end-start)*TickLength), P50: latencies.quantile(0.5), P99: latencies.quantile(0.99)}
}

// Timeline returns the timeline so far. It is much cheaper than Result.
func (r *Recorder) Timeline() []result.Moment {
	return r.timeline.moments(time.Duration(r.timeline.ticks) * TickLength)
}

// moments describes a run of the given length. A last stretch of under half
// the width joins the one before, since its rate would be mostly noise.
func (t *timeline) moments(length time.Duration) []result.Moment {
	n := min(max(int((length+t.width()/2)/t.width()), 1), len(t.stretches))
	out := make([]result.Moment, n)
	for i := range out {
		s, from := t.stretches[i], time.Duration(i)*t.width()
		to := from + t.width()
		if i == n-1 {
			s, to = stretch{}, length
			for j := i; j < len(t.stretches); j++ {
				s.merge(&t.stretches[j])
			}
		}
		var latencies spread
		latencies.addPacked(s.latencies)
		out[i] = result.Moment{
			At: to.Seconds(), Rate: perSecond(s.ok, to-from), Failed: perSecond(s.failed, to-from), Bytes: perSecond(s.bytes, to-from),
			P50: latencies.quantile(0.5), P99: latencies.quantile(0.99), ServerMoment: s.server.moment(),
		}
	}
	return out
}
