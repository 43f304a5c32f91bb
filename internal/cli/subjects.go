package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/study"
)

func newBench() command {
	return newSubject(settings.NewBench, cobra.Command{
		Use:   "bench [PACKAGE ...] [-- TEST-BINARY-ARGS]",
		Short: "Compare ordinary Go benchmarks, unmodified",
		Long: `Compare ordinary Go benchmarks, unmodified.

The variants are two git revisions (--base), one source under different
settings (--variant), or benchmarks with related names (--by, --vs). The first
is the baseline. They take turns every few milliseconds until the answer is known.

With none of these, it compares uncommitted edits with HEAD, or else the branch
with its merge base, or else measures this one version.`,
		Example: `  twinlap bench
  twinlap bench --base last --test
  twinlap bench --base main ./...
  twinlap bench --base main --gate --bench 'Parse' ./parser
  twinlap bench --variant stock= --variant lazy='GOGC=400' encoding/json
  twinlap bench --by impl
  twinlap bench --vs Value --vs Pointer --explain`,
	})
}

func newHTTP() command {
	return newSubject(settings.NewHTTP, cobra.Command{
		Use:   "http URL|PATH ...",
		Short: "Compare HTTP servers under load, unmodified",
		Long: `Compare HTTP servers under load, unmodified.

The variants are URLs of servers that already run; paths of one --server, which
twinlap builds and starts; or a --server across revisions (--base) or settings
(--variant), where each path is a case. The first is the baseline. The verdict is
about throughput or, with --rate, about the 99th percentile of latency.`,
		Example: `  twinlap http --server ./cmd/api --base main /users /orders
  twinlap http --server . /v1/users /v2/users --explain
  twinlap http --server . --variant stock= --variant lazy=GOGC=400 --rate 2000 /
  twinlap http --server . --arg=-listen=127.0.0.1:{port} --arg=-db={dir}/app.db --data testdata --base main /
  twinlap http http://localhost:8080/ http://localhost:8081/`,
	})
}

func newExec() command {
	return newSubject(settings.NewExec, cobra.Command{
		Use:   "exec COMMAND ...",
		Short: "Compare commands, or one Go program at two revisions",
		Long: `Compare commands, or one Go program at two revisions.

Each command is one argument, in quotes. The variants are the commands; or
revisions (--base) or settings (--variant), where each command is a case. The
first is the baseline. They take turns until the answer is known.`,
		Example: `  twinlap exec 'gzip -1 <big' 'zstd <big'
  twinlap exec --base main --build ./cmd/tool '{bin} check testdata'
  twinlap exec --variant stock= --variant bytes=LC_ALL=C 'sort big'
  twinlap exec --before 'rm -rf out' 'make -j1' 'make -j4'`,
	})
}

// newSubject makes the command that compares one kind of subject.
func newSubject(declare func(*settings.Set) settings.Subject, about cobra.Command) command {
	return newCommand(about, func(set *settings.Set) func(context.Context) error {
		subject, c := declare(set), newComparison(set, false)
		var address settings.Prometheus
		if set.Name() == "http" { // only servers get requests to count
			address.Declare(set)
		}
		return func(ctx context.Context) error {
			part, err := subject.Part()
			if err != nil {
				return set.Locate(err)
			}
			metrics, err := serveMetrics(address)
			if err != nil {
				return set.Locate(err)
			}
			if metrics != nil {
				defer metrics.Close()
				part.HTTP.Sent = metrics.AddSlice
			}
			return c.run(ctx, []study.Study{{Parts: []settings.Part{part}}})
		}
	})
}
