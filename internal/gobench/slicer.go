package gobench

import (
	"runtime"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// slicer runs one call of a benchmark a slice at a time, frozen in between.
type slicer struct {
	*session
	n int
	// expected is the span of the call, by which progress is judged.
	expected time.Duration
	// cpus is how many the process may use, and core the one on which it wakes.
	cpus, core int
	// result is nil until the call has ended.
	result *timing

	frozen proc.Frozen
	cpu    time.Duration // used until it was frozen
	stolen time.Duration // in the last slice, and not yet told to the child
	// ran and lost add up the slices' time: the benchmark's own, and other programs'.
	ran, lost time.Duration

	// idle counts the slices at whose end the benchmark was waiting for something.
	slices, idle int
}

// slice brings a call to the start of its timed work, and freezes it there.
func (s *session) slice(c call, expected time.Duration) (*slicer, error) {
	// Portable mode cannot see threads, and so cannot tell a benchmark's own waiting
	// from a busy machine.
	c.corrected = !proc.Portable()
	t, err := s.begin(c)
	if err != nil {
		return nil, err
	}
	sl := &slicer{session: s, n: c.n, expected: max(expected, 1), cpus: runtime.NumCPU(), result: t}
	if t == nil {
		sl.freeze()
		s.order("go")
	}
	return sl, nil
}

func (s *slicer) freeze() {
	s.frozen = s.Freeze()
	s.cpu, _ = s.CPU()
}

// step lets the benchmark work for d, or to its end.
func (s *slicer) step(d time.Duration) (done bool, err error) {
	if s.result != nil {
		return true, nil
	}
	start, before, cpuBefore := time.Now(), s.frozen, s.cpu
	s.clock.add(start.Sub(before.Stopped), s.stolen)
	s.Thaw(before, s.core)
	if s.speaksWithin(d) {
		if s.result, err = s.await(s.n); s.result != nil {
			if s.result.lost = float64(s.lost) / float64(max(s.ran+s.lost, 1)); s.result.byClock {
				s.result.starved = s.result.lost
			}
		}
		return true, err
	}
	s.freeze()
	s.frozen.Rank(before)

	wall, cpu := s.frozen.At.Sub(start), s.cpu-cpuBefore
	own := proc.Undisturbed(wall, cpu, s.frozen.Since(before), s.cpus)
	// Count up to when the last thread stopped, or the child's clock might run backwards.
	s.stolen = s.frozen.Stopped.Sub(start) - own
	s.slices++
	if !proc.Portable() && !s.frozen.Busy() && cpu < wall {
		s.idle++
		s.ran += wall
	} else {
		s.ran, s.lost = s.ran+own, s.lost+wall-own
	}
	if s.ran > s.patience {
		s.giveUp()
		_, err = s.await(s.n)
		return true, err
	}
	return false, nil
}

func (s *slicer) progress() float64 { return float64(s.ran) / float64(s.expected) }
