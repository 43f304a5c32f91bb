package compare

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func runSeries(t *testing.T, seed int, f fake) []result.Comparison {
	f.edit = func(c *Case) { c.Series = make([]Stage, len(f.costs)) }
	got, _ := newWorld(uint64(seed)).run(t.Context(), ample, result.SecPerOp, &f)
	return got
}

func TestStepsAreFoundWhereTheyAre(t *testing.T) {
	// The first step is so large that the later revisions are soon decided against the first.
	const runs = 40
	costs, found, alarms := []float64{1, 2, 2, 2.12, 2.12, 1}, 0, 0
	for seed := range runs {
		got := runSeries(t, seed, fake{costs: costs, roundNoise: 0.015})
		for i, c := range got {
			if c.Rounds != got[0].Rounds || c.Step.Rounds != c.Rounds {
				t.Fatalf("%s had %d rounds and its step %d, of %d", c.Variant, c.Rounds, c.Step.Rounds, got[0].Rounds)
			}
			if costs[i] == costs[i+1] && c.Step.Verdict.Differs() {
				alarms++
			}
		}
		if got[0].Step.Verdict == result.Slower && got[2].Step.Verdict == result.Slower && got[4].Step.Verdict == result.Faster {
			found++
		}
	}
	if found < runs-1 || alarms > 1 {
		t.Errorf("found all steps in %d of %d runs, with %d false alarms", found, runs, alarms)
	}
}

func TestAStepSpansARevisionThatFailsLate(t *testing.T) {
	got := runSeries(t, 1, fake{costs: []float64{1, 1, 5, 1.5}, roundNoise: 0.01, before: func(rounds int, r Round) error {
		if rounds > 3 && slices.Contains(r.Variants, 2) {
			return &Fault{Variant: 2, Err: errors.New("crash")}
		}
		return nil
	}})
	if step := got[2].Step; got[1].Step != nil || got[1].BaselineFailed || step.Baseline != "b" || step.Verdict != result.Slower || math.Abs(*step.Change-0.5) > 0.05 {
		t.Errorf("got %+v and %+v", got[1], step)
	}
}

func TestAStepIsHeldAgainstPlainRuns(t *testing.T) {
	// In plain runs b is 15% dearer, which is lost in its change against a, and undoes the step to c.
	got := runSeries(t, 1, fake{costs: []float64{1, 4, 4.6}, roundNoise: 0.005, late: 0.15})
	if step := got[1].Step; step.Verdict.Differs() {
		t.Errorf("got %+v", step)
	}
}

func TestADoubtOfTheEarlierRevisionWithdrawsAStep(t *testing.T) {
	// Each revision may be dearer than measured: that cannot undo a loss against the first, but can a step.
	got := runSeries(t, 1, fake{costs: []float64{1, 2, 3}, roundNoise: 0.01, doubts: []Doubt{{Reason: "late work", Higher: math.Inf(1)}}})
	if c := got[1]; c.Verdict != result.Slower || c.Step.Verdict != result.Inconclusive || c.Step.Reason != "late work" {
		t.Errorf("got %s, and the step %+v", c.Verdict, c.Step)
	}
}

func TestNoisyPlainRunsSeldomOverturnASeries(t *testing.T) {
	const runs = 40
	overturned := func(late float64) (n int) {
		for seed := range runs {
			f := fake{costs: []float64{1, 1, 1, 1, 1, 1, 1, 1}, roundNoise: 0.005, plainNoise: 0.08, late: late}
			if runSeries(t, seed, f)[0].ModeReason != "" {
				n++
			}
		}
		return n
	}
	if needless, needed := overturned(0), overturned(0.6); needless > runs/4 || needed < runs-runs/8 {
		t.Errorf("of %d series, %d were overturned without a cause, and %d with one", runs, needless, needed)
	}
}
