package compare

import (
	"math"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

// In each case b and c cost 10% more than a on all cores, and only c has something that one core would misjudge.
func TestOneCoreIsKeptOnlyWhereItIsRight(t *testing.T) {
	all := []int{0, 1, 2}
	for name, c := range map[string]struct {
		serial  []int
		primary string
		change  func(*Sample)
		// oneCore is how many of b and c should end there.
		oneCore int
	}{
		"alike":               {all, result.SecPerOp, func(*Sample) {}, 2},
		"parallel":            {all[:2], result.SecPerOp, nil, 1},
		"parallel baseline":   {all[1:], result.SecPerOp, nil, 0},
		"another metric":      {all, "MB/s", nil, 0},
		"a goroutine wakes":   {all, result.SecPerOp, func(s *Sample) { s.Concurrent = true }, 1},
		"collects more":       {all, result.SecPerOp, func(s *Sample) { s.Collector += 0.04; s.Costs[result.SecPerOp] *= 1.04 }, 1},
		"collects less":       {all, result.SecPerOp, func(s *Sample) { s.Collector -= 0.09; s.Costs[result.SecPerOp] /= 1.1 }, 1},
		"plain runs disagree": {all, result.SecPerOp, func(s *Sample) { s.Costs[result.SecPerOp] /= 2 }, 1},
	} {
		right := 0
		for seed := range uint64(50) {
			w := newWorld(seed)
			f := &fake{costs: []float64{1, 1.1, 1.1}, roundNoise: 0.015, serial: c.serial, onOneCore: func(v int, s *Sample) {
				if s.Collector = 0.12 + 0.015*w.rng.NormFloat64(); v == 2 {
					c.change(s)
				}
			}}
			got, _ := w.run(t.Context(), ample, c.primary, f)
			for i, each := range got {
				if each.Verdict != result.Slower {
					t.Errorf("%s, seed %d: %s is %s", name, seed, each.Variant, each.Verdict)
				} else if (each.Mode == "one core") == (i < c.oneCore) && math.Abs(*each.Change-0.1) < 0.025 {
					right++
				}
			}
		}
		if right < 88 {
			t.Errorf("%s: %d of 100 comparisons had the right method and size", name, right)
		}
	}
}

func TestMuchCollectingNeedsAllCores(t *testing.T) {
	f := &fake{costs: []float64{1, 1}, roundNoise: 0.01, serial: []int{0, 1}, onOneCore: func(_ int, s *Sample) { s.Collector = 0.6 }}
	if got, _ := newWorld(1).run(t.Context(), ample, result.SecPerOp, f); got[0].Mode == "one core" || got[0].Verdict != result.Same {
		t.Errorf("got %s, %s", got[0].Verdict, got[0].Mode)
	}
}
