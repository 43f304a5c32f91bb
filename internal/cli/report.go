package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

func newReportCommand() *cobra.Command {
	var flags formatFlags
	var latencies bool
	cmd := &cobra.Command{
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
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := flags.printer(cmd)
			if err != nil {
				return err
			}
			file, err := findRun(args)
			if err != nil {
				return usage.Mark(err)
			}
			run, err := result.Read(file)
			if err != nil {
				return usage.Mark(err)
			}
			if latencies && run.Load != nil {
				run.FullTable = true
			}
			return p.print(run, filepath.Dir(file))
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&latencies, "latencies", "l", false, "for a load run, print the full table of latency percentiles")
	return cmd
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
