package compare

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestChoose(t *testing.T) {
	shares := func(baseline, variant float64) []float64 { return []float64{baseline, variant} }
	for _, c := range []struct {
		name string
		seen Observations
		// shift is that of the evidence.
		shift float64
		turns Turns
		aged  bool
	}{
		{name: "nothing seen"},
		{name: "hand-overs between threads", seen: Observations{Idle: 3, Slices: 600}},
		{name: "a seldom sleep", seen: Observations{Idle: 10, Slices: 70}, turns: WholeRuns},
		{name: "little spill, alike", seen: Observations{Spill: shares(0.03, 0.033)}},
		{name: "little spill on one side", seen: Observations{Spill: shares(0, 0.03)}, turns: LongSlices},
		{name: "more in the baseline", seen: Observations{Spill: shares(0.07, 0)}, turns: WholeRuns},
		{name: "much, alike", seen: Observations{Spill: shares(0.3, 0.3)}, turns: LongSlices},
		{name: "late work, alike", seen: Observations{Late: shares(0.15, 0.18)}},
		{name: "late work on one side", seen: Observations{Late: shares(0, 0.1)}, turns: WholeRuns},
		{name: "much late work, alike", seen: Observations{Late: shares(0.6, 0.6)}, turns: WholeRuns},
		{name: "a host at half speed", shift: 2},
		{name: "a cache that fills", seen: Observations{Grows: true}, shift: 2, aged: true},
		{name: "a get without its put", shift: 300, aged: true},
		{name: "the same, where it waits", seen: Observations{Idle: 60, Slices: 60}, shift: 300, turns: PlainRuns, aged: true},
	} {
		got := choose(Method{}, evidence{Observations: c.seen, shift: c.shift, rounds: 5, tolerance: shares(0, 0.01)})
		if got.Turns != c.turns || got.Aged != c.aged || (got == Method{}) != (got.Reason == "") {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestWaitingIsToldFromABusyMachineWithoutALookAtThreads(t *testing.T) {
	for name, c := range map[string]struct {
		// lost has the baseline's and the variant's share in each round.
		lost  [][2]float64
		waits bool
	}{
		"a calm machine":          {[][2]float64{{0.03, 0.04}, {0.05, 0.03}, {0.02, 0.02}, {0.04, 0.05}}, false},
		"a busy spell":            {[][2]float64{{0.5, 0.4}, {0.3, 0.45}, {0.04, 0.05}, {0.5, 0.6}, {0.4, 0.3}}, false},
		"both mostly wait":        {[][2]float64{{0.95, 0.97}}, true},
		"both wait a little":      {slices.Repeat([][2]float64{{0.3, 0.3}}, 8), true},
		"one waits a twentieth":   {[][2]float64{{0.03, 0.08}, {0.05, 0.09}, {0.02, 0.08}, {0.04, 0.09}}, true},
		"the baseline waits more": {[][2]float64{{0.13, 0.02}, {0.15, 0.03}, {0.12, 0.03}, {0.14, 0.02}}, true},
	} {
		var p pair
		for layout, lost := range c.lost {
			p.add(layout, lap{Sample{Lost: lost[0]}, Sample{Lost: lost[1]}})
		}
		for _, blind := range []bool{true, false} {
			e := evidence{Observations: Observations{Blind: blind}, lost: []lostTime{p.lost()}, tolerance: []float64{0, 0.01}}
			if got := choose(Method{}, e); got.Alone() != (blind && c.waits) {
				t.Errorf("%s, blind %t: got %+v", name, blind, got)
			}
		}
	}
}

func TestMethodOnlyEscalates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shares := rapid.SliceOfN(rapid.Float64Range(0, 0.2), 2, 2)
		var m Method
		for range 6 {
			e := evidence{
				Observations: Observations{
					Least: Method{Turns: Turns(rapid.IntRange(0, 2).Draw(t, "least")), Reason: "asked"},
					Spill: shares.Draw(t, "spill"), Late: shares.Draw(t, "late"),
				},
				rounds: rapid.IntRange(0, 20).Draw(t, "rounds"), tolerance: []float64{0, 0.02},
				shift: rapid.Float64Range(0, 3).Draw(t, "shift"), dissent: rapid.IntRange(0, 9).Draw(t, "dissent") == 0,
			}
			next := choose(m, e)
			if next.Turns < max(m.Turns, e.Least.Turns) || m.Aged && !next.Aged || e.dissent && next.Turns != PlainRuns || choose(next, evidence{}) != next {
				t.Fatalf("%+v became %+v", m, next)
			}
			m = next
		}
	})
}

func TestWeigh(t *testing.T) {
	for want, series := range map[finding][][]float64{
		unchecked:    {nil, {0.2}, {0.2, 0.25}, {0.9, -0.1}},
		confirmed:    {{0.05}, {0.2, -0.1}, {0.9, -0.1, 0.01, 0.02}},
		contradicted: {{0.2, 0.25, 0.1}, {-0.2, -0.25, -0.03, -0.3}, {2, 2.1}},
	} {
		for _, gaps := range series {
			if got := weigh(gaps, plainNoise); got != want {
				t.Errorf("%v: got %d, want %d", gaps, got, want)
			}
		}
	}
}
