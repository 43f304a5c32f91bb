package load

import (
	"slices"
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
	// counts are coarse latency buckets, from number first.
	first  int
	counts []int64
}

func (t *timeline) add(s *Snapshot) {
	t.ticks = max(t.ticks, s.Tick+1)
	for s.Tick>>t.shift >= maxStretches {
		merged := make([]stretch, (len(t.stretches)+1)/2, maxStretches)
		for i := range t.stretches {
			merged[i/2].merge(&t.stretches[i])
		}
		t.stretches = merged
		t.shift++
	}
	for len(t.stretches) <= s.Tick>>t.shift {
		t.stretches = append(t.stretches, stretch{})
	}
	to := &t.stretches[s.Tick>>t.shift]
	to.merge(&stretch{ok: s.OK, failed: s.Failed, bytes: s.BodyBytes})
	if h := &s.Latency; h.Count() > 0 {
		to.cover(bucketOf(h.min)/coarseness, bucketOf(h.max)/coarseness+1)
		for bucket, n := range h.filled() {
			to.counts[bucket/coarseness-to.first] += n
		}
	}
}

// cover makes room for the coarse buckets from first up to end.
func (s *stretch) cover(first, end int) {
	if len(s.counts) == 0 {
		s.first = first
	}
	if first < s.first {
		s.counts, s.first = slices.Concat(make([]int64, s.first-first), s.counts), first
	}
	s.counts = append(s.counts, make([]int64, max(end-s.first-len(s.counts), 0))...)
}

func (s *stretch) merge(other *stretch) {
	s.ok += other.ok
	s.failed += other.failed
	s.bytes += other.bytes
	if len(other.counts) > 0 {
		s.cover(other.first, other.first+len(other.counts))
	}
	for i, n := range other.counts {
		s.counts[other.first-s.first+i] += n
	}
}

func (s *stretch) quantile(q float64) *float64 {
	var count int64
	for _, n := range s.counts {
		count += n
	}
	rank := rankOf(q, count)
	for i, n := range s.counts {
		if rank -= n; rank <= 0 {
			return new(time.Duration(middleOf((s.first+i)*coarseness + coarseness/2)).Seconds())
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
