package gobench

import (
	"context"
	"math"
	"time"
)

// A glimpse is a few short calls of each side in turn. The fastest of each is the least disturbed.
const (
	glimpseCall               = time.Millisecond
	glimpseCalls, glimpseTime = 4, 100 * time.Millisecond
	// A benchmark that comes after a changed one is measured if its two sides differ
	// by more than this in every try.
	afterChangedTolerance = 0.1
	afterChangedTries     = 5
)

// glimpseAll times both sides of every benchmark for some milliseconds, in two processes
// that go through the package in step.
func (s *survey) glimpseAll(ctx context.Context) {
	var tours []*tour
	var err error
	for _, items := range [][]item{s.base, s.head} {
		if err != nil {
			break
		}
		cmd := items[0].watchCommand(ctx)
		// One that takes far longer than it did alone waits for its rival's lock.
		slowest := time.Duration(0)
		for _, it := range items {
			slowest = max(slowest, it.took)
		}
		cmd.patience = min(cmd.patience, 5*time.Second+10*slowest)
		var t *tour
		if t, err = startTour(ctx, cmd, s.pattern, items); err == nil {
			tours = append(tours, t)
			defer func() { t.end(err) }()
		}
	}
	for _, v := range s.visits {
		var sides [2]*session
		for i := 0; i < len(sides) && err == nil; i++ {
			sides[i], err = tours[i].reach(v.name)
		}
		if err == nil {
			err = v.glimpse(sides)
			sides[0].order("skip")
			sides[1].order("skip")
		}
		if err != nil && v.afterChanged {
			v.doubt("it comes after a benchmark that runs changed code, and may use what that has left")
		}
	}
}

// cheapest is the lowest cost per iteration of any call.
type cheapest struct{ seconds, allocs float64 }

func (v *visit) glimpse(sides [2]*session) error {
	best := [2]cheapest{{math.Inf(1), math.Inf(1)}, {math.Inf(1), math.Inf(1)}}
	n := 1
	// Both get the same b.N, so that they leave the same state to later benchmarks.
	call := func() (longest time.Duration, err error) {
		for i, side := range sides {
			t, err := side.run(n)
			if err != nil {
				return 0, err
			}
			longest = max(longest, t.span)
			best[i] = cheapest{min(best[i].seconds, float64(t.wall+1)/float64(t.n)), min(best[i].allocs, float64(t.allocs)/float64(t.n))}
		}
		return longest, nil
	}
	for range afterChangedTries {
		for calls, start := 0, time.Now(); calls < glimpseCalls && (calls == 0 || time.Since(start) < glimpseTime); {
			took, err := call()
			if err != nil {
				return err
			}
			if calls++; took < glimpseCall/2 && n < maxN {
				n, calls = allowedN(min(float64(n)*float64(glimpseCall)/float64(took+1), 100*float64(n))), 0
			}
		}
		v.reach.Glimpsed, v.reach.Glimpse = true, math.Log(best[1].seconds/best[0].seconds)
		allocs := math.Abs(best[1].allocs - best[0].allocs)
		if !v.afterChanged || math.Abs(v.reach.Glimpse) <= afterChangedTolerance && allocs < max(0.5, best[0].allocs/100) {
			return nil
		}
	}
	v.doubt("its cost seems to differ after a benchmark that runs changed code")
	return nil
}
