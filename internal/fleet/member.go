package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// member is what a coordinator knows of one agent.
type member struct {
	id, name string
	// held is set once it has granted the lease, and lost says why it is no longer of use.
	held bool
	lost string
	// silent adds up the beats since its last status. Unlike a clock, it stands
	// still while the coordinator itself is held up.
	silent time.Duration
	share
}

// share is a member's part in the current run.
type share struct {
	phase phase
	// planned is how many bytes of the plan it has.
	planned int
	// whole is set once all its counts are in. To lose it after that loses nothing.
	whole bool
	clock clockGap
	// start is on the agent's clock.
	start, late time.Duration

	// have is how many bytes of its stream have arrived. pending is the last line, if it is incomplete.
	have     int64
	pending  []byte
	ticks    int
	recorder *load.Recorder
}

// clockGap brackets how far an agent's clock is ahead of the coordinator's. The
// agent read its clock after an order left and before the status came back, so
// the middle is wrong by at most half the shortest round trip.
type clockGap struct {
	least, most time.Duration
	samples     int
}

func (g *clockGap) add(sent, read, received time.Duration) {
	if g.samples == 0 {
		g.least, g.most = read-received, read-sent
	}
	g.least, g.most = max(g.least, read-received), min(g.most, read-sent)
	g.samples++
}

func (g *clockGap) middle() time.Duration { return g.least + g.width()/2 }
func (g *clockGap) width() time.Duration  { return g.most - g.least }

var errMalformed = errors.New("its counts could not be read")

// take passes on each snapshot that a status completes, exactly once.
func (s *share) take(from status, emit func(*load.Snapshot)) error {
	s.late = max(s.late, from.Late)
	if known := s.have - from.Offset; known >= 0 && known < int64(len(from.data)) {
		s.pending = append(s.pending, from.data[known:]...)
		s.have += int64(len(from.data)) - known
	}
	for {
		line, rest, whole := bytes.Cut(s.pending, []byte("\n"))
		if !whole {
			break
		}
		var snapshot load.Snapshot
		if json.Unmarshal(line, &snapshot) != nil || snapshot.Tick != s.ticks {
			return errMalformed
		}
		s.pending, s.ticks = rest, s.ticks+1
		// Load that began late must not count as if it had overlapped the rest.
		if snapshot.Last > 0 {
			snapshot.Last += s.late
		}
		emit(&snapshot)
		snapshot.Targets = nil // an agent's own result is not broken down by target
		s.recorder.Add(&snapshot)
	}
	if len(s.pending) > maxBacklog {
		return errMalformed
	}
	if from.Phase < ended || s.have == from.Length {
		s.phase = max(s.phase, from.Phase)
		s.whole = s.whole || from.Phase == ended && from.Failure == ""
	}
	return nil
}

func (m *member) result() result.Agent {
	r := m.recorder.Result()
	return result.Agent{Name: m.name, Requests: r.Requests, Rate: r.Rate, Latency: r.Latency, Generator: r.Generator, Lost: !m.whole}
}
