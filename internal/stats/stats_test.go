package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/result"
)

func TestMultiplier(t *testing.T) {
	for n, want := range map[float64]float64{5: 8.45, 10: 3.87, 20: 3.42} {
		if got := Multiplier(n, 0.05); math.Abs(got-want) > 0.01 {
			t.Errorf("Multiplier(%v) = %.3f, want %.2f", n, got, want)
		}
	}
	for n := range 5 {
		if got := Multiplier(float64(n), 0.05); !math.IsInf(got, 1) {
			t.Errorf("Multiplier(%d) = %v, want no bound", n, got)
		}
	}
}

func TestIntervalHoldsAtEveryLook(t *testing.T) {
	const runs, looks = 2000, 100
	rng := rand.New(rand.NewPCG(1, 2))
	missed := 0
	for range runs {
		var xs []float64
		for range looks {
			xs = append(xs, 3+rng.NormFloat64())
			if s := Summarize(xs, nil); math.Abs(s.Mean-3) > s.HalfWidth(Alpha) {
				missed++
				break
			}
		}
	}
	// Too few misses would mean intervals wider than they need be.
	if share := float64(missed) / runs; share > Alpha || share < Alpha/5 {
		t.Errorf("the interval missed at some look in %.1f%% of runs", 100*share)
	}
}

func TestWeightedIntervalHoldsAtEveryLook(t *testing.T) {
	const runs, looks = 2000, 100
	for name, spread := range map[string]func(weight float64) float64{
		"weights that fit":            func(w float64) float64 { return 1 / math.Sqrt(w) },
		"weights that say nothing":    func(float64) float64 { return 1 },
		"weights the wrong way round": math.Sqrt,
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		missed := 0
		for range runs {
			var xs, weights []float64
			for range looks {
				w := []float64{1, 0.8, 0.3, 0.1}[rng.IntN(4)]
				xs, weights = append(xs, 3+spread(w)*rng.NormFloat64()), append(weights, w)
				if s := Summarize(xs, weights); math.Abs(s.Mean-3) > s.HalfWidth(Alpha) {
					missed++
					break
				}
			}
		}
		if share := float64(missed) / runs; share > Alpha || share < Alpha/5 {
			t.Errorf("%s: the interval missed at some look in %.1f%% of runs", name, 100*share)
		}
	}
}

// around returns n pairs whose ratio alternates between ratio±wobble.
func around(n int, ratio, wobble float64) Change {
	var baseline, variant []float64
	for i := range n {
		wobble = -wobble
		drift := 1 + float64(i)
		baseline, variant = append(baseline, drift), append(variant, drift*(ratio+wobble))
	}
	return Estimate(baseline, variant, nil)
}

func TestRule(t *testing.T) {
	for _, tt := range []struct {
		name        string
		change      Change
		comparisons int
		verdict     result.Verdict
		gate        result.Gate
	}{
		{"too few rounds", around(4, 2, 0), 1, result.Inconclusive, result.GateUndecided},
		{"equal", around(10, 1, 0.01), 1, result.Same, result.GatePassed},
		{"real but within the margin", around(10, 1.01, 0.001), 1, result.Same, result.GatePassed},
		{"slower", around(10, 1.05, 0.01), 1, result.Slower, result.GateFailed},
		{"slower, astride the margin", around(10, 1.02, 0.005), 1, result.Slower, result.GateUndecided},
		{"faster", around(10, 0.5, 0.03), 1, result.Faster, result.GatePassed},
		{"sign known, size not", around(10, 1.20, 0.06), 1, result.Inconclusive, result.GateFailed},
		{"a narrow escape from zero", around(10, 1.02, 0.013), 1, result.Inconclusive, result.GateUndecided},
		{"enough alone", around(10, 1.03, 0.013), 1, result.Slower, result.GateUndecided},
		{"not enough among fifty", around(10, 1.03, 0.013), 50, result.Inconclusive, result.GateUndecided},
	} {
		rule := Rule{Margin: 0.02, Comparisons: tt.comparisons}
		if verdict, gate := rule.Verdict(tt.change), rule.Gate(tt.change); verdict != tt.verdict || gate != tt.gate {
			t.Errorf("%s: got %s and %s, want %s and %s", tt.name, verdict, gate, tt.verdict, tt.gate)
		}
	}
}

