package compare

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// suite makes glimpsed cases that take as long as real benchmarks do. The last has the given cost.
func (w *world) suite(n int, noise, margin, cost float64) []*fake {
	fakes := make([]*fake, n)
	glimpses := make([]float64, n)
	for i := range fakes {
		glimpses[i] = 0.2 * w.rng.NormFloat64()
		fakes[i] = &fake{
			costs: []float64{1, 1}, roundNoise: noise, slow: 150 * time.Millisecond, pilot: 400 * time.Millisecond, check: 2500 * time.Millisecond,
			edit: func(c *Case) { c.Margin, c.Reach = margin, Reach{Glimpsed: true, Glimpse: glimpses[i]} },
		}
	}
	fakes[n-1].costs[1] = cost
	// A small loss is glimpsed as only the tenth worst.
	glimpses[n-1] = max(math.Log(cost), slices.Sorted(slices.Values(glimpses[:n-1]))[max(0, n-11)]+1e-9)
	return fakes
}

func overtime(total time.Duration) Options {
	return Options{Budget: ample.Budget, Total: total, Gate: true, Overtime: true}
}

func TestSuspectsFailTheGateInTime(t *testing.T) {
	for _, c := range []struct {
		cases               int
		noise, margin, cost float64
		total, within       time.Duration
	}{
		{200, 0.05, 0.1, 3, time.Minute, 66 * time.Second},
		{100, 0.05, 0.05, 1.2, 150 * time.Second, 165 * time.Second},
		{100, 0.05, 0.05, 1.2, 10 * time.Minute, 150 * time.Second},
	} {
		const runs = 20
		found, longest := 0, time.Duration(0)
		for seed := range uint64(runs) {
			w := newWorld(seed)
			got, spent := w.run(t.Context(), overtime(c.total), result.SecPerOp, w.suite(c.cases, c.noise, c.margin, c.cost)...)
			if last := got[c.cases-1]; last.Gate == result.GateFailed && last.Verdict == result.Slower && spent <= c.within {
				found++
			}
			longest = max(longest, spent)
			for _, g := range got {
				if (g.Mode == result.NotRun) != (g.Rounds == 0) || g.Gate == result.GateUndecided && g.Needs <= 0 {
					t.Fatalf("%+v", g)
				}
			}
		}
		t.Logf("%+v: found in %d of %d runs, within %v", c, found, runs, longest)
		if found < runs-1 {
			t.Fail()
		}
	}
}

func TestTotalCoversLinksAndChecks(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(seed)
		fakes := w.suite(12, 0.03, 0.02, 1.5)
		for _, f := range fakes {
			f.link = 300 * time.Millisecond
		}
		got, spent := w.run(t.Context(), Options{Budget: ample.Budget, Total: 30 * time.Second}, result.SecPerOp, fakes...)
		if spent > 33*time.Second || got[11].Verdict != result.Slower {
			t.Errorf("%s after %v: %s", got[11].Verdict, spent, got[11].Reason)
		}
	}
}

func TestUnchangedCasesAreLeftAlone(t *testing.T) {
	unchanged := &fake{costs: []float64{1, 2}, edit: func(c *Case) { c.Reach.Unchanged, c.Subject, c.Folder = true, nil, "./a" }}
	opts, last := gated, Progress{}
	opts.Progress = func(p Progress) { last = p }
	got, _ := newWorld(1).run(t.Context(), opts, result.SecPerOp, unchanged, &fake{costs: []float64{1, 2}})
	if c := got[0]; c.Verdict != result.Same || c.Mode != result.Unchanged || c.Gate != result.GatePassed || c.Folder != "./a" || c.Needs != 0 {
		t.Errorf("%+v", c)
	}
	if last.Cases != 1 || last.Unchanged != 1 {
		t.Errorf("%+v", last)
	}
}

func TestGateStopsOnceItsSideIsSure(t *testing.T) {
	f := &fake{costs: []float64{1, 0.98}, roundNoise: 0.04}
	got, _ := newWorld(2).run(t.Context(), gated, result.SecPerOp, f)
	if c := got[0]; c.Gate != result.GatePassed || !strings.Contains(c.Reason, "no worse") || c.Rounds < 16 || f.plainRuns == 0 || c.Needs != 0 {
		t.Errorf("%s and %s after %d rounds: %s", c.Verdict, c.Gate, c.Rounds, c.Reason)
	}
}

func TestOvertimeLastsOnlyWhileTheGateIsOpen(t *testing.T) {
	for cost, want := range map[float64][2]float64{1: {80, 90}, 2: {0, 30}} {
		onMargin := &fake{costs: []float64{1, 1.02}, roundNoise: 0.05}
		got, _ := newWorld(1).run(t.Context(), overtime(90*time.Second), result.SecPerOp, onMargin, &fake{costs: []float64{1, cost}})
		if s := got[0].Seconds; s < want[0] || s > want[1] {
			t.Errorf("beside a cost of %v, it had %v s", cost, s)
		}
	}
}

func TestGrossChangeOverrunsItsBudgetButNotTheTotal(t *testing.T) {
	slow := fake{costs: []float64{1, 7}, roundNoise: 0.1, slow: 20 * time.Second}
	if verdicts, _ := tally(t, 100, slow); verdicts[result.Slower] < 100 {
		t.Errorf("verdicts %v", verdicts)
	}
	if _, spent := newWorld(1).run(t.Context(), Options{Budget: ample.Budget, Total: 70 * time.Second}, result.SecPerOp, &slow); spent > 77*time.Second {
		t.Errorf("spent %v", spent)
	}
}

