package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strconv"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"

	"github.com/twinlap/twinlap/internal/result"
)

// count is the number of runs that benchstat's documentation asks for.
const count = 10

// plain is the usual practice: go test -count=10 before the edit and after it.
func (c benchCase) plain(ctx context.Context, l *lab, n int) (trial, error) {
	dir, err := benchRepository(ctx, l)
	if err != nil {
		return trial{}, err
	}
	var values [2][]float64
	seconds, err := l.timed(func() error {
		for side, e := range []edit{{}, c.edit} {
			if err := e.apply(dir); err != nil {
				return err
			}
			values[side], err = c.values(ctx, dir, "go", "test", "-run=^$", "-bench="+c.pattern(n), "-benchmem", "-count="+strconv.Itoa(count))
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return trial{}, err
	}
	return benchstat(values, seconds), nil
}

// interleaved builds both test binaries and alternates one-second runs of them.
// The same runs are also kept as pairs.
func (c benchCase) interleaved(ctx context.Context, l *lab, n int) (trial, error) {
	dir, err := benchRepository(ctx, l)
	if err != nil {
		return trial{}, err
	}
	binaries := [2]string{filepath.Join(l.dir, "old.exe"), filepath.Join(l.dir, "new.exe")}
	building, err := l.timed(func() error {
		for side, e := range []edit{{}, c.edit} {
			if err := e.apply(dir); err != nil {
				return err
			}
			if _, err := runIn(ctx, dir, "go", "test", "-c", "-o", binaries[side]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return trial{}, err
	}
	var values [2][]float64
	measuring, err := l.timed(func() error {
		for i := range 2 * count {
			side := (i + 1) / 2 % 2 // old, new, new, old: a trend favours neither
			one, err := c.values(ctx, dir, binaries[side], "-test.run=^$", "-test.bench="+c.pattern(n), "-test.benchmem")
			if err != nil {
				return err
			}
			values[side] = append(values[side], one[0])
		}
		return nil
	})
	if err != nil {
		return trial{}, err
	}
	var pairs []float64
	for i := range count {
		pairs = append(pairs, math.Log(values[1][i]/values[0][i]))
	}
	t := benchstat(values, building+measuring)
	t.Pairs, t.Measuring = pairs, measuring
	return t, nil
}

// values runs benchmarks and returns each result in the case's unit.
func (c benchCase) values(ctx context.Context, dir, program string, args ...string) ([]float64, error) {
	out, err := runIn(ctx, dir, program, args...)
	if err != nil {
		return nil, err
	}
	var values []float64
	for reader := benchfmt.NewReader(bytes.NewReader(out), program); reader.Scan(); {
		if r, ok := reader.Result().(*benchfmt.Result); ok {
			if value, ok := r.Value(c.unit); ok {
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("no %s in:\n%s", c.unit, out)
	}
	return values, nil
}

// benchstat judges with benchstat's own library and defaults: medians, and the
// Mann-Whitney test at 0.05. Its "~" is scored as inconclusive.
func benchstat(values [2][]float64, seconds float64) trial {
	t := trial{Verdict: result.Inconclusive, Seconds: seconds, Baseline: stats.Mean(values[0])}
	before := benchmath.NewSample(values[0], &benchmath.DefaultThresholds)
	after := benchmath.NewSample(values[1], &benchmath.DefaultThresholds)
	t.Change = new(benchmath.AssumeNothing.Summary(after, confidence).Center/benchmath.AssumeNothing.Summary(before, confidence).Center - 1)
	if c := benchmath.AssumeNothing.Compare(before, after); c.P < c.Alpha {
		t.Verdict = result.Faster
		if *t.Change > 0 {
			t.Verdict = result.Slower
		}
	}
	return t
}
