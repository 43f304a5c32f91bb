package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

const (
	httpServer   = "github.com/twinlap/twinlap/benchmarks/calibrate/httpserver"
	byBombardier = "bombardier"
)

// httpCase is two ways to start the server.
type httpCase struct {
	name              string
	baseline, variant string
	// truth is the change in the handler. The cost of HTTP itself, which is the
	// same on both sides, makes that of a request a little smaller.
	truth float64
	// rate is empty for a closed loop.
	rate           string
	runs, peerRuns int
}

func httpExperiments() []experiment {
	const work = "-work=100000"
	var experiments []experiment
	for _, c := range []httpCase{
		{"http identical", work, work, 0, "", 100, 10},
		{"http work 5%", work, "-work=105000", 0.05, "", 10, 10},
		{"http batches 50%", work, "-work=75000 -later=75000", 0.5, "", 5, 5},
		{"http waiting 10%", "-wait=100ms", "-wait=110ms", 0.1, "", 5, 3},
		// The p99 goes from about a millisecond to the length of the pause.
		{"http rare pause", "-wait=1ms", "-wait=1ms -pause=20ms", 9, "2000", 5, 3},
	} {
		experiments = append(experiments,
			experiment{c.name, byTwinlap, c.truth, c.runs, c.twinlap},
			experiment{c.name, byBombardier, c.truth, c.peerRuns, c.bombardier})
	}
	return experiments
}

func (c httpCase) pace() []string {
	if c.rate == "" {
		return nil
	}
	return []string{"--rate", c.rate}
}

// serverBinary also warms Go's build cache, as it is for somebody who works on the code.
func serverBinary(ctx context.Context, l *lab) (string, error) {
	return l.fixture("httpserver.exe", func(path string) error {
		_, err := runIn(ctx, "", "go", "build", "-o", path, httpServer)
		return err
	})
}

func (c httpCase) twinlap(ctx context.Context, l *lab, _ int) (trial, error) {
	if _, err := serverBinary(ctx, l); err != nil {
		return trial{}, err
	}
	args := []string{"http", "--server", httpServer, "--variant", "old=-- " + c.baseline, "--variant", "new=-- " + c.variant}
	return l.compare(ctx, "", append(args, c.pace()...)...)
}

// bombardier is the usual practice: one run of 10 s for each variant. It has no
// statistics, so it is read as people read it, with twinlap's default margin.
func (c httpCase) bombardier(ctx context.Context, l *lab, n int) (trial, error) {
	binary, err := serverBinary(ctx, l)
	if err != nil {
		return trial{}, err
	}
	var values [2]float64
	seconds, err := l.timed(func() (err error) {
		for i := 0; i < 2 && err == nil; i++ {
			side := (i + n) % 2 // over the trials, a trend favours neither
			values[side], err = c.plainRun(ctx, binary, []string{c.baseline, c.variant}[side])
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

// plainRun returns the seconds per request or, at a fixed rate, the p99.
func (c httpCase) plainRun(ctx context.Context, binary, flags string) (float64, error) {
	server, address, err := startServer(ctx, binary, flags)
	if err != nil {
		return 0, err
	}
	defer server.Kill()
	args := slices.Concat([]string{"--duration=10s", "--latencies", "--print=result", "--format=json"}, c.pace(), []string{"http://" + address})
	out, err := runIn(ctx, "", "bombardier", args...)
	if err != nil {
		return 0, err
	}
	var run struct {
		Result struct {
			Req2xx, TimeTakenSeconds float64
			Latency                  struct{ Percentiles map[string]float64 }
		}
	}
	if err := json.Unmarshal(out, &run); err != nil || run.Result.Req2xx == 0 {
		return 0, fmt.Errorf("bombardier reports no successful request:\n%s", out)
	}
	if c.rate != "" {
		return run.Result.Latency.Percentiles["99"] / 1e6, nil
	}
	return run.Result.TimeTakenSeconds / run.Result.Req2xx, nil
}

func startServer(ctx context.Context, binary, flags string) (*proc.Process, string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	address := free.Addr().String()
	free.Close()
	cmd := exec.Command(binary, strings.Fields(flags)...)
	cmd.Env = append(os.Environ(), "PORT="+strings.TrimPrefix(address, "127.0.0.1:"))
	server, err := proc.Start(cmd)
	for err == nil {
		select {
		case <-server.Done():
			return nil, "", fmt.Errorf("%s exited:\n%s", filepath.Base(binary), server.Output())
		case <-time.After(50 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			return server, address, conn.Close()
		}
		err = ctx.Err()
	}
	return nil, "", err
}