func TestCountsThatReachZero(t *testing.T) {
	zeros, ones := make([]float64, 7), []float64{1, 1, 1, 1, 1, 1, 1}
	rule := Rule{Margin: 0.02}

	if c := Estimate(zeros, zeros, nil); rule.Verdict(c) != result.Same || *c.Interval().Change != 0 {
		t.Errorf("0 to 0: %s, %+v", rule.Verdict(c), c.Interval())
	}
	if c := Estimate(ones, zeros, nil); rule.Verdict(c) != result.Faster || *c.Interval().Change != -1 {
		t.Errorf("1 to 0: %s, %+v", rule.Verdict(c), c.Interval())
	}
	if c := Estimate([]float64{1, 2, 1, 2, 1, 2, 1}, zeros, nil); *c.Interval().Low != -1 {
		t.Errorf("a count that falls to 0 may fall by %v", *c.Interval().Low)
	}
	c := Estimate(zeros, ones, nil)
	if rule.Verdict(c) != result.Slower || rule.Gate(c) != result.GateFailed || c.Interval() != (result.Interval{}) {
		t.Errorf("0 to 1: %s, %s, %+v", rule.Verdict(c), rule.Gate(c), c.Interval())
	}
	if c := Estimate(zeros, []float64{0, 0, 1, 0, 0, 0, 0}, nil); rule.Verdict(c) != result.Inconclusive {
		t.Errorf("0 to a stray 1: %s", rule.Verdict(c))
	}
}

func TestDriftAndOrderDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(5, 30).Draw(t, "n")
		draw := func(label string) []float64 {
			return rapid.SliceOfN(rapid.Float64Range(0.1, 10), n, n).Draw(t, label)
		}
		baseline, variant, drift := draw("baseline"), draw("variant"), draw("drift")
		want := *Estimate(baseline, variant, nil).Interval().Change
		for i, d := range drift {
			baseline[i], variant[i] = baseline[i]*d, variant[i]*d
		}
		if got := *Estimate(variant, baseline, nil).Inverted().Interval().Change; math.Abs(got-want) > 1e-9 {
			t.Fatalf("change %v became %v", want, got)
		}
	})
}

func TestLastLook(t *testing.T) {
	rule := Rule{Margin: 0.02}
	for name, tt := range map[string]struct {
		change Change
		want   result.Verdict
	}{
		"three rounds of a gross loss": {around(3, 3, 0.1), result.Slower},
		"two are too few":              {around(2, 3, 0), result.Inconclusive},
		"three of a small one":         {around(3, 1.05, 0.001), result.Inconclusive},
		"a sure sign and a vague size": {around(10, 1.20, 0.06), result.Slower},
	} {
		if before, got := rule.Verdict(tt.change), rule.Verdict(tt.change.Final()); before != result.Inconclusive || got != tt.want {
			t.Errorf("%s: %s, and at the end %s", name, before, got)
		}
	}
}

func TestProcesses(t *testing.T) {
	for _, tt := range []struct {
		margin, size float64
		want         int
	}{{0.02, 0, 17}, {0.3, 0, 7}, {0.02, -0.35, 4}, {0.02, -1, 1}} {
		if got := (Rule{Margin: tt.margin}).Processes(tt.size); got != tt.want {
			t.Errorf("%+v: got %d", tt, got)
		}
	}
}

func TestLastLookClaimsAnIntervalFarFromZero(t *testing.T) {
	rule := Rule{Margin: 0.1, Comparisons: 200}
	for want, variant := range map[result.Verdict][]float64{result.Slower: {2.7, 3.4, 4.4}, result.Inconclusive: {1.15, 1.25, 1.3}} {
		c := Estimate([]float64{1, 1, 1}, variant, nil).Final()
		if got := rule.Verdict(c); got != want || *c.Interval().Low <= 0 {
			t.Errorf("%v is %s, from %v", variant, got, *c.Interval().Low)
		}
	}
}
