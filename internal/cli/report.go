package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

func newReport() command {
	return newCommand(cobra.Command{
		Use:   "report [RUN]",
		Short: "Show a saved run again, in any format",
		Long: `Show a saved run again, in any format, without measuring anything.

RUN is a run's folder, its run.json, or a file that --json printed. Without
one, the latest run is shown.`,
		Example: `  twinlap report
  twinlap report --format html > report.html
  twinlap report results --format markdown >> "$GITHUB_STEP_SUMMARY"
  twinlap report results --format benchfmt | benchstat -col /variant -`,
		Args: cobra.MaximumNArgs(1),
	}, func(set *settings.Set) func(context.Context) error {
		var flags formatFlags
		flags.declare(set)
		latencies := set.BoolP("latencies", "l", false, "for a load run, print the full table of latency percentiles")
		return func(context.Context) error {
			p, err := flags.printer()
			if err != nil {
				return err
			}
			file, err := findRun(set.Words)
			if err != nil {
				return usage.Mark(err)
			}
			run, err := result.Read(file)
			if err != nil {
				return usage.Mark(err)
			}
			if *latencies && run.Load != nil {
				run.FullTable = true
			}
			return p.print(run, filepath.Dir(file))
		}
	})
}

// findRun also says which run it chose, unless the user named the very file.
func findRun(args []string) (file string, err error) {
	if len(args) == 0 {
		file, err = result.Latest()
	} else if file, err = result.Find(args[0]); file == args[0] {
		return file, err
	}
	if err == nil {
		fmt.Fprintf(os.Stderr, "Showing %s\n\n", report.OneLine(file))
	}
	return file, err
}
