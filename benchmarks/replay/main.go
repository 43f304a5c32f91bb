// Replay gates the latest commits of real repositories, and prints the table of
// docs/unchanged.md. It exits with 1 if twinlap misses a target.
//
//	go run ./benchmarks/replay [-commits N] [-total D] CLONE...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// The targets, for the median commit and for the share of undecided gates.
const (
	mostSeconds   = 60
	leastSpeedUp  = 30
	mostUndecided = 0.1
)

// gate is one commit against its parent.
type gate struct {
	result.Run
	code             int
	seconds, speedUp float64
}

type replay struct {
	twinlap string
	commits int
	total   time.Duration
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func run() error {
	defer proc.Shutdown()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var r replay
	flag.IntVar(&r.commits, "commits", 15, "how many of the commits that touch Go files")
	flag.DurationVar(&r.total, "total", 10*time.Minute, "twinlap's --total")
	if flag.Parse(); flag.NArg() == 0 {
		return errors.New("name one clone or more")
	}
	dir, _, err := proc.TempDir("", "twinlap-replay-")
	if err != nil {
		return err
	}
	r.twinlap = filepath.Join(dir, "twinlap")
	if _, err := command(ctx, ".", "go", "build", "-o", r.twinlap, "github.com/twinlap/twinlap"); err != nil {
		return err
	}
	fmt.Println("| repository | commit | cases | unchanged | exit code | seconds | sooner than go test |\n| --- | --- | --- | --- | --- | --- | --- |")
	var all []gate
	for _, clone := range flag.Args() {
		gates, err := r.repository(ctx, clone)
		if err != nil {
			return fmt.Errorf("%s: %w", clone, err)
		}
		all = append(all, gates...)
	}
	return judge(all)
}

func command(ctx context.Context, dir string, words ...string) ([]byte, error) {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	return proc.Run(ctx, cmd)
}

func (r replay) repository(ctx context.Context, clone string) (gates []gate, err error) {
	log, err := command(ctx, clone, "git", "log", "--first-parent", "--format=%h", fmt.Sprintf("-%d", r.commits), "--", "*.go")
	if err != nil {
		return nil, err
	}
	commits := strings.Fields(string(log))
	// This fills Go's cache. Each commit still compiles what it has changed.
	if _, err := command(ctx, clone, r.twinlap, "bench", "--base", commits[0]+"~", "--head", commits[0], "--list", "./..."); err != nil {
		return nil, err
	}
	var perCase float64
	for _, commit := range commits {
		g, err := r.gate(ctx, clone, commit)
		if err == nil && perCase == 0 {
			perCase, err = goTest(ctx, clone, g.Comparisons)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", commit, err)
		}
		const runs = 2 * 10 // -count=10 on both sides
		g.speedUp = runs * perCase * float64(len(g.Comparisons)) / g.seconds
		measured := slices.DeleteFunc(slices.Clone(g.Comparisons), func(c result.Comparison) bool { return c.Mode == result.Unchanged })
		fmt.Printf("| %s | %s | %d | %d | %d | %.1f | %.0fx |\n",
			filepath.Base(clone), commit, len(g.Comparisons), len(g.Comparisons)-len(measured), g.code, g.seconds, g.speedUp)
		gates = append(gates, g)
	}
	return gates, nil
}

func (r replay) gate(ctx context.Context, clone, commit string) (g gate, err error) {
	start := time.Now()
	out, err := command(ctx, clone, r.twinlap, "bench", "--base", commit+"~", "--head", commit,
		"--gate", "--margin", "5%", "--total", r.total.String(), "--json", "./...")
	g.seconds = time.Since(start).Seconds()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		g.code = exit.ExitCode()
	}
	if unread := json.Unmarshal(out, &g.Run); unread != nil {
		return g, errors.Join(err, unread)
	}
	return g, nil
}

// goTest is the time that go test reports for one pass over the benchmarks, for each case.
func goTest(ctx context.Context, clone string, cases []result.Comparison) (float64, error) {
	var total time.Duration
	done := map[string]bool{}
	for _, c := range cases {
		if done[c.Folder] {
			continue
		}
		done[c.Folder] = true
		out, err := command(ctx, filepath.Join(clone, c.Folder), "go", "test", "-run", "^$", "-bench", ".")
		if err != nil {
			return 0, err
		}
		words := strings.Fields(string(out))
		took, err := time.ParseDuration(words[len(words)-1])
		if err != nil {
			return 0, err
		}
		total += took
	}
	fmt.Fprintf(os.Stderr, "%s: one pass of go test over %d cases takes %v\n", filepath.Base(clone), len(cases), total)
	return total.Seconds() / float64(len(cases)), nil
}

func judge(gates []gate) error {
	var seconds, speedUps []float64
	undecided := 0
	for _, g := range gates {
		if seconds, speedUps = append(seconds, g.seconds), append(speedUps, g.speedUp); g.Gate == result.GateUndecided {
			undecided++
		}
	}
	slices.Sort(seconds)
	slices.Sort(speedUps)
	middle := len(gates) / 2
	fmt.Printf("\nThe median commit takes %.1f s, and is answered %.0fx sooner. %d of %d gates are undecided.\n", seconds[middle], speedUps[middle], undecided, len(gates))
	if seconds[middle] > mostSeconds || speedUps[middle] < leastSpeedUp || float64(undecided) > mostUndecided*float64(len(gates)) {
		return fmt.Errorf("the targets are %d s, %dx and %g of the gates", mostSeconds, leastSpeedUp, mostUndecided)
	}
	return nil
}
