package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

// saveEvery bounds what a killed run loses.
const saveEvery = 10 * time.Second

func newLoad() command {
	return newCommand(cobra.Command{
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
	}, func(set *settings.Set) func(context.Context) error {
		l, output := settings.NewLoad(set), new(outputFlags)
		output.declare(set)
		return func(ctx context.Context) error { return runLoad(ctx, l, output) }
	})
}

func runLoad(ctx context.Context, l *settings.Load, output *outputFlags) error {
	m, err := l.Measurement(ctx, version())
	if err != nil {
		return output.set.Locate(err)
	}
	out, err := output.open()
	if err != nil {
		return err
	}
	run, progress := out.newRun(), newProgress()
	watchLoad(&m, progress, out, run)
	progress.status("connecting")
	var warnings []string
	runner, finish, err := l.Runner(progress.line)
	if err == nil {
		var unfinished error
		run.Load, err = m.Run(ctx, runner)
		warnings, unfinished = finish()
		err = errors.Join(err, unfinished)
	}
	if progress.close(); run.Load == nil {
		out.abandon()
		return output.set.Locate(err)
	}
	run.Interrupted, run.FullTable = ctx.Err() != nil, l.Latencies
	run.Warnings = append(load.Warnings(run.Load), slices.Concat(warnings, fleet.Limits(run.Load))...)
	if err := errors.Join(err, out.finish(run)); err != nil {
		return err
	}
	return loadExitCode(run)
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
	switch counts, _, _ := run.Paced(); {
	case run.Interrupted:
		return exitInterrupted
	case counts.OK == 0:
		return exitUnmeasured
	case slices.ContainsFunc(run.Checks, func(c result.Check) bool { return !c.Passed }), run.Search != nil && run.Search.Rate == nil:
		return exitFailed
	case run.Incomplete:
		return exitUnmeasured
	}
	return nil
}
