package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

const plainDuration = "--duration=10s"

// generator loads a URL once, and returns the seconds per request and the p99.
type generator func(ctx context.Context, l *lab, url string) (perRequest, p99 float64, err error)

// plain is the usual practice: one run of 10 s for each variant. It has no
// statistics, so it is read as people read it, with twinlap's default margin.
func (c httpCase) plain(send generator) func(context.Context, *lab, int) (trial, error) {
	return func(ctx context.Context, l *lab, n int) (trial, error) {
		binary, err := serverBinary(ctx, l)
		if err != nil {
			return trial{}, err
		}
		var values [2]float64
		seconds, err := l.timed(func() (err error) {
			for i := 0; i < 2 && err == nil; i++ {
				side := (i + n) % 2 // over the trials, a trend favours neither
				values[side], err = c.plainRun(ctx, l, send, binary, []string{c.baseline, c.variant}[side])
			}
			return err
		})
		if err != nil {
			return trial{}, err
		}
		ratio, margin := values[1]/values[0], 0.02
		if c.rate != "" {
			margin = 0.1
		}
		t := trial{Verdict: result.Same, Seconds: seconds, Measuring: seconds, Baseline: values[0], Pairs: []float64{math.Log(ratio)}}
		switch t.Change = new(ratio - 1); {
		case *t.Change > margin:
			t.Verdict = result.Slower
		case *t.Change < -margin:
			t.Verdict = result.Faster
		}
		return t, nil
	}
}

// plainRun returns the seconds per request or, at a fixed rate, the p99.
func (c httpCase) plainRun(ctx context.Context, l *lab, send generator, binary, flags string) (float64, error) {
	server, address, err := startServer(ctx, binary, flags)
	if err != nil {
		return 0, err
	}
	defer server.Kill()
	perRequest, p99, err := send(ctx, l, "http://"+address)
	if c.rate != "" {
		return p99, err
	}
	return perRequest, err
}

func (c httpCase) bombardier(ctx context.Context, _ *lab, url string) (perRequest, p99 float64, err error) {
	args := slices.Concat([]string{plainDuration, "--latencies", "--print=result", "--format=json"}, c.pace(), []string{url})
	out, err := runIn(ctx, "", "bombardier", args...)
	if err != nil {
		return 0, 0, err
	}
	var run struct {
		Result struct {
			Req2xx, TimeTakenSeconds float64
			Latency                  struct{ Percentiles map[string]float64 }
		}
	}
	if err := json.Unmarshal(out, &run); err != nil || run.Result.Req2xx == 0 {
		return 0, 0, fmt.Errorf("bombardier reports no successful request:\n%s", out)
	}
	return run.Result.TimeTakenSeconds / run.Result.Req2xx, run.Result.Latency.Percentiles["99"] / 1e6, nil
}

// load uses the same generator as "twinlap http", so any difference is due to the method.
func (c httpCase) load(ctx context.Context, l *lab, url string) (perRequest, p99 float64, err error) {
	args := slices.Concat([]string{"load", plainDuration, "--json", "--out", filepath.Join(l.dir, "loads")}, c.pace(), []string{url})
	out, err := runIn(ctx, "", l.twinlap, args...)
	if err != nil {
		return 0, 0, err
	}
	var run result.Load
	if err := json.Unmarshal(out, &run); err != nil || run.Latency.P99 == nil {
		return 0, 0, fmt.Errorf("twinlap load reports no successful request:\n%s", out)
	}
	return run.Seconds / float64(run.Requests.OK), *run.Latency.P99, nil
}
