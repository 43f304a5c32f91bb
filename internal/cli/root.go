// Package cli turns flags into work and outcomes into an exit code. It is the
// only package that prints progress or handles signals.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

// exitCode is returned as an error by a command that has said all it has to say.
type exitCode int

const (
	exitUnmeasured  exitCode = 1
	exitUsage       exitCode = 2
	exitFailed      exitCode = 3
	exitUndecided   exitCode = 4
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs one command line and returns its exit code. The built-in studies
// come from the module's root, the only place that can embed its go.mod.
func Main(args []string, builtin fs.FS) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer proc.Shutdown()

	// Whatever cobra rejects before a command starts is a mistake in the command line.
	started := false
	root := newRoot(study.Library{Builtin: builtin})
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.DisableFlagParsing {
			_, words, _ := root.Find(args) // it has found cmd once already
			given, err := givenFlags(cmd.Flags(), words)
			if err != nil {
				return err
			}
			cmd.SetContext(context.WithValue(cmd.Context(), savedArgsKey{}, savedArgs(cmd, given)))
		}
		started = true
		return nil
	}
	cmd, args, err := respell(root, args)
	if err == nil {
		root.SetArgs(args)
		cmd, err = root.ExecuteContextC(ctx)
	}

	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case ctx.Err() != nil:
		return int(exitInterrupted)
	case !started:
		fmt.Fprintf(os.Stderr, "twinlap: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return int(exitUsage)
	}
	fmt.Fprintf(os.Stderr, "twinlap: %s\n", report.Lines(redact.Known(err.Error())))
	if usage.Is(err) {
		return int(exitUsage)
	}
	return int(exitUnmeasured)
}

// respell lets bench take go test's flags. It comes before all parsing, so that
// a run saves its command line in twinlap's own spelling.
func respell(root *cobra.Command, args []string) (*cobra.Command, []string, error) {
	cmd, _, _ := root.Find(args[:min(len(args), 1)])
	if cmd.Name() != "bench" {
		return cmd, args, nil
	}
	words, err := fromGoTest(cmd.Flags(), args[1:])
	return cmd, append([]string{args[0]}, words...), err
}

func newRoot(library study.Library) *cobra.Command {
	root := &cobra.Command{
		Use:           "twinlap",
		Short:         "Find out which way of writing Go server code is faster, by how much, and why",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(
		newLoadCommand(),
		newAgent(),
		newReportCommand(),
		newStudy(library),
		newNew(library),
		newServe(library),
		newBench(),
		newHTTP(),
	)
	return root
}

// suggestFlag names the flag that was probably meant by a misspelt one, or by
// one with a single dash, as the go command writes them.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
	return fmt.Errorf("%w; %s", err, study.Suggest("--"+name, known))
}

// version is the module version that the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
