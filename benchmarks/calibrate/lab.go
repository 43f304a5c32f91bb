package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

const (
	quiet = "quiet"
	noisy = "noisy"
)

// lab is what the experiments share.
type lab struct {
	// dir is for fixtures, and goes when the program ends.
	dir     string
	twinlap string
	args    []string
	noisy   bool
	// fixtures holds the folders that fixture has filled.
	fixtures map[string]bool
	// workTimes is the argument with which the baseline command takes workLength.
	workTimes int
}

func newLab(ctx context.Context, twinlap string, args []string) (*lab, error) {
	dir, _, err := proc.TempDir("", "twinlap-calibrate-")
	if err != nil {
		return nil, err
	}
	if twinlap == "" {
		twinlap = filepath.Join(dir, "twinlap.exe") // a name that every system runs
		if _, err := runIn(ctx, "", "go", "build", "-o", twinlap, "github.com/twinlap/twinlap"); err != nil {
			return nil, err
		}
	}
	twinlap, err = filepath.Abs(twinlap)
	return &lab{dir: dir, twinlap: twinlap, args: args, fixtures: make(map[string]bool)}, err
}

// fixture returns the folder of that name, which fill makes the first time.
func (l *lab) fixture(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(l.dir, name)
	if l.fixtures[name] {
		return dir, nil
	}
	l.fixtures[name] = true
	return dir, fill(dir)
}

func runIn(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return proc.Run(ctx, cmd)
}

// timed returns the seconds that work takes, beside the hog in a noisy trial.
func (l *lab) timed(work func() error) (float64, error) {
	if l.noisy {
		defer hog()()
	}
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// compare runs a twinlap command as a user would. Its comparisons share its time equally.
func (l *lab) compare(ctx context.Context, dir string, args ...string) (all trials, err error) {
	saved, remove, err := proc.TempDir(l.dir, "run-")
	if err != nil {
		return nil, err
	}
	defer remove()
	var out []byte
	seconds, err := l.timed(func() error {
		out, err = runIn(ctx, dir, l.twinlap, slices.Concat(args, l.args, []string{"--json", "--out", saved})...)
		return err
	})
	// An invalid verdict is a result to score, although its exit code is 1.
	var run result.Run
	if json.Unmarshal(out, &run) != nil || len(run.Comparisons) == 0 {
		return nil, errors.Join(fmt.Errorf("twinlap %q gave no comparison", args), err)
	}
	for _, c := range run.Comparisons {
		all = append(all, trial{
			Verdict: c.Verdict, Interval: c.Interval, Seconds: seconds / float64(len(run.Comparisons)),
			Baseline: c.Metrics[c.Primary].Baseline, Measuring: c.Seconds, Rounds: c.Rounds, Subject: c.Case, Mode: c.Mode, Reason: c.Reason,
		})
	}
	return all, nil
}

// hog keeps every core busy in bursts, a third of the time, until it is stopped.
func hog() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for range runtime.NumCPU() {
		running.Go(func() {
			// Larger than a core's own caches, so that a burst empties them.
			memory := make([]byte, 8<<20)
			for ctx.Err() == nil {
				// From a few slices up to several rounds, as a build or a browser would.
				burst := 5 * time.Millisecond << rand.IntN(8)
				for end := time.Now().Add(burst); time.Now().Before(end) && ctx.Err() == nil; {
					for range 10_000 {
						memory[rand.IntN(len(memory))]++
					}
				}
				select {
				case <-ctx.Done():
				case <-time.After(rand.N(4 * burst)):
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}
