package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// whole is one run of a tool from start to exit.
type whole struct {
	count
	cpu    time.Duration
	peakMB float64
	stdout []byte
}

func (b *bench) runWhole(ctx context.Context, command func(url string) []string) (whole, error) {
	return b.runWholeOn(ctx, workload{}, command)
}

func (b *bench) runWholeOn(ctx context.Context, load workload, command func(url string) []string) (w whole, err error) {
	s, err := b.startServer(load)
	if err != nil {
		return w, err
	}
	defer s.process.Kill()
	cmd := b.pinned(b.generatorCPU, command(s.url))
	if w.stdout, err = proc.Run(ctx, cmd); err != nil {
		return w, err
	}
	state := cmd.ProcessState
	w.cpu, w.peakMB = state.UserTime()+state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6
	w.count, err = s.count()
	return w, err
}

// openLoop alternates whole runs, since a frozen tool would fall behind its schedule.
func (b *bench) openLoop(ctx context.Context) error {
	if !b.only.MatchString("open loop") {
		return nil
	}
	fmt.Fprintln(os.Stderr, "open loop")
	const rate, runs, length = 10000, 3, "4s"
	commands := []func(string) []string{func(url string) []string {
		return []string{b.twinlap, "load", "--json", "-r", strconv.Itoa(rate), "-d", length, url}
	}}
	if slices.ContainsFunc(b.tools, func(t tool) bool { return t.name == "vegeta" }) {
		commands = append(commands, func(url string) []string {
			return append(vegetaAttack(b, workload{connections: 125}, url), "-rate="+strconv.Itoa(rate), "-duration="+length)
		})
	}
	var costs, rates [2][]float64
	var lateness []float64
	for range runs {
		for i, command := range commands {
			w, err := b.runWhole(ctx, command)
			if err != nil {
				return err
			}
			costs[i] = append(costs[i], w.cpu.Seconds()*1e6/float64(w.Requests))
			rates[i] = append(rates[i], float64(w.Requests-1)/w.Span.Seconds())
			if i == 0 {
				var run result.Run
				if err := json.Unmarshal(w.stdout, &run); err != nil {
					return err
				}
				lateness = append(lateness, *run.Generator.Lateness.P50*1e6)
			}
		}
	}
	rows := [][]string{{"twinlap", fmt.Sprintf("%.1f", median(rates[0])), fmt.Sprintf("%.1f", median(costs[0])), fmt.Sprintf("%.1f", median(lateness))}}
	off := math.Abs(median(rates[0])/rate - 1)
	b.judge("open loop: the rate within 0.1%", fmt.Sprintf("%.3f%%", 100*off), off <= 0.001)
	b.judge("open loop: median lateness under 50 µs", rows[0][3]+" µs", median(lateness) < 50)
	if len(commands) > 1 {
		rows = append(rows, []string{"vegeta", fmt.Sprintf("%.1f", median(rates[1])), fmt.Sprintf("%.1f", median(costs[1])), ""})
		ratio := median(costs[1]) / median(costs[0])
		b.judge("open loop: vegeta needs at least 2× twinlap's CPU", fmt.Sprintf("%.2f×", ratio), ratio >= 2)
	}
	table("Open loop at 10,000 a second", []string{"tool", "rate at the server", "CPU per request, µs", "median lateness, µs"}, rows)
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// memoryPeaks runs each count, and checks that the server saw requestsEach requests for every one asked for.
func memoryPeaks(counts []int64, requestsEach int64, run func(n string) (whole, error)) (rows [][]string, peaks []float64, err error) {
	for _, n := range counts {
		count := strconv.FormatInt(n, 10)
		w, err := run(count)
		if err != nil {
			return nil, nil, err
		}
		if w.Requests != n*requestsEach {
			return nil, nil, fmt.Errorf("asked for %d requests, and the server saw %d", n*requestsEach, w.Requests)
		}
		rows, peaks = append(rows, []string{count, fmt.Sprintf("%.1f", w.peakMB)}), append(peaks, w.peakMB)
	}
	return rows, peaks, nil
}

func (b *bench) memory(ctx context.Context) error {
	if !b.only.MatchString("memory") {
		return nil
	}
	fmt.Fprintln(os.Stderr, "memory")
	rows, peaks, err := memoryPeaks([]int64{100_000, 10_000_000}, 1, func(n string) (whole, error) {
		return b.runWhole(ctx, func(url string) []string { return []string{b.twinlap, "load", "-n", n, url} })
	})
	if err != nil {
		return err
	}
	table("Memory at 125 connections", []string{"requests, as the server counted them", "peak resident MB"}, rows)
	b.judge("memory: under 30 MB", fmt.Sprintf("%.1f MB", slices.Max(peaks)), slices.Max(peaks) < 30)
	b.judge("memory: within 10% after 100 times the requests", fmt.Sprintf("%+.1f%%", 100*(peaks[1]/peaks[0]-1)), peaks[1] <= 1.1*peaks[0])
	return nil
}
