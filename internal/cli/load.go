package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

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
  twinlap load --rate 500 -d 8h --debug localhost:6060 --prometheus 9464 localhost:8080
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
	metrics, err := serveMetrics(l.Prometheus)
	if err != nil {
		return output.set.Locate(err)
	}
	defer metrics.Close()
	out, err := output.open()
	if err != nil {
		return err
	}
	run, progress := out.newRun(), newProgress()
	progress.status("connecting")
	runner, finish, err := l.Runner(progress.line)
	if err == nil {
		w := newLoadWatcher(ctx, l, m.Plan, metrics, progress, out)
		m.Watch, m.Stepped = w.watch, w.stepped
		run.Load, err = m.Run(ctx, metrics.Counting(runner))
		w.close()
		err = errors.Join(err, finish())
	}
	if progress.close(); run.Load == nil {
		out.abandon()
		return output.set.Locate(err)
	}
	run.Interrupted, run.FullTable = ctx.Err() != nil, l.Latencies
	run.Warnings = loadWarnings(l, run.Load)
	if err := errors.Join(err, out.finish(run)); err != nil {
		return err
	}
	return loadExitCode(run)
}

func loadWarnings(l *settings.Load, r *result.Load) []string {
	return append(load.Warnings(r), slices.Concat(l.LeftOut(), l.AgentWarnings(), fleet.Limits(r), report.ServerWarnings(r.Server))...)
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
