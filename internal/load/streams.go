package load

import (
	"cmp"
	"time"

	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/result"
)

// eventStream is a response of an expected status, under Plan.Stream, that has begun to flow.
type eventStream struct {
	media.Events
	// first and last are when events came, and zero before any has.
	first, last int64
	// cut is set if twinlap ended it.
	cut bool
}

// StreamTally counts events as they arrive, not when their streams end.
type StreamTally struct {
	Events int64 `json:"events,omitempty"`
	// Cut counts the streams that were still healthy at the end.
	Cut        int64     `json:"cut,omitempty"`
	FirstEvent Histogram `json:"first_event"`
	Gaps       Histogram `json:"gaps"`
	// Lengths holds the streams that the server ended.
	Lengths Histogram `json:"lengths"`
}

func (t *StreamTally) merge(other *StreamTally) {
	t.Events += other.Events
	t.Cut += other.Cut
	t.FirstEvent.Merge(&other.FirstEvent)
	t.Gaps.Merge(&other.Gaps)
	t.Lengths.Merge(&other.Lengths)
}

func (t *StreamTally) reset() {
	t.Events, t.Cut = 0, 0
	t.FirstEvent.Reset()
	t.Gaps.Reset()
	t.Lengths.Reset()
}

func (t *StreamTally) result(elapsed time.Duration) *result.Streams {
	return &result.Streams{
		Events: t.Events, Rate: perSecond(t.Events, elapsed), Cut: t.Cut,
		FirstEvent: summarise(&t.FirstEvent), Gaps: summarise(&t.Gaps), Length: summarise(&t.Lengths),
	}
}

// receiveEvents takes a piece of a stream. Any byte is a sign of life, so the timeout begins anew.
func (w *worker) receiveEvents(f *flight, data []byte) {
	if len(data) == 0 || f.expired || !w.program.okStatus[f.status] || w.now-f.sent > int64(w.program.Timeout) {
		return
	}
	if f.sent = w.now; f.events == nil {
		f.events = &eventStream{Events: media.NewEvents(w.types.Name(f.mediaType))}
	}
	w.countEvents(f, f.events.Count(data))
}

func (w *worker) countEvents(f *flight, n int) {
	t, s := &w.tally.Streams, f.events
	t.Events += int64(n)
	for range n {
		if s.first == 0 {
			s.first = w.now
			t.FirstEvent.Record(time.Duration(w.now - f.due))
		} else {
			t.Gaps.Record(time.Duration(w.now - s.last))
		}
		s.last = w.now
	}
}

// endStream returns the latency of a stream that is ok: the time to its first event,
// since its length may be twinlap's own choice.
func (w *worker) endStream(f *flight) time.Duration {
	if f.events.cut {
		w.tally.Streams.Cut++
	} else {
		w.countEvents(f, f.events.End())
		w.tally.Streams.Lengths.Record(time.Duration(w.now - f.due))
	}
	return time.Duration(cmp.Or(f.events.first, w.now) - f.due)
}

// cutStreams ends the streams that have begun, and counts them as ok. Any other keeps its timeout.
func (c *conn) cutStreams() {
	changed := false
	for i := c.written - 1; i >= 0; i-- {
		if f := &c.flights[i]; f.events != nil && !f.expired {
			f.events.cut, changed = true, true
			c.w.answer(f)
			c.withdraw(i)
		}
	}
	if changed {
		c.settle()
	}
}
