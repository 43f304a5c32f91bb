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
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

// exitCode is an error that sets the exit status and prints no message.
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
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, words, err := root.Find(args)
	if err == nil && cmd != root {
		words, err = respell(cmd, words)
		args = append([]string{cmd.Name()}, words...)
	}
	if err == nil || cmd == root {
		root.SetArgs(args)
		cmd, err = root.ExecuteContextC(context.WithValue(ctx, wordsKey{}, words))
	}

	if err != nil && cmd == root && len(args) > 0 && slices.Contains([]string{"bisect", "explain", "history", "gate"}, args[0]) {
		err = fmt.Errorf("%[1]s is a flag of bench, http and exec: try 'twinlap bench --%[1]s'", args[0])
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
// a run saves its command line in twinlap's own spelling. For curl's flags it
// only says what to write.
func respell(cmd *cobra.Command, words []string) ([]string, error) {
	switch cmd.Name() {
	case "bench":
		return settings.FromGoTest(cmd.Flags(), words)
	case "load", "http":
		return words, refuseCurl(cmd.Flags(), words)
	}
	return words, nil
}

func newRoot(library study.Library) *cobra.Command {
	root := &cobra.Command{
		Use:           "twinlap",
		Short:         "Find out which way of writing Go server code is faster, by how much, and why",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(newRun(), newNew(library), newServe(library))
	for _, c := range append(setUps(), newStudy(library), newAgent(), newReport(), newDoctor()) {
		root.AddCommand(c.Command)
	}
	return root
}

// explainFlag keeps a refused value, which may be a secret, out of the error. It also
// names the flag that was probably meant by a misspelt one, or by one with a single
// dash, as the go command writes them.
func explainFlag(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	short := unknown.GetSpecifiedShortnames() != ""
	if name := unknown.GetSpecifiedName(); cmd.Flags().Lookup("budget") != nil && (short && name == "d" || name == "duration") {
		return fmt.Errorf("%w; a comparison stops when it knows the answer, and --budget limits its time", err)
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
	return fmt.Errorf("%w; %s", err, usage.Suggest("--"+name, known))
}

// version is the module version that the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
