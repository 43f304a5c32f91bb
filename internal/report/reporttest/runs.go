// Package reporttest makes up runs that would take too long to measure, for
// testing and timing the reports.
package reporttest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

func newRun(command string, args ...string) *result.Run {
	return &result.Run{
		Format: result.Format, Command: command, Warnings: []string{},
		Method: result.Method{
			Args: append([]string{command}, args...), Version: "v0.0.0", Elapsed: 412,
			Started: time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC),
			Machine: result.Machine{OS: "linux", Arch: "amd64", CPU: "Example CPU", Cores: 8},
		},
	}
}

// Around is a change with an interval that reaches halfWidth to either side.
func Around(change, halfWidth float64) result.Interval {
	return result.Interval{Change: &change, Low: new((1+change)/(1+halfWidth) - 1), High: new((1+change)*(1+halfWidth) - 1)}
}

func metric(random *rand.Rand, baseline float64, i result.Interval) result.Metric {
	m := result.Metric{Baseline: baseline, Variant: baseline * (1 + *i.Change), Interval: i}
	for range 20 {
		m.BaselineRounds = append(m.BaselineRounds, m.Baseline*(1+random.NormFloat64()/100))
		m.VariantRounds = append(m.VariantRounds, m.Variant*(1+random.NormFloat64()/100))
	}
	return m
}

// Suite compares two revisions on n benchmarks, of which most are the same.
func Suite(n int) *result.Run {
	random := rand.New(rand.NewPCG(1, 2))
	run := newRun("bench", "./...", "--base", "main", "--gate")
	run.Gate, run.Method.Seed = result.GateFailed, 4711
	run.Method.Builds = []result.Build{
		{Variant: "main", Go: "go1.26.0", Revision: "0123456789abcdef0123456789abcdef01234567"},
		{Variant: "head", Go: "go1.26.0", Revision: "89abcdef0123456789abcdef0123456789abcdef", Dirty: true},
	}
	names := []string{"Encode", "Decode", "DecoderStream", "MarshalIndentNestedStructsWithOptionalFields", "Valid"}
	for i := range n {
		c := result.Comparison{
			Level: result.Bench, Package: fmt.Sprintf("example.com/shop/codec%d", i/100),
			Case:     fmt.Sprintf("%s%d/size=%d", names[i/4%len(names)], i/20, 1<<(4*(i%4))),
			Baseline: "main", Variant: "head", Primary: result.SecPerOp, Margin: 0.02, Rounds: 20, Mode: "slices of 2ms",
			Verdict: result.Same, Interval: Around(random.NormFloat64()/500, 0.012), Gate: result.GatePassed,
		}
		allocs := Around(0, 0)
		switch {
		case i%37 == 5:
			c.Verdict, c.Interval, c.Gate, allocs = result.Slower, Around(0.04+random.Float64()/5, 0.015), result.GateFailed, Around(0.25, 0)
		case i%53 == 9:
			c.Verdict, c.Interval = result.Faster, Around(-0.04-random.Float64()/1.5, 0.02)
		case i%61 == 11:
			c.Verdict, c.Interval, c.Gate = result.Inconclusive, Around(0.015, 0.05), result.GateUndecided
			c.Reason = "undecided after 30s; raise --budget or widen --margin"
		}
		seconds := 40e-9 * math.Pow(14, float64(i%4)) * (1 + random.Float64())
		c.Metrics = map[string]result.Metric{
			result.SecPerOp: metric(random, seconds, c.Interval), result.CPUPerOp: metric(random, seconds*1.1, c.Interval),
			result.AllocsPerOp: metric(random, 12, allocs), result.BytesPerOp: metric(random, 2048, allocs),
		}
		run.Comparisons = append(run.Comparisons, c)
	}
	return run
}

