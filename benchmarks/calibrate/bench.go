package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

//go:embed testdata/bench
var benchFiles embed.FS

const (
	byTwinlap     = "twinlap"
	byPlain       = "benchstat"
	byInterleaved = "benchstat, interleaved"
)

// edit is how the working tree differs from the commit.
type edit struct {
	extraPercent, extraAllocs int
	// extraUntimed is how many more times the work outside the timer is done.
	extraUntimed int
	// inert adds code that never runs, and moves the code after it.
	inert bool
}

// benchCase is a known change to the fixture.
type benchCase struct {
	name string
	// benchmarks take turns from trial to trial.
	benchmarks []string
	edit       edit
	truth      float64
	unit       string
	// runs is twinlap's number of trials, and peerRuns that of each other method.
	runs, peerRuns int
}

func benchExperiments() []experiment {
	all := []string{"Allocate", "Compute", "LookUp", "Parallel", "Scan"}
	work := func(name, benchmark string, percent, runs int) benchCase {
		e := edit{extraPercent: percent, extraUntimed: 2}
		return benchCase{name, []string{benchmark}, e, float64(percent) / 100, result.SecPerOp, runs, 3}
	}
	experiments := []experiment{{"unchanged", byTwinlap, 0, 100, unchanged}}
	for _, c := range []benchCase{
		{"inert edit", all, edit{inert: true}, 0, result.SecPerOp, 10, 12},
		work("work 2%", "Allocate", 2, 10),
		work("work 5%", "Allocate", 5, 20),
		work("churn 5%", "Churn", 5, 10),
		work("work 10%", "Allocate", 10, 10),
		{"new function 5%", all[:1], edit{extraPercent: 5, inert: true}, 0.05, result.SecPerOp, 10, 3},
		{"new function, scan 5%", []string{"Scan"}, edit{extraPercent: 5, inert: true}, 0.05, result.SecPerOp, 10, 10},
		work("arithmetic 5%", "Compute", 5, 10),
		{"allocations 5%", all[:1], edit{extraAllocs: 10}, 10.0 / 200, result.AllocsPerOp, 5, 1},
		work("parallel 10%", "Parallel", 10, 5),
		work("sleeping 10%", "Sleep", 10, 5),
		work("StopTimer 10%", "StopTimer", 10, 5),
		work("costly set-up 10%", "SetUp", 10, 5),
	} {
		experiments = append(experiments,
			experiment{c.name, byTwinlap, c.truth, c.runs, c.twinlap},
			experiment{c.name, byPlain, c.truth, c.peerRuns, singly(c.plain)},
			experiment{c.name, byInterleaved, c.truth, c.peerRuns, singly(c.interleaved)})
	}
	return experiments
}

func (c benchCase) pattern(n int) string {
	return "^Benchmark" + c.benchmarks[n%len(c.benchmarks)] + "$"
}

func (c benchCase) twinlap(ctx context.Context, l *lab, n int) (trials, error) {
	return c.edit.measure(ctx, l, c.pattern(n), c.unit)
}

// unchanged measures five benchmarks in one command, where they share their links. Each
// is judged as it would be alone, since an error rate is never shared among fewer than ten.
func unchanged(ctx context.Context, l *lab, n int) (trials, error) {
	byTurns := []string{"Churn", "Parallel", "Sleep", "StopTimer", "SetUp"}
	command := n / 5
	pattern := "^Benchmark(Allocate|Compute|LookUp|Scan|" + byTurns[command%len(byTurns)] + ")$"
	return edit{inert: command%2 == 0}.measure(ctx, l, pattern, result.SecPerOp)
}

func (e edit) measure(ctx context.Context, l *lab, pattern, unit string) (trials, error) {
	dir, err := benchRepository(ctx, l)
	if err == nil {
		err = e.apply(dir)
	}
	if err != nil {
		return nil, err
	}
	return l.compare(ctx, dir, "bench", "--base", "HEAD", "--measure-all", "--bench", pattern, "--metric", unit)
}

// benchRepository returns a git repository with the fixture in its one commit.
// Go's build cache is warm, as it is for somebody who works on the code.
func benchRepository(ctx context.Context, l *lab) (string, error) {
	return l.fixture("bench", func(dir string) error {
		files, err := fs.Sub(benchFiles, "testdata/bench")
		if err == nil {
			err = os.CopyFS(dir, files)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/bench\n\ngo 1.26\n"), 0o600)
		}
		if err == nil {
			err = edit{}.apply(dir)
		}
		for _, words := range [][]string{
			{"git", "init", "--quiet"},
			{"git", "add", "."},
			{"git", "-c", "user.name=calibrate", "-c", "user.email=calibrate@example.com", "-c", "commit.gpgSign=false", "commit", "--quiet", "--no-verify", "--message=Base"},
			{"go", "test", "-run=^$"},
			{l.twinlap, "bench", "--base=HEAD", "--list", "--bench=Compute"},
		} {
			if err == nil {
				_, err = runIn(ctx, dir, words[0], words[1:]...)
			}
		}
		return err
	})
}

// apply writes the one file that differs. The amounts are variables, so more
// work runs the same instructions. Its name sorts before the workloads'.
func (e edit) apply(dir string) error {
	var code strings.Builder
	fmt.Fprintf(&code, "package bench\n\nvar extraPercent, extraAllocs, untimedFactor = %d, %d, %d\n",
		e.extraPercent, e.extraAllocs, 1+e.extraUntimed)
	if e != (edit{}) {
		fmt.Fprintf(&code, "\n// Edit %d is new to the build cache, as a real one is.\n", rand.Int64())
	}
	if e.inert {
		code.WriteString("\nfunc init() {\n\tif extraPercent < 0 {\n\t\tunused()\n\t}\n}\n\n//go:noinline\nfunc unused() {\n")
		for i := range 1 + rand.IntN(200) {
			fmt.Fprintf(&code, "\tprintln(%d)\n", i)
		}
		code.WriteString("}\n")
	}
	return os.WriteFile(filepath.Join(dir, "edit.go"), []byte(code.String()), 0o600)
}
