package load

import (
	"cmp"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Reading is one look inside the server that is being loaded.
type Reading struct {
	// Heap holds garbage too, and the next collection is due when it reaches HeapGoal.
	Heap, HeapGoal float64
	// These count from the server's start. Pause is seconds.
	Allocated, Collections, Pause float64
	Goroutines                    float64
	// A problem is why the goroutines, or all the rest, could not be read.
	HeapProblem, GoroutinesProblem string
}

// serverLog is what all readings add up to.
type serverLog struct {
	result.Server
	// previous is the last reading of the heap, made in previousTick.
	previous     Reading
	previousTick int
}

// serverStretch holds the readings of one stretch. Zero stands for none.
type serverStretch struct {
	mostHeap, mostGoroutines, leastGoroutines float64
	// floor and goal are the least heap and heap goal of the readings that followed a collection.
	floor, goal float64
	// collections took place in this many ticks.
	collections float64
	ticks       int
}

func (s *serverStretch) merge(other serverStretch) {
	least := func(a, b float64) float64 { return cmp.Or(min(a, b), a, b) }
	*s = serverStretch{
		mostHeap: max(s.mostHeap, other.mostHeap), mostGoroutines: max(s.mostGoroutines, other.mostGoroutines),
		leastGoroutines: least(s.leastGoroutines, other.leastGoroutines), floor: least(s.floor, other.floor), goal: least(s.goal, other.goal),
		collections: s.collections + other.collections, ticks: s.ticks + other.ticks,
	}
}

func (s *serverStretch) moment() result.ServerMoment {
	known := func(v float64) *float64 {
		if v == 0 {
			return nil
		}
		return new(v)
	}
	m := result.ServerMoment{Heap: known(s.mostHeap), HeapFloor: known(s.floor), Goroutines: known(s.mostGoroutines)}
	if s.ticks > 0 {
		m.Collections = new(s.collections / (time.Duration(s.ticks) * TickLength).Seconds())
	}
	return m
}

// AddReading puts a reading on the timeline, at the newest snapshot. There must be one.
func (r *Recorder) AddReading(reading Reading) {
	t, log := &r.timeline, &r.timeline.server
	var s serverStretch
	if note(&log.Goroutines, reading.Goroutines, reading.GoroutinesProblem) {
		s.mostGoroutines, s.leastGoroutines = reading.Goroutines, reading.Goroutines
	}
	if note(&log.Heap, reading.Heap, reading.HeapProblem) {
		s.mostHeap = reading.Heap
		switch before := log.previous; {
		case log.Heap.Readings == 1:
		case reading.Allocated < before.Allocated || reading.Collections < before.Collections:
			log.Restarts++
		default:
			if s.collections, s.ticks = reading.Collections-before.Collections, t.ticks-log.previousTick; s.collections > 0 {
				s.floor, s.goal = reading.Heap, reading.HeapGoal
			}
			log.Collections += int64(s.collections)
			log.Pause += reading.Pause - before.Pause
		}
		log.previous, log.previousTick = reading, t.ticks
	}
	t.stretches[len(t.stretches)-1].server.merge(s)
}

// note counts a reading, and reports whether it has a value.
func note(g *result.Gauge, value float64, problem string) bool {
	if problem != "" {
		g.Missed, g.Problem = g.Missed+1, cmp.Or(g.Problem, problem)
		return false
	}
	g.Readings, g.Last = g.Readings+1, &value
	if g.Peak == nil || value > *g.Peak {
		g.Peak = &value
	}
	return true
}

// Server sums up the readings so far, and is nil if there were none.
func (r *Recorder) Server() *result.Server {
	if h := &r.timeline.server.Heap; h.Readings+h.Missed == 0 {
		return nil
	}
	s := r.timeline.server.Server
	judge := func(g *result.Gauge, growth func() (*result.Growth, string)) {
		switch {
		case s.Restarts > 0:
			g.Unjudged = "the server restarted"
		case r.plan.Rate.To > r.plan.Rate.From:
			g.Unjudged = "the load was rising"
		case g.Readings < fewestReadings:
			g.Unjudged = tooFewReadings
		default:
			g.Growth, g.Unjudged = growth()
		}
	}
	judge(&s.Heap, r.timeline.heapGrowth)
	judge(&s.Goroutines, r.timeline.goroutineGrowth)
	return &s
}
