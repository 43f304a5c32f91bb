package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	defaultDuration = 10 * time.Second
	// A search takes about a dozen steps.
	defaultStep = 3 * time.Second
	// saveEvery bounds what a killed run loses.
	saveEvery = 10 * time.Second
)

type loadFlags struct {
	request   requestFlags
	output    outputFlags
	fleet     fleetFlags
	options   load.Options
	duration  time.Duration
	requests  int64
	latencies bool
	failOn    []string
	findMax   bool
	log       string
}

func newLoadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load [URL]",
		Short: "Load an HTTP server, and report its rate and latency",
		Long: `Load an HTTP server, and report its rate and latency.

Without --rate, each connection sends its next request as soon as it has an
answer. With --rate, requests are due at fixed moments whatever the server does,
and latency runs from those moments. Without a URL, targets are read from
standard input.`,
		Example: `  twinlap load -c 10 localhost:8080/json
  twinlap load -c 125 -n 10000000 -l http://localhost:8888/users-structure
  echo "GET http://localhost:8080/" | twinlap load --rate 50 --duration 10s
  twinlap load --rate 2000 --fail-on 'p99>20ms' --fail-on 'failed>0.1%' localhost:8080
  twinlap load --find-max --fail-on 'p99>20ms' localhost:8080
  twinlap load --template -m POST -b '{"id":"{{uuid}}"}' localhost:8080/orders`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.VarP((*secondsValue)(&f.duration), "duration", "d", "how long to send; a bare number is seconds (default 10s, or 3s a step with --find-max)")
	flags.Int64VarP(&f.requests, "requests", "n", 0, "send exactly this many, with no time limit unless -d is given too")
	f.request.register(cmd)
	flags.StringArrayVar(&f.failOn, "fail-on", nil, "exit with 3 if `EXPR` holds, such as 'p99>20ms', 'failed>0.1%' or 'rate<5000' (repeatable)")
	flags.BoolVar(&f.findMax, "find-max", false, "search for the highest rate at which no --fail-on check trips")
	flags.BoolVarP(&f.latencies, "latencies", "l", false, "print the full percentile table")
	flags.StringVar(&f.log, "log", "", "write one line for each request to `FILE`, in vegeta's JSON encoding")
	flags.IntVar(&f.options.Workers, "workers", 0, "the most threads that send (default: one for each core)")
	flags.BoolVar(&f.options.Portable, "portable", false, "use Go's own networking in place of epoll, as on macOS and Windows")
	f.fleet.register(cmd)
	f.output.register(cmd)
	return cmd
}

func (f *loadFlags) measurement(cmd *cobra.Command, args []string) (m load.Measurement, err error) {
	switch {
	case len(args) > 1:
		return m, usage.Errorf("load takes one URL, and was given %d words: list several in --targets, or compare them with 'twinlap http'", len(args))
	case len(args) == 1 && f.request.targetsFile != "":
		return m, usage.Errorf("give a URL or --targets, not both")
	case cmd.Flags().Changed("requests") && f.requests < 1, f.options.Workers < 0:
		return m, usage.Errorf("--requests and --workers must be at least 1")
	case f.findMax && (f.requests > 0 || f.log != ""):
		return m, usage.Errorf("--find-max makes many runs, so it takes neither --requests nor --log; -d sets the length of each")
	case len(args) == 0 && f.request.targetsFile == "":
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return m, usage.Errorf("name what to load, as in 'twinlap load localhost:8080/', or use --targets")
		}
		f.request.targetsFile = "-"
	}
	for _, expr := range f.failOn {
		check, err := load.ParseCheck(expr)
		if err != nil {
			return m, err
		}
		m.Checks = append(m.Checks, check)
	}
	if m.Plan, err = f.request.plan(cmd); err != nil {
		return m, err
	}
	if len(args) == 1 {
		m.Plan.Targets = []load.Target{f.request.target(args[0])}
	}
	m.FindMax, m.Plan.Duration, m.Plan.Requests = f.findMax, f.duration, f.requests
	if f.duration == 0 && f.requests == 0 {
		if m.Plan.Duration = defaultDuration; f.findMax {
			m.Plan.Duration = defaultStep
		}
	}
	return m, m.Plan.Check()
}

func (f *loadFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.fleet.check(cmd); err != nil {
		return err
	}
	m, err := f.measurement(cmd, args)
	if err != nil {
		return err
	}
	out, err := f.output.open(cmd)
	if err != nil {
		return err
	}
	run := out.newRun()
	progress := newProgress()
	watchLoad(&m, progress, out, run)
	run.Load, err = f.measure(cmd.Context(), m, progress)
	progress.close()
	if run.Load == nil {
		out.abandon()
		return err
	}
	run.Interrupted = cmd.Context().Err() != nil
	run.FullTable, run.Warnings = f.latencies, append(load.Warnings(run.Load), f.fleet.warnings(run.Load)...)
	if err := errors.Join(err, out.finish(run)); err != nil {
		return err
	}
	return loadExitCode(run)
}

// measure sends the load from agents, or else from this machine.
func (f *loadFlags) measure(ctx context.Context, m load.Measurement, progress *progress) (*result.Load, error) {
	if f.fleet.used() {
		return f.fleet.measure(ctx, m, progress)
	}
	if f.log == "" {
		return m.Run(ctx, load.Local(f.options))
	}
	file, err := openLog(f.log, os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	f.options.Log = file
	measured, err := m.Run(ctx, load.Local(f.options))
	return measured, errors.Join(err, file.Close())
}

// watchLoad shows the measurement's progress, and saves the run as it goes.
func watchLoad(m *load.Measurement, progress *progress, out *output, run *result.Run) {
	saved := time.Now()
	m.Watch = func(r *load.Recorder) {
		progress.status(loadStatus(r.Progress()))
		if time.Since(saved) >= saveEvery {
			run.Load, saved = r.Result(), time.Now()
			_ = out.save(run) // finish tries again, and reports
		}
	}
	m.Stepped = func(s result.Step) {
		verdict := "passed"
		if !s.Passed {
			verdict = "failed: " + strings.Join(s.Tripped, ", ")
		}
		progress.line(fmt.Sprintf("%s a second %s", report.Rate(s.Asked), verdict))
	}
}

func loadStatus(p load.Progress) string {
	position := report.Elapsed(p.Elapsed.Seconds())
	if p.Asked.Requests > 0 {
		position += fmt.Sprintf("  %s of %s", report.Count(p.Done), report.Count(p.Asked.Requests))
	} else {
		position += " of " + report.Elapsed(p.Asked.Duration.Seconds())
	}
	p99 := "-"
	if p.P99 > 0 {
		p99 = report.Seconds(p.P99.Seconds())
	}
	return fmt.Sprintf("%s  %s/s  p99 %s  %s failed", position, report.Rate(p.Rate), p99, report.Count(p.Failed))
}

func loadExitCode(run *result.Run) error {
	switch {
	case run.Interrupted:
		return exitInterrupted
	case run.Requests.OK == 0:
		return exitUnmeasured
	case slices.ContainsFunc(run.Checks, func(c result.Check) bool { return !c.Passed }), run.Search != nil && run.Search.Rate == nil:
		return exitFailed
	case run.Incomplete:
		return exitUnmeasured
	}
	return nil
}
