package compare

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// worker needs a fixed number of slices, and notes when it got each.
type worker struct {
	needs int
	clock *int
	times []int
}

func (w *worker) Slice(context.Context, time.Duration) (float64, bool, error) {
	*w.clock++
	w.times = append(w.times, *w.clock)
	return float64(len(w.times)) / float64(w.needs), len(w.times) == w.needs, nil
}

func TestAlternateSpreadsUnequalWorkOverTheSameTime(t *testing.T) {
	clock := 0
	workers := []*worker{{needs: 100, clock: &clock}, {needs: 300, clock: &clock}, {needs: 105, clock: &clock}}
	if err := Alternate(t.Context(), []Runner{workers[0], workers[1], workers[2]}, time.Millisecond, rand.New(rand.NewPCG(1, 1))); err != nil {
		t.Fatal(err)
	}
	for _, w := range workers {
		if len(w.times) != w.needs {
			t.Fatalf("a worker got %d slices of %d", len(w.times), w.needs)
		}
		for i, at := range w.times {
			if due := float64(clock*i) / float64(w.needs); math.Abs(float64(at)-due) > 6 {
				t.Fatalf("slice %d of %d came at %d, want about %.0f", i, w.needs, at, due)
			}
		}
	}
}
