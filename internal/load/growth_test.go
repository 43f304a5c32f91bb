package load

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

const megabyte = 1e6

// model is a server whose collector works as Go's does. Its functions take the share of the run that has passed.
type model struct {
	live       func(done float64) float64
	garbage    float64 // bytes a second
	limit      float64 // GOMEMLIMIT with GOGC=off, if set
	goroutines func(done float64) float64
}

func steady(level float64) func(float64) float64 { return func(float64) float64 { return level } }

func linear(from, to float64) func(float64) float64 {
	return func(done float64) float64 { return from + (to-from)*done }
}

// fillsBy rises evenly, and stops at end.
func fillsBy(end, from, to float64) func(float64) float64 {
	return func(done float64) float64 { return linear(from, to)(min(done/end, 1)) }
}

// approaches comes two thirds of the way in the time tau.
func approaches(tau, from, to float64) func(float64) float64 {
	return func(done float64) float64 { return linear(from, to)(1 - math.Exp(-done/tau)) }
}

// soak reads the model as a Poller would. Both quantities are unsteady by a few percent, and have bursts.
func (m model) soak(plan Plan, length time.Duration, seed uint64) *Recorder {
	rng, r := rand.New(rand.NewPCG(seed, 1)), NewRecorder(plan)
	unsteady := func(v float64) float64 {
		if rng.IntN(50) == 0 {
			v *= 1.5
		}
		return v * (1 + 0.06*rng.Float64())
	}
	ticks := int(length / TickLength)
	every := min(max(ticks/120, 1), 4)
	live := m.live(0)
	now := Reading{Heap: live * (1 + rng.Float64()), HeapGoal: max(2*live, 4<<20, m.limit)}
	for tick := 0; tick < ticks; tick += every {
		done := float64(tick) / float64(ticks)
		fresh := m.garbage*float64(every)*TickLength.Seconds()*(0.5+rng.Float64()) + max(m.live(done)-live, 0)
		live, now.Allocated, now.Heap = m.live(done), now.Allocated+fresh, now.Heap+fresh
		for now.Heap >= now.HeapGoal {
			left := unsteady(live)
			now.Heap, now.HeapGoal, now.Collections = left+now.Heap-now.HeapGoal, max(2*left, 4<<20), now.Collections+1
			if m.limit > 0 {
				now.HeapGoal = m.limit
			}
		}
		now.Goroutines = math.Round(unsteady(m.goroutines(done)))
		// What Add does for a snapshot, without the cost of its latencies.
		r.timeline.reach(tick)
		r.AddReading(now)
	}
	return r
}

func TestGrowthIsToldFromGarbageAndWarmUp(t *testing.T) {
	const seeds = 100
	idle := steady(130)
	for name, c := range map[string]struct {
		model
		heap, goroutines bool
	}{
		"a quick sawtooth":                {model: model{steady(20 * megabyte), 200 * megabyte, 0, idle}},
		"a sawtooth of a tiny heap":       {model: model{steady(megabyte), 50 * megabyte, 0, steady(8)}},
		"a slow sawtooth":                 {model: model{steady(50 * megabyte), 2 * megabyte, 0, idle}},
		"one long tooth":                  {model: model{steady(900 * megabyte), 0.5 * megabyte, 0, idle}},
		"a sawtooth under a memory limit": {model: model{steady(50 * megabyte), 100 * megabyte, 300 * megabyte, idle}},
		"a cache that fills early":        {model: model{fillsBy(0.3, 5*megabyte, 200*megabyte), 200 * megabyte, 0, fillsBy(0.3, 10, 900)}},
		"a cache that fills late":         {model: model{fillsBy(0.7, 5*megabyte, 200*megabyte), 200 * megabyte, 0, fillsBy(0.7, 10, 900)}},
		"a cache that fills quietly":      {model: model{fillsBy(0.5, megabyte, 200*megabyte), 0.1 * megabyte, 0, idle}},
		"a warm-up that tails off":        {model: model{approaches(0.25, 5*megabyte, 200*megabyte), 200 * megabyte, 0, approaches(0.25, 10, 900)}},
		"waves": {model: model{
			func(done float64) float64 { return (50 + 30*math.Sin(20*done)) * megabyte }, 200 * megabyte, 0,
			func(done float64) float64 { return 500 + 300*math.Sin(20*done) },
		}},
		"a leak among much garbage":   {model{linear(10*megabyte, 100*megabyte), 200 * megabyte, 0, idle}, true, false},
		"a leak with hardly any":      {model{linear(megabyte, 200*megabyte), 0.01 * megabyte, 0, idle}, true, false},
		"a leak under a memory limit": {model{linear(10*megabyte, 150*megabyte), 100 * megabyte, 300 * megabyte, idle}, true, false},
		"leaking goroutines":          {model{steady(20 * megabyte), 200 * megabyte, 0, linear(130, 600)}, false, true},
		"leaks that begin late": {model{
			func(done float64) float64 { return max(20, 300*done-100) * megabyte }, 400 * megabyte, 0,
			func(done float64) float64 { return max(130, 3000*done-1000) },
		}, true, true},
	} {
		for _, length := range []time.Duration{10 * time.Second, time.Minute, 10 * time.Minute} {
			var heap, goroutines int
			for seed := range uint64(seeds) {
				s := c.soak(fakePlan, length, seed).Server()
				if s.Heap.Growth != nil {
					heap++
				}
				if s.Goroutines.Growth != nil {
					goroutines++
				}
			}
			t.Logf("%-32s %6v: heap %3d, goroutines %3d", name, length, heap, goroutines)
			// A short run may miss a leak, and one burst in 50 falls on its last collection.
			wrong := func(found int, leaks bool) bool {
				if leaks {
					return length > time.Minute && found < 80
				}
				return found > 2 || length >= time.Minute && found > 0
			}
			if wrong(heap, c.heap) || wrong(goroutines, c.goroutines) {
				t.Errorf("%s, in %v: of %d runs, the heap grew in %d and goroutines in %d", name, length, seeds, heap, goroutines)
			}
		}
	}
}

