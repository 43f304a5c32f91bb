package compare

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

var gated = Options{Budget: ample.Budget, Total: ample.Total, Gate: true}

func TestPlainRunsOverturnWhatRoundsMiss(t *testing.T) {
	for want, f := range map[result.Verdict]fake{
		result.Slower: {costs: []float64{1, 1}, late: 0.25},
		result.Faster: {costs: []float64{1, 1.3, 1}, late: -0.5},
	} {
		f.roundNoise, f.plainNoise = 0.015, 0.03
		if verdicts, _ := tally(t, 200, f); verdicts[want] < 196 {
			t.Errorf("want %s, got %v", want, verdicts)
		}
	}
}

func TestAGateFailsAtOnceWhenPlainRunsFindTheLossGreater(t *testing.T) {
	for late, once := range map[float64]bool{0.3: true, -0.2: false} {
		f := &fake{costs: []float64{1, 1.45}, roundNoise: 0.01, late: late}
		got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, f)
		if c := got[0]; c.Gate != result.GateFailed || (f.plainRuns == 1) != once || (len(c.Warnings) == 1) != once {
			t.Errorf("%v: %s after %d plain runs, with %q", late, c.Gate, f.plainRuns, c.Warnings)
		}
	}
}

// A side with a ticker may look the slower one only because it is short of CPU time.
func TestAStarvedTimerDecidesNothingAgainstItsSide(t *testing.T) {
	for _, test := range []struct {
		cost, late float64
		starved    [2]float64
		want       result.Gate
	}{
		{0.85, 0, [2]float64{0.03, 0}, result.GatePassed},
		{0.85, 0, [2]float64{0.2, 0}, result.GateUndecided},
		{1.45, -0.6, [2]float64{0.6, 0}, result.GateUndecided},
		{1.45, 0, [2]float64{0.2, 0}, result.GateFailed},
		{1.45, 0, [2]float64{0, 0.2}, result.GateUndecided},
		{0.85, 0, [2]float64{0, 0.2}, result.GatePassed},
	} {
		f := &fake{costs: []float64{1, test.cost}, roundNoise: 0.01, late: test.late, starved: test.starved}
		if c, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, f); c[0].Gate != test.want {
			t.Errorf("%+v: the gate is %s: %s", test, c[0].Gate, c[0].Reason)
		}
	}
}

func TestNoisyPlainRunsSeldomOverturnASteadyCase(t *testing.T) {
	const runs = 500
	plainRuns, overturned := 0, 0
	for seed := range uint64(runs) {
		f := &fake{costs: []float64{1, 1.05}, roundNoise: 0.015, plainNoise: 0.05}
		got, _ := newWorld(seed).run(t.Context(), ample, result.SecPerOp, f)
		if f.method.Turns == PlainRuns {
			overturned++
		} else if plainRuns += f.plainRuns; got[0].Plain == nil {
			t.Fatalf("%s without a plain run", got[0].Verdict)
		}
	}
	if plainRuns > runs*1.6 || overturned > runs/50 {
		t.Errorf("%d cases had %d plain runs, and %d began again", runs, plainRuns, overturned)
	}
}

// A 5% loss is too small for a plain run to see, and shows only once a cache is warm.
func TestRoundsOfAnotherWorkloadAreGivenAHistory(t *testing.T) {
	f := fake{costs: []float64{1, 1}, late: 0.05, aging: 0.05, roundNoise: 0.005}
	if verdicts, _ := tally(t, 100, f); verdicts[result.Slower] < 99 {
		t.Errorf("verdicts %v", verdicts)
	}
}

func TestSlowProcessesDoNotPassForTheSame(t *testing.T) {
	const runs = 500
	passed := 0
	for seed := range uint64(runs) {
		got, _ := newWorld(seed).run(t.Context(), gated, result.SecPerOp, &fake{costs: []float64{1, 1}, roundNoise: 0.002, lumps: 1.0 / 6})
		if got[0].Verdict == result.Same || got[0].Gate == result.GatePassed {
			passed++
		}
	}
	if passed > runs*0.06 {
		t.Errorf("%d of %d passed", passed, runs)
	}
}

func TestGrossChangeInSlowRoundsIsDecidedAtTheEnd(t *testing.T) {
	got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, &fake{costs: []float64{1, 7}, roundNoise: 0.03, slow: 8 * time.Second})
	if c := got[0]; c.Verdict != result.Slower || c.Gate != result.GateFailed || c.Rounds != 3 || *c.Low > 6 || *c.High < 6 {
		t.Errorf("%s and %s after %d rounds: %s", c.Verdict, c.Gate, c.Rounds, c.Reason)
	}
}

func TestDoubts(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		cost          float64
		lower, higher float64
		verdict       result.Verdict
		gate          result.Gate
	}{
		{1, 0, 0, result.Inconclusive, result.GateUndecided},
		{1, inf, 0, result.Inconclusive, result.GateUndecided},
		{0.5, 0, inf, result.Inconclusive, result.GateUndecided},
		{0.5, inf, 0, result.Faster, result.GatePassed},
		{2, inf, 0, result.Inconclusive, result.GateUndecided},
		{2, 0.1, inf, result.Slower, result.GateFailed},
		{2, 0.44, 0.44, result.Slower, result.GateFailed},
		{2, 0.7, 0, result.Inconclusive, result.GateUndecided},
		{0.5, 0, 0.44, result.Faster, result.GatePassed},
	} {
		f := &fake{costs: []float64{1, c.cost}, doubts: []Doubt{{"who knows", c.lower, c.higher}}}
		got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, f)
		if g := got[0]; g.Verdict != c.verdict || g.Gate != c.gate || !slices.Contains(append(g.Warnings, g.Reason), "who knows") {
			t.Errorf("%+v: %s and %s, %q %q", c, g.Verdict, g.Gate, g.Reason, g.Warnings)
		}
	}
}

func TestFailureBesideARival(t *testing.T) {
	crowded := &Fault{Variant: 1, Err: errors.New("panic: it broke"), Crowded: true}
	once := &fake{costs: []float64{1, 2}, before: func(rounds int, _ Round) error {
		if rounds == 3 {
			return crowded
		}
		return nil
	}}
	always := &fake{costs: []float64{1, 2}, before: func(_ int, r Round) error {
		if !r.Method.Alone() && r.Layout == 0 {
			return crowded
		}
		return nil
	}}
	got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, once, always)
	if c := got[0]; c.Verdict != result.Invalid || c.Gate == result.GatePassed || !strings.Contains(c.Reason, "it broke") {
		t.Errorf("a rare failure gives %s: %s", c.Verdict, c.Reason)
	}
	if c := got[1]; c.Verdict != result.Slower || !strings.Contains(c.ModeReason, "same time") {
		t.Errorf("rivals for a lock give %s: %s", c.Verdict, c.ModeReason)
	}
}

func TestSuspendSpoilsOneRound(t *testing.T) {
	f := &fake{costs: []float64{1, 2}}
	f.before = func(rounds int, _ Round) error {
		if rounds != 3 {
			return nil
		}
		f.now, f.suspended = f.now.Add(time.Hour), time.Hour
		return errors.New("it timed out")
	}
	got, spent := newWorld(1).run(t.Context(), ample, result.SecPerOp, f)
	if got[0].Verdict != result.Slower || spent > 10*roundTime {
		t.Errorf("%s after %v: %s", got[0].Verdict, spent, got[0].Reason)
	}
}
