package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// command is a cobra command whose flags are declared in a settings.Set.
type command struct {
	*cobra.Command
	set *settings.Set
	// run is called once the settings are filled in.
	run func(context.Context) error
}

// newCommand builds a command. declare adds its flags, and returns the function that runs it.
func newCommand(about cobra.Command, declare func(*settings.Set) func(context.Context) error) command {
	c := command{Command: &about, set: settings.NewSet(about.Name())}
	run := declare(c.set)
	c.run = func(ctx context.Context) error {
		// Saved registers secret values with package redact, which must know them before any error is printed.
		_ = c.set.Saved()
		return run(ctx)
	}
	c.Flags().SortFlags = false
	c.Flags().AddFlagSet(c.set.FlagSet)
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		words, _ := cmd.Context().Value(wordsKey{}).([]string)
		if err := c.set.Record(words); err != nil {
			return err
		}
		return c.run(cmd.Context())
	}
	completeFormat(c.Command)
	return c
}

// wordsKey is the context key for the arguments after the command's name.
type wordsKey struct{}

// setUps makes the commands that a project file can hold.
func setUps() []command { return []command{newBench(), newHTTP(), newExec(), newLoad()} }

func newRun() *cobra.Command {
	return &cobra.Command{
		Use:   "run [NAME] [FLAGS]",
		Short: "Run a set-up from the project's twinlap.yaml; with no name, list them",
		Long: `Run a set-up from the nearest twinlap.yaml, here or above.

Its keys are the long flags of its command, and flags after NAME overrule them.`,
		Example: `  twinlap run
  twinlap run api --base v1.2.0`,
		// Which flags there are depends on the set-up.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, words []string) error {
			if slices.Contains(words, "--help") || slices.Contains(words, "-h") {
				return cmd.Help()
			}
			return runSetUp(cmd.Context(), words)
		},
	}
}

func runSetUp(ctx context.Context, words []string) error {
	commands := setUps()
	var known, names []string
	for _, c := range commands {
		known = append(known, c.Name())
	}
	path, runs, err := settings.ReadProject(known)
	if err != nil {
		return err
	}
	for _, r := range runs {
		if names = append(names, r.Name); len(words) == 0 {
			fmt.Fprintf(os.Stdout, "%-20s %s\n", report.OneLine(r.Name), r.Command)
		}
	}
	if len(words) == 0 {
		return nil
	}
	at := slices.Index(names, words[0])
	if at < 0 {
		return usage.Errorf("%s has no run %q; %s", path, words[0], usage.Suggest(words[0], names))
	}
	c := commands[slices.Index(known, runs[at].Command)]
	if words, err = respell(c.Command, words[1:]); err == nil {
		err = c.ParseFlags(words)
	}
	if err != nil {
		return usage.Mark(explainFlag(c.Command, err))
	}
	if err := c.set.Record(words); err != nil {
		return err
	}
	if err := runs[at].Fill(c.set); err != nil {
		return err
	}
	return c.run(ctx)
}
