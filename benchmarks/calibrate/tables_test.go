package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func TestTablesScoreSavedTrials(t *testing.T) {
	ours := func(name string, truth float64, v result.Verdict, change float64) trial {
		return trial{
			key: key{name, byTwinlap, quiet}, Truth: truth, Verdict: v, Seconds: 4, Baseline: 1e-6,
			Interval: result.Interval{Change: &change, Low: new((1+change)/1.01 - 1), High: new((1+change)*1.01 - 1)},
		}
	}
	file := filepath.Join(t.TempDir(), "trials.jsonl")
	for _, each := range []trial{
		ours("unchanged", 0, result.Same, 0), ours("unchanged", 0, result.Faster, -0.03),
		ours("work 5%", 0.05, result.Slower, 0.05), ours("work 5%", 0.05, result.Inconclusive, 0.01),
		{key: key{"work 5%", byInterleaved, quiet}, Truth: 0.05, Measuring: 6, Pairs: []float64{-0.05, 0.05, 0.15}},
		{key: key{"work 5%", byInterleaved, quiet}, Truth: 0.05, Measuring: 6, Pairs: []float64{0.25, 0.35, 0.45}},
	} {
		log, err := openLog(file)
		if err == nil {
			err = log.add(each)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	log, err := openLog(file)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	printTables(&out, log.trials)
	for _, want := range []string{
		"| work 5% | quiet | twinlap | 2 | 1 | 0 | 0 | 1 | 0 | 1 | 1 | +3.0% | 1.0% | 4.0 |",
		"| unchanged | quiet | twinlap | 2 | 0 | 1 | 1 | 0 | 0 | 1 | 1 |",
		"| work 5% | quiet | benchstat, interleaved | 1.0% | 4.0 | 6 | 10.0% | 2.0 | 782 | 195.5 |",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}

func TestPairsNeeded(t *testing.T) {
	// Student's t for 9 degrees of freedom is 2.262.
	for halfWidth, want := range map[float64]float64{2.27 / math.Sqrt(10): 10, 2.25 / math.Sqrt(10): 11, math.Inf(1): 2} {
		if got := pairsNeeded(1, halfWidth); got != want {
			t.Errorf("%g: got %g, want %g", halfWidth, got, want)
		}
	}
}

func TestBenchstat(t *testing.T) {
	before := []float64{10, 11, 12, 13, 14}
	for want, after := range map[result.Verdict][]float64{
		result.Slower: {20, 21, 22, 23, 24}, result.Faster: {1, 2, 3, 4, 5}, result.Inconclusive: {9, 11.5, 12.5, 15, 16},
	} {
		if got := benchstat([2][]float64{before, after}, 0).Verdict; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStandardPassNamesRealExperiments(t *testing.T) {
	if chosen, err := (options{noise: "quiet,noisy"}).series(); err != nil || len(chosen) != len(standardPass) {
		t.Errorf("%d of its %d series exist: %v", len(chosen), len(standardPass), err)
	}
}
