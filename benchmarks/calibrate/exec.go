package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	workCommand = "github.com/twinlap/twinlap/benchmarks/calibrate/work"
	byHyperfine = "hyperfine"
	workLength  = 100 * time.Millisecond
)

// execCase gives the second command this many percent more to do.
type execCase struct{ percent int }

func execExperiments() []experiment {
	same, more := execCase{0}, execCase{5}
	return []experiment{
		{"exec identical", byTwinlap, 0, 40, same.twinlap},
		{"exec identical", byHyperfine, 0, 40, singly(same.hyperfine)},
		{"exec work 5%", byTwinlap, 0.05, 10, more.twinlap},
		{"exec work 5%", byHyperfine, 0.05, 10, singly(more.hyperfine)},
	}
}

// commands returns the two commands, and the folder in which to run them.
func (c execCase) commands(ctx context.Context, l *lab) (dir string, lines []string, err error) {
	dir, err = l.fixture("exec", func(dir string) error {
		if _, err := runIn(ctx, "", "go", "build", "-o", filepath.Join(dir, "work.exe"), workCommand); err != nil {
			return err
		}
		return sizeWork(ctx, l, dir)
	})
	line := func(percent int) string { return "./work.exe " + strconv.Itoa(l.workTimes*(100+percent)/100) }
	return dir, []string{line(0), line(c.percent)}, err
}

// sizeWork finds the repetitions that take workLength on this machine. They are a
// multiple of 20, so that 5% of them is whole.
func sizeWork(ctx context.Context, l *lab, dir string) error {
	const times, tries, step = 100, 9, 20
	least := time.Hour
	for range tries {
		start := time.Now()
		if _, err := runIn(ctx, dir, "./work.exe", strconv.Itoa(times)); err != nil {
			return err
		}
		least = min(least, time.Since(start))
	}
	l.workTimes = step * max(1, int(math.Round(times*workLength.Seconds()/least.Seconds()/step)))
	return nil
}

// twinlap gets --total=15s, the time that it is meant to need. Its last plain run may overrun that.
func (c execCase) twinlap(ctx context.Context, l *lab, _ int) (trials, error) {
	dir, lines, err := c.commands(ctx, l)
	if err != nil {
		return nil, err
	}
	return l.compare(ctx, dir, "exec", "--total=15s", lines[0], lines[1])
}

// hyperfine has no test. Its summary says "1.05 ± 0.03 times faster", which is read
// as a difference where that range leaves out 1.
func (c execCase) hyperfine(ctx context.Context, l *lab, _ int) (trial, error) {
	dir, lines, err := c.commands(ctx, l)
	if err != nil {
		return trial{}, err
	}
	seconds, err := l.timed(func() error {
		_, err := runIn(ctx, dir, "hyperfine", "--shell=none", "--warmup=3", "--export-json=hyperfine.json", lines[0], lines[1])
		return err
	})
	if err != nil {
		return trial{}, err
	}
	var export struct {
		Results []struct{ Mean, Stddev float64 }
	}
	data, err := os.ReadFile(filepath.Join(dir, "hyperfine.json"))
	if err := errors.Join(err, json.Unmarshal(data, &export)); err != nil {
		return trial{}, err
	}
	if len(export.Results) != len(lines) {
		return trial{}, fmt.Errorf("hyperfine gave %d results", len(export.Results))
	}
	a, b := export.Results[0], export.Results[1]
	ratio := b.Mean / a.Mean
	spread := ratio * math.Hypot(a.Stddev/a.Mean, b.Stddev/b.Mean)
	t := trial{Verdict: result.Inconclusive, Seconds: seconds, Baseline: a.Mean}
	t.Interval = result.Interval{Change: new(ratio - 1), Low: new(ratio - 1 - spread), High: new(ratio - 1 + spread)}
	if *t.Low > 0 {
		t.Verdict = result.Slower
	} else if *t.High < 0 {
		t.Verdict = result.Faster
	}
	return t, nil
}