func TestGrowthIsNotJudgedWithoutGrounds(t *testing.T) {
	leaky := model{linear(10*megabyte, 100*megabyte), 200 * megabyte, 0, linear(100, 900)}
	ramp := fakePlan
	ramp.Rate = Rate{100, 5000}
	restarted := leaky.soak(fakePlan, time.Minute, 0)
	restarted.AddReading(Reading{Heap: megabyte, Goroutines: 5})
	for want, r := range map[string]*Recorder{
		"the load was rising":  leaky.soak(ramp, time.Minute, 0),
		"too few readings":     leaky.soak(fakePlan, 3*time.Second, 0),
		"the server restarted": restarted,
	} {
		s := r.Server()
		for _, g := range []result.Gauge{s.Heap, s.Goroutines} {
			if g.Growth != nil || g.Unjudged != want {
				t.Errorf("got %+v, want %q", g, want)
			}
		}
	}
}

func TestReadingsOfADayAreBounded(t *testing.T) {
	r := NewRecorder(fakePlan)
	ticks := int(24 * time.Hour / TickLength)
	var early, late runtime.MemStats
	for tick := 3; tick < ticks; tick += 4 {
		seconds := float64(tick / 4)
		reading := Reading{Heap: megabyte + float64(tick/4%2), Allocated: seconds, Collections: 3 * seconds, Goroutines: 7}
		if tick/4 == 1000 {
			reading = Reading{HeapProblem: "down", GoroutinesProblem: "down"}
			runtime.GC()
			runtime.ReadMemStats(&early)
		}
		r.timeline.reach(tick)
		r.AddReading(reading)
	}
	runtime.GC()
	runtime.ReadMemStats(&late)
	if late.HeapAlloc > early.HeapAlloc+200<<10 {
		t.Errorf("the heap went from %d to %d bytes", early.HeapAlloc, late.HeapAlloc)
	}
	if s := r.Server(); s.Collections != 3*(24*3600-1) || s.Heap.Missed != 1 || s.Heap.Problem != "down" || s.Restarts != 0 {
		t.Errorf("%+v", s)
	}
	for _, m := range r.Timeline() {
		if *m.Heap != megabyte+1 || *m.HeapFloor != megabyte || *m.Goroutines != 7 || *m.Collections != 3 {
			t.Fatalf("at %g s: heap %g from %g, %g goroutines, %g collections a second", m.At, *m.Heap, *m.HeapFloor, *m.Goroutines, *m.Collections)
		}
	}
}

func TestProgressIsRecentHoweverLongTheRun(t *testing.T) {
	r := NewRecorder(fakePlan)
	add := func(tick int, n int64, latency time.Duration) {
		s := &Snapshot{Tick: tick}
		for range n {
			s.add(0, latency, true, true)
		}
		r.Add(s)
	}
	// A second agent reports a tick behind the first, and a third far too late to matter.
	const slow = 2000
	for tick := 1; tick <= slow+recentTicks+1; tick++ {
		n, latency := int64(1), time.Second
		if tick > slow {
			n, latency = 5, time.Millisecond
		}
		add(tick, n, latency)
		add(tick-1, n, latency)
	}
	add(slow-7, 1000, time.Hour)
	if p := r.Progress(); p.Rate != 40 || math.Abs(*p.P99/0.001-1) > 0.02 || *r.Result().Latency.P99 < 1 {
		t.Errorf("recently %g a second, with a p99 of %g", p.Rate, *p.P99)
	}
}
