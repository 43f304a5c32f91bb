package study

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

// measured is a comparison with "base", whose interval runs from low to high percent.
func measured(level result.Level, name, variant string, verdict result.Verdict, low, high float64) result.Comparison {
	change := (low + high) / 200
	return result.Comparison{
		Level: level, Case: name, Baseline: "base", Variant: variant, Verdict: verdict, Rounds: 10,
		Interval: result.Interval{Change: &change, Low: new(low / 100), High: new(high / 100)},
		Primary:  result.SecPerOp, Metrics: map[string]result.Metric{result.SecPerOp: {Baseline: 1, Variant: 1 + change}},
	}
}

func TestRankingClaimsOnlyWhatWasShown(t *testing.T) {
	is := func(variant string, verdict result.Verdict, low, high float64) result.Comparison {
		return measured(result.Bench, "X", variant, verdict, low, high)
	}
	fromZero := is("a", result.Slower, 0, 0)
	fromZero.Interval = result.Interval{}
	for want, comparisons := range map[string][]result.Comparison{
		"1 b, 2 base, 3 a":        {is("a", result.Slower, 5, 9), is("b", result.Faster, -60, -50)},
		"1 b, 1 a, 3 base":        {is("a", result.Faster, -52, -40), is("b", result.Faster, -60, -50)},
		"1 b, 2 a, 3 base":        {is("a", result.Faster, -48, -40), is("b", result.Faster, -60, -50)},
		"1 base, 1 a, 3 b":        {is("a", result.Same, 1, 3), is("b", result.Slower, 8, 12)},
		"1 base, 1 c, 3 d":        {is("c", result.Same, -5, 8.1), is("d", result.Slower, 8, 20)},
		"1 c, 1 base, 1 d":        {is("c", result.Same, -2, -1), is("d", result.Same, 1, 2)},
		"1 base, 1 d, 3 c":        {is("c", result.Slower, 5, 9), is("d", result.Inconclusive, -10, 60)},
		"1 a, 1 base, 3 b":        {is("a", result.Inconclusive, -40, 20), is("b", result.Slower, 8, 12)},
		"1 a, 2 base":             {is("a", result.Faster, -9, -5), is("b", result.Invalid, -99, -98)},
		"1 b, 2 base, 3 a (zero)": {fromZero, is("b", result.Faster, -9, -5)},
	} {
		var got []string
		for _, p := range answer(Planned{}, comparisons).Answer.Rankings[0].Places {
			got = append(got, fmt.Sprint(p.Rank, " ", p.Variant))
		}
		if strings.Join(got, ", ") != strings.TrimSuffix(want, " (zero)") {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestNothingMeasuredAnswersNothing(t *testing.T) {
	unmeasured := result.Comparison{Case: "Y", Baseline: "base", Variant: "a", Verdict: result.Inconclusive}
	got, err := json.Marshal(answer(Planned{}, []result.Comparison{measured(result.Bench, "X", "a", result.Invalid, 0, 0), unmeasured}).Answer)
	if err != nil || string(got) != "{}" {
		t.Errorf("got %s, error %v", got, err)
	}
}

func TestSweepSaysWhereTheWinnerChanges(t *testing.T) {
	got := answer(Planned{}, []result.Comparison{
		measured(result.Bench, "X/n=1/kind=k", "a", result.Slower, 10, 20),
		measured(result.Bench, "X/n=10/kind=k", "a", result.Same, -2, 1),
		measured(result.Bench, "X/n=20/kind=k", "a", result.Same, -1, 2),
		measured(result.Bench, "X/n=100/kind=k", "a", result.Faster, -20, -10),
		measured(result.HTTP, "X/n=20/kind=k", "a", result.Same, -1, 2),
	}).Answer.Sweeps
	want := []result.Sweep{{Level: result.Bench, Case: "X/kind=k", Parameter: "n", Primary: result.SecPerOp, Stretches: []result.Stretch{
		{From: "1", To: "1", Winners: []string{"base"}},
		{From: "10", To: "20", Winners: []string{"a", "base"}},
		{From: "100", To: "100", Winners: []string{"a"}},
	}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFateOfABenchmarkDifference(t *testing.T) {
	for _, test := range []struct {
		verdict   result.Verdict
		low, high float64
		want      result.Fate
	}{
		{result.Faster, -40, -25, result.Survives},
		{result.Faster, -12, -8, result.Shrinks},
		{result.Same, -4, 3, result.Vanishes},
		{result.Same, -25, 25, result.Unsettled},
		{result.Inconclusive, -9, 9, result.Unsettled},
		{result.Slower, 5, 9, result.Reverses},
	} {
		// A loss has the mirror image of a gain's fate.
		mirror := map[result.Verdict]result.Verdict{result.Faster: result.Slower, result.Slower: result.Faster}
		got := answer(Planned{}, []result.Comparison{
			measured(result.Bench, "X/n=1/m=2", "gain", result.Faster, -30, -20),
			measured(result.Bench, "X/n=1/m=2", "loss", result.Slower, 20, 30),
			measured(result.Bench, "X/n=9/m=2", "gain", result.Faster, -30, -20),
			measured(result.HTTP, "X/m=2/n=1", "gain", test.verdict, test.low, test.high),
			measured(result.HTTP, "X/m=2/n=1", "loss", cmp.Or(mirror[test.verdict], test.verdict), -test.high, -test.low),
		}).Answer.Carryovers
		if len(got) != 2 || got[0].Fate != test.want || got[1].Fate != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestGeneratorAloneShrinksNoDifference(t *testing.T) {
	for _, c := range []struct {
		understated bool
		cpu         *float64
		want        result.Fate
	}{
		{false, new(-0.25), result.Shrinks},
		{true, new(-0.12), result.Shrinks},
		{true, new(-0.25), result.Unsettled},
		{true, nil, result.Unsettled},
	} {
		served := measured(result.HTTP, "X", "gain", result.Faster, -12, -8)
		served.Understated, served.Metrics[result.CPUPerOp] = c.understated, result.Metric{Interval: result.Interval{Change: c.cpu}}
		if got := fate(measured(result.Bench, "X", "gain", result.Faster, -30, -20), served); got != c.want {
			t.Errorf("understated %t, CPU %+g: got %s, want %s", c.understated, valueOr(c.cpu, 0), got, c.want)
		}
	}
}

func TestCauseComesFromTheLargestDifferenceAndPointsItsWay(t *testing.T) {
	small, large := measured(result.Bench, "X/n=1", "a", result.Faster, -9, -5), measured(result.Bench, "X/n=9", "a", result.Faster, -60, -50)
	small.Explain = &result.Explanation{CPU: []result.FunctionCost{{Function: "small", Baseline: 2, Variant: 1}}}
	large.Explain = &result.Explanation{CPU: []result.FunctionCost{
		{Function: "added", Baseline: 0, Variant: 9}, {Function: "saved", Baseline: 8, Variant: 0},
	}, Allocs: []result.FunctionCost{{Function: "a sliver", Baseline: 2, Variant: 0}}}
	large.Metrics[result.CPUPerOp] = result.Metric{Baseline: 20, Variant: 10}
	large.Metrics[result.AllocsPerOp] = result.Metric{Baseline: 100, Variant: 0}
	same := measured(result.Bench, "X/n=9", "b", result.Same, -1, 1)
	same.Explain = large.Explain
	got := answer(Planned{}, []result.Comparison{small, large, same}).Answer.Causes
	if len(got) != 1 || got[0].Case != "X/n=9" || got[0].CPU.Function != "saved" || got[0].Allocs != nil {
		t.Errorf("got %+v", got)
	}
}

func TestEachMetricHasItsOwnFindings(t *testing.T) {
	bytes := measured(result.Bench, "X", "a", result.Slower, 20, 30)
	bytes.Primary = result.BytesPerOp
	got := answer(Planned{}, []result.Comparison{
		measured(result.Bench, "X", "a", result.Faster, -30, -20), bytes, measured(result.HTTP, "X", "a", result.Same, -1, 1),
	}).Answer
	if len(got.Rankings) != 3 || got.Rankings[0].Places[0].Variant != "a" || got.Rankings[1].Places[0].Variant != "base" {
		t.Errorf("rankings: %+v", got.Rankings)
	}
	if c := got.Carryovers[1]; c.BenchPrimary != result.BytesPerOp || c.HTTPPrimary != result.SecPerOp {
		t.Errorf("carryover: %+v", c)
	}
}
