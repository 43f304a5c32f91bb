package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

func newStudy(library study.Library) command {
	return newCommand(cobra.Command{
		Use:   "study [NAME|DIR ...]",
		Short: "Answer a written-down question; with no argument, all the built-in ones",
		Long: `Run the comparisons of a study and print its answer: how the contenders compare
and why, what a tuned variant gains, and whether earlier claims hold.

A DIR holds a study.yaml of your own. The built-in studies are:

  endpoints  text, JSON and PostgreSQL
  marshal    serial, parallel or pooled JSON encoding
  memstats   what watching the heap costs a server
  pools      allocate, sync.Pool or a bounded pool
  returns    []T or []*T`,
		Example: `  twinlap study returns
  twinlap study --list
  twinlap study returns --case count=1000
  twinlap new mine && twinlap study mine`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return library.Names(), cobra.ShellCompDirectiveDefault
		},
	}, func(set *settings.Set) func(context.Context) error {
		c := newComparison(set, true)
		c.opts.Limits.Declare(set)
		settings.DeclareCase(set, &c.opts.Case)
		return func(ctx context.Context) error {
			files, err := openStudies(ctx, library, set.Words)
			if err != nil {
				return err
			}
			studies := make([]study.Study, len(files))
			for i, file := range files {
				studies[i] = file.Study(file.MissingPostgres())
			}
			return c.run(ctx, studies)
		}
	})
}

func openStudies(ctx context.Context, library study.Library, names []string) (files []*study.File, err error) {
	open := library.Open
	if len(names) == 0 {
		names, open = library.Names(), library.OpenBuiltin
	}
	for _, name := range names {
		file, err := open(ctx, name)
		if err != nil {
			return nil, err
		}
		// A run tells its studies apart by name.
		if slices.ContainsFunc(files, func(other *study.File) bool { return other.Name == file.Name }) {
			return nil, usage.Errorf("two studies are named %q; run them apart, or rename a folder", file.Name)
		}
		files = append(files, file)
	}
	return files, nil
}

func newNew(library study.Library) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a study of your own, from a small starter or a built-in study",
		Long:  "Copy a study into a new or empty folder, where it runs as it is.",
		Example: `  twinlap new mine
  twinlap new --from pools buffers`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := library.Copy(from, args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Copied %s. Edit its %s and Go files, and run:\n\n  %s\n",
				from, study.FileName, shellquote.Join("twinlap", "study", args[0]))
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", study.Starter, "the built-in study to copy, by `NAME`")
	return cmd
}