// Reached is Suite(130) after a change that reaches 40 of its cases, under a
// gate for time and allocations. Six of those did not run, and one benchmark is gone.
func Reached() *result.Run {
	run := Suite(130)
	run.Method.Builds[0].Subject, run.Method.Builds[1].Subject = "Release 1.4", "Grow the buffer lazily"
	run.Gated = []result.Limit{{Unit: result.SecPerOp, Margin: 0.02}, {Unit: result.AllocsPerOp}}
	run.Skipped = []result.Skipped{{Case: "Legacy", Reason: "only in main", Missing: true}}
	run.Retry = []string{"bench", "--base", "main", "--bench", "^(Encode1|Decode1)$", "./codec0"}
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		c.Changed = []string{"example.com/shop/codec0.(*Buffer).grow"}
		switch {
		case i >= 40:
			c.Verdict, c.Mode, c.Gate = result.Same, result.Unchanged, result.GatePassed
		case i >= 34:
			c.Verdict, c.Mode, c.Gate, c.Needs = result.Inconclusive, result.NotRun, result.GateUndecided, 5
		case i >= 26:
			c.Verdict, c.Interval, c.Gate, c.Needs = result.Inconclusive, Around(float64(i-27)/50-0.01, 0.15), result.GateUndecided, 10
			c.Reason = "undecided when --total ran out"
		case i == 20:
			c.Verdict, c.Interval, c.Gate = result.Slower, result.Interval{Change: new(2.4), Low: new(0.84)}, result.GateFailed
			c.Changed = append(c.Changed, "testdata/big.json", "codec0.a", "codec0.b", "codec0.c", "codec0.d")
		case i == 2:
			c.Gate = result.GateFailed
			c.Metrics[result.AllocsPerOp] = result.Metric{Baseline: 1, Variant: 10, Interval: Around(9, 0), Exact: true, Verdict: result.Slower, Gate: result.GateFailed}
		case i == 3:
			c.Changed, c.Unproven = nil, "it starts another program"
			c.Metrics[result.BytesPerOp] = result.Metric{Baseline: 2048, Variant: 2049, Interval: Around(1.0/2048, 0), Exact: true, Verdict: result.Slower}
		}
		if i >= 34 {
			c.Interval, c.Metrics, c.Rounds, c.Reason, c.Changed = result.Interval{}, nil, 0, "", nil
		}
	}
	return run
}

// Single times one version, in which one of two benchmarks fails.
func Single() *result.Run {
	run := newRun("bench")
	run.Timings = []result.Timing{{
		Package: "example.com/shop/codec", Case: "Encode", Rounds: 5, Files: []string{"profiles/Encode.cpu.pprof"},
		Costs: map[string]result.Cost{
			result.SecPerOp: {Value: 250e-9, Least: 240e-9, Most: 270e-9}, result.AllocsPerOp: {Value: 3, Least: 3, Most: 3},
			"MB/s": {Value: 400, Least: 370, Most: 417},
		},
		CPU: []result.Hotspot{{Function: "example.com/shop/codec.quote", Cost: 120e-9}}, Allocs: []result.Hotspot{{Function: "bytes.growSlice", Cost: 2}},
	}, {Package: "example.com/shop/codec", Case: "Decode", Failure: "it failed:\ncodec_test.go:9: boom"}}
	return run
}

// Heavy is Suite with all that a comparison can hold: a server's counters,
// latency curves, and profiles with a large call tree. Every case has changed.
func Heavy(n int) *result.Run {
	random := rand.New(rand.NewPCG(3, 4))
	run := Suite(n)
	var tree func(depth int, baseline, variant float64) result.Frame
	tree = func(depth int, baseline, variant float64) result.Frame {
		name := fmt.Sprintf("example.com/shop/codec.(*Encoder).writeField%d", random.IntN(1000))
		frame := result.Frame{FunctionCost: result.FunctionCost{Function: name, Baseline: baseline, Variant: variant}}
		if depth > 0 {
			part := 0.4 + random.Float64()/5
			frame.Children = []result.Frame{tree(depth-1, baseline/2, variant*part), tree(depth-1, baseline/2, variant*(1-part))}
		}
		return frame
	}
	explanation := &result.Explanation{Flame: new(tree(7, 3e-6, 3.3e-6)), Files: []string{"profiles/main.cpu.pprof", "profiles/head.cpu.pprof"}}
	for range 15 {
		explanation.CPU = append(explanation.CPU, tree(0, 1e-6, 2e-6*random.Float64()).FunctionCost)
		explanation.Allocs = append(explanation.Allocs, tree(0, 3, 5).FunctionCost)
	}
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		c.Level, c.Explain = result.HTTP, explanation
		c.Verdict, c.Interval, c.Reason = result.Slower, Around(0.04+random.Float64()/5, 0.015), ""
		c.Latency = &result.LatencyCurves{Baseline: curve(1e-3), Variant: curve(1.2e-3)}
		for _, unit := range []string{result.SecPerOp, result.P50, result.P99, "gc-cycles/op", "gc-pause-sec/op", "other-pause-sec/op", "sched-p99-sec"} {
			c.Metrics[unit] = metric(random, 1e-4, c.Interval)
		}
	}
	return run
}

func curve(median float64) []result.Percentile {
	var points []result.Percentile
	for i := range 60 {
		beyond := math.Pow(10, -float64(i)/12)
		points = append(points, result.Percentile{Percent: 100 * (1 - beyond), Seconds: median * 0.8 * math.Pow(beyond, -0.3)})
	}
	return append(points, result.Percentile{Percent: 100, Seconds: median * 30})
}