func TestFewNoisyRoundsRaiseFewAlarms(t *testing.T) {
	const runs = 2000
	for _, noise := range []float64{0.05, 0.2, 0.4} {
		verdicts := map[result.Verdict]int{}
		for seed := range uint64(runs) {
			got, _ := newWorld(seed).run(t.Context(), ample, result.SecPerOp, &fake{costs: []float64{1, 1}, roundNoise: noise, slow: 8 * time.Second})
			verdicts[got[0].Verdict]++
		}
		t.Logf("noise %v: %v", noise, verdicts)
		if verdicts[result.Faster]+verdicts[result.Slower] > runs/100 {
			t.Fail()
		}
	}
}

// counting is a fast benchmark whose allocs/op are gated beside its time.
func counting(margin float64, allocs func(variant int, plain bool) float64) *fake {
	return &fake{costs: []float64{1e-6, 1e-6}, roundNoise: 0.01, allocs: allocs, edit: func(c *Case) {
		if c.Primary != result.AllocsPerOp {
			c.Secondary = []result.Limit{{Unit: result.AllocsPerOp, Margin: margin}, {Unit: "absent/op"}}
		}
	}}
}

func TestSteadyCounts(t *testing.T) {
	for _, c := range []struct {
		primary                   string
		baseline, variant, margin float64
		verdict                   result.Verdict
		gate                      result.Gate
		twoRounds                 bool
	}{
		{result.AllocsPerOp, 0, 1, 0.02, result.Slower, result.GateFailed, true},
		{result.AllocsPerOp, 3, 3, 0.02, result.Same, result.GatePassed, true},
		{result.AllocsPerOp, 3, 0, 0.02, result.Faster, result.GatePassed, true},
		{result.SecPerOp, 1000, 1001, 0, result.Slower, result.GateFailed, true},
		{result.SecPerOp, 100, 105, 0.05, result.Slower, result.GatePassed, false},
		{result.SecPerOp, 7, 7, 0, result.Same, result.GatePassed, false},
	} {
		w := newWorld(1)
		f := counting(c.margin, func(v int, _ bool) float64 {
			count := []float64{c.baseline, c.variant}[v]
			return count + min(count, 1e-4*w.rng.Float64())
		})
		got, _ := w.run(t.Context(), gated, c.primary, f)
		g, m := got[0], got[0].Metrics[result.AllocsPerOp]
		if !m.Exact || m.Verdict != c.verdict || m.Gate != c.gate || g.Gate != c.gate || (g.Rounds == 2) != c.twoRounds || f.plainRuns != 1 {
			t.Errorf("%+v: %s after %d rounds and %d plain runs: %+v", c, g.Gate, g.Rounds, f.plainRuns, m)
		}
	}
}

func TestLateAllocationsFailTheGate(t *testing.T) {
	got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, counting(0, func(v int, plain bool) float64 {
		if v == 1 && plain {
			return 21
		}
		return 20
	}))
	if got[0].Gate != result.GateFailed {
		t.Errorf("%+v", got[0])
	}
}

func TestNoisyCountsRaiseFewAlarms(t *testing.T) {
	const runs = 300
	for _, noise := range []float64{1e-4, 1e-3, 0.1} {
		alarms := 0
		for seed := range uint64(runs) {
			w := newWorld(seed)
			opts := Options{Budget: 4 * time.Second, Total: time.Hour, Gate: true}
			got, _ := w.run(t.Context(), opts, result.AllocsPerOp, counting(0, func(int, bool) float64 { return 5.4 + noise*w.rng.NormFloat64() }))
			if got[0].Metrics[result.AllocsPerOp].Verdict.Differs() {
				alarms++
			}
		}
		t.Logf("noise %v: %d alarms in %d runs", noise, alarms, runs)
		if alarms > runs/100 {
			t.Fail()
		}
	}
}

func TestSetGate(t *testing.T) {
	passed := []result.Comparison{{Gate: result.GatePassed, Rounds: 17, Primary: result.SecPerOp}}
	failed := []result.Comparison{{Gate: result.GateFailed}}
	missing := []result.Skipped{{Missing: true}}
	for i, c := range []struct {
		run   result.Run
		allow bool
		want  result.Gate
	}{
		{result.Run{Comparisons: passed, Skipped: []result.Skipped{{}}}, false, result.GatePassed},
		{result.Run{Comparisons: passed, Skipped: missing}, false, result.GateUndecided},
		{result.Run{Comparisons: passed, Skipped: missing}, true, result.GatePassed},
		{result.Run{Comparisons: failed, Skipped: missing}, false, result.GateFailed},
		{result.Run{Skipped: missing}, true, result.GateUndecided},
		{result.Run{Comparisons: passed, Gated: []result.Limit{{Unit: "alocs/op"}}}, false, result.GateUndecided},
	} {
		if SetGate(&c.run, false, c.allow); c.run.Gate != c.want {
			t.Errorf("%d: %s, want %s", i, c.run.Gate, c.want)
		}
	}
}
