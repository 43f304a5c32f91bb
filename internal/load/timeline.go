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
)

// timeline holds a run in equal stretches. When there are too many, neighbours merge.
type timeline struct {
	stretches []stretch
	shift     int // a stretch is 2^shift ticks
	ticks     int // seen so far
}

type stretch struct {
	ok, failed, bytes int64
	// latencies is a packed spread. Plain counts would be most of what a long run holds.
	latencies []byte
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

func (t *timeline) add(s *Snapshot) {
	t.ticks = max(t.ticks, s.Tick+1)
	for s.Tick>>t.shift >= maxStretches {
		t.halve()
	}
	for len(t.stretches) <= s.Tick>>t.shift {
		t.stretches = append(t.stretches, stretch{})
	}
	var latencies spread
	for bucket, n := range s.Latency.filled() {
		latencies[bucket/coarseness] += n
	}
	t.stretches[s.Tick>>t.shift].add(s.OK, s.Failed, s.BodyBytes, &latencies)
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

// add overwrites latencies.
func (s *stretch) add(ok, failed, bytes int64, latencies *spread) {
	s.ok += ok
	s.failed += failed
	s.bytes += bytes
	latencies.addPacked(s.latencies)
	s.latencies = latencies.pack(s.latencies[:0])
}

func (s *stretch) merge(other *stretch) {
	var latencies spread
	latencies.addPacked(other.latencies)
	s.add(other.ok, other.failed, other.bytes, &latencies)
}

func (s *stretch) quantile(q float64) *float64 {
	var latencies spread
	latencies.addPacked(s.latencies)
	var count int64
	for _, n := range &latencies {
		count += n
	}
	rank := rankOf(q, count)
	for i, n := range &latencies {
		if rank -= n; rank <= 0 {
			return new(time.Duration(middleOf(i*coarseness + coarseness/2)).Seconds())
		}
	}
	return nil
}

func (t *timeline) width() time.Duration { return TickLength << t.shift }

// recentRate covers about a second before the newest stretch, which may be unfinished.
func (t *timeline) recentRate() float64 {
	end := max(len(t.stretches)-1, min(len(t.stretches), 1))
	recent := t.stretches[max(end-max(int(time.Second/t.width()), 1), 0):end]
	var ok int64
	for _, s := range recent {
		ok += s.ok
	}
	return perSecond(ok, time.Duration(len(recent))*t.width())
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
		out[i] = result.Moment{
			At: to.Seconds(), Rate: perSecond(s.ok, to-from), Failed: perSecond(s.failed, to-from), Bytes: perSecond(s.bytes, to-from),
			P50: s.quantile(0.5), P99: s.quantile(0.99),
		}
	}
	return out
}