func latency(median float64) result.Latency {
	at := func(factor float64) *float64 { return new(median * factor) }
	return result.Latency{Mean: at(1.1), P50: at(1), P75: at(1.2), P90: at(1.6), P95: at(2), P99: at(3.2), P999: at(6.4), Max: at(30)}
}

// Hour is an hour of load, with as many moments, targets and agents as a run keeps.
func Hour() *result.Run {
	random := rand.New(rand.NewPCG(5, 6))
	run := newRun("load", "-d", "1h", "--targets", "targets.txt", "--fail-on", "p99>20ms", "--find-max")
	requests := result.Requests{Sent: 180_000_000, OK: 179_999_000, Failed: 1000}
	l := &result.Load{
		Seconds: 3600.002, Rate: 49_999.7, BodyBytes: 270e9, Requests: requests,
		Status: map[string]int64{"200": 179_999_000, "503": 600}, Errors: map[string]int64{"timeout": 400},
		ErrorExamples: map[string]string{"timeout": "no answer in 10s"},
		Latency:       latency(1e-3), FailureLatency: new(latency(2e-4)), Percentiles: curve(1e-3),
		Asked:     result.Asked{Target: "GET http://localhost:8080/items/0", Protocol: "HTTP/1.1", Connections: 125, Pipeline: 1, Seconds: 3600, Rate: 50_000},
		Generator: result.Generator{Workers: 8, CPU: 1080, CPUPerRequest: new(6e-6), Busy: 0.04, Lateness: new(latency(2e-5))},
		Checks:    []result.Check{{Expr: "p99>20ms", Passed: true, Value: new(3.2e-3), Unit: "sec"}},
		Search:    &result.Search{Rate: new(50_000.0)},
	}
	for i := range 240 {
		rate, median := 50_000*(1+random.NormFloat64()/100), latency(1e-3*(1+random.Float64()/5))
		l.Timeline = append(l.Timeline, result.Moment{At: 15 * float64(i+1), Rate: rate, Failed: 0.3, Bytes: rate * 1500, P50: median.P50, P99: median.P99})
	}
	for i := range 20 {
		from := 5e-4 * math.Pow(1.25, float64(i))
		l.Histogram = append(l.Histogram, result.Bucket{From: from, To: from * 1.25, Count: int64(4e7 * math.Exp(-math.Pow(float64(i-3), 2)/8))})
	}
	for i := range 100 {
		share := result.Requests{Sent: 1_800_000, OK: 1_799_990, Failed: 10}
		l.Targets = append(l.Targets, result.Target{Name: fmt.Sprintf("GET http://localhost:8080/items/%d", i), OK: share.OK, Failed: share.Failed, Rate: 500, Latency: l.Latency})
		l.Agents = append(l.Agents, result.Agent{Name: fmt.Sprintf("agent-%d", i), Requests: share, Rate: 500, Latency: l.Latency, Generator: l.Generator})
	}
	for _, asked := range []float64{10_000, 20_000, 40_000, 80_000, 60_000, 50_000} {
		step := result.Step{Asked: asked, Rate: min(asked, 56_000), Requests: requests, Latency: latency(asked * 2e-8), Passed: true}
		if asked > 50_000 {
			step.Latency, step.Passed, step.Tripped = latency(asked*1e-6), false, []string{"p99>20ms"}
		}
		l.Search.Steps = append(l.Search.Steps, step)
	}
	run.Load = l
	return run
}

// History has two cases over four revisions, of which the third is a gap and the fourth a step.
func History() *result.Run {
	run := newRun("bench", "--history", "v1..v4")
	run.History = &result.History{Commits: 40, Unrelated: 30, Unsampled: 7}
	for _, name := range []string{"v1", "v2", "v3", "v4"} {
		run.History.Revisions = append(run.History.Revisions, result.Revision{Name: name, Subject: "Release " + name})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"Parse", "Print"} {
		between := func(baseline, variant string, verdict result.Verdict, i result.Interval) result.Comparison {
			return result.Comparison{
				Level: result.Bench, Case: name, Baseline: baseline, Variant: variant, Verdict: verdict, Interval: i, Rounds: 10,
				Margin: 0.02, Primary: result.SecPerOp, Metrics: map[string]result.Metric{result.SecPerOp: metric(random, 1e-6, i)},
			}
		}
		second, last := between("v1", "v2", result.Inconclusive, Around(0.01, 0.03)), between("v1", "v4", result.Slower, Around(0.31, 0.03))
		second.Step, last.Step = new(second), new(between("v2", "v4", result.Slower, Around(0.3, 0.03)))
		run.Comparisons = append(run.Comparisons, second, last)
	}
	return run
}
