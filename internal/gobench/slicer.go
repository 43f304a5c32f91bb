package gobench

import "time"

// slicer runs one call of a benchmark a slice at a time, frozen in between.
type slicer struct {
	*session
	n int
	// expected is the span of the call, by which progress is judged.
	expected time.Duration
	// result is nil until the call has ended.
	result *timing

	frozenAt time.Time
	cpu      time.Duration // used up to frozenAt
	stolen   time.Duration // in the last slice, and not yet told to the child
	ran      time.Duration

	// idle counts the slices at whose end the benchmark was waiting for something.
	slices, idle int
}

// slice brings a call to its gate, and freezes it there.
func (s *session) slice(c call, expected time.Duration) (*slicer, error) {
	c.sliced = true
	t, err := s.begin(c)
	if err != nil {
		return nil, err
	}
	sl := &slicer{session: s, n: c.n, expected: max(expected, 1), result: t}
	if t == nil {
		sl.freeze()
		s.order("go")
	}
	return sl, nil
}

func (s *slicer) freeze() (busy bool) {
	s.frozenAt, busy = s.Freeze()
	s.cpu, _ = s.CPU()
	return busy
}

// step lets the benchmark work for d, or to its end.
func (s *slicer) step(d time.Duration) (done bool, err error) {
	if s.result != nil {
		return true, nil
	}
	start, cpuBefore := time.Now(), s.cpu
	s.clock.add(start.Sub(s.frozenAt), s.stolen)
	s.Thaw()
	if s.speaksWithin(d) {
		s.result, err = s.await(s.n)
		return true, err
	}
	waiting := !s.freeze()

	wall, cpu := s.frozenAt.Sub(start), s.cpu-cpuBefore
	s.stolen = max(0, wall-cpu)
	s.slices++
	// The threads are not all seen at one instant, so the CPU time must agree.
	if waiting && s.stolen > wall/10 {
		s.idle++
		s.ran += wall
	} else {
		s.ran += wall - s.stolen
	}
	if s.ran > s.patience {
		s.giveUp()
		_, err = s.await(s.n)
		return true, err
	}
	return false, nil
}

func (s *slicer) progress() float64 { return float64(s.ran) / float64(s.expected) }
