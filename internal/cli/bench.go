package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

func newBench() *cobra.Command {
	var (
		spec      gobench.Spec
		source    sourceFlags
		shared    compareFlags
		benchFrom string
	)
	cmd := &cobra.Command{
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
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			spec.Packages = args
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				spec.Packages, spec.Args = args[:dash], args[dash:]
			}
			if spec.Source, err = source.selection(); err != nil {
				return err
			}
			switch {
			case benchFrom != "head" && benchFrom != "each":
				return usage.Errorf("--bench-from %q: choose head or each", benchFrom)
			case slices.ContainsFunc(spec.CPU, func(n int) bool { return n < 1 }):
				return usage.Errorf("--cpu takes values of GOMAXPROCS, each 1 or more, such as 1,4")
			case spec.Benchtime < 0:
				return usage.Errorf("--benchtime must be above zero, such as 1s")
			}
			if err := chooseBase(cmd.Context(), &spec, &shared); err != nil {
				return err
			}
			if spec.Source.TestsFromHead = benchFrom == "head"; spec.Source.TestsFromHead && spec.Source.Base == "" {
				return usage.Errorf("--bench-from head needs two revisions; give --base too")
			}
			spec.Test = spec.Test && !shared.list
			spec.Source.Copy = spec.Test // tests may write files
			return shared.run(cmd, []study.Study{{Bench: []gobench.Spec{spec}}})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	source.register(cmd)
	flags.StringVar(&benchFrom, "bench-from", "each", "`WHOSE` test files to run: head, on both revisions, or each")
	flags.StringVar(&spec.By, "by", "", "compare sub-benchmarks whose names differ only in /`KEY`=value")
	flags.StringVar(&spec.Baseline, "baseline", "", "with --by, the `VALUE` to compare with (default the first)")
	flags.StringArrayVar(&spec.Vs, "vs", nil, "compare the benchmarks that each `REGEX` matches, paired on the rest of the name")
	flags.StringVar(&spec.Bench, "bench", "", "only the benchmarks that `REGEX` matches, as in go test")
	flags.IntSliceVar(&spec.CPU, "cpu", nil, "a `LIST` of GOMAXPROCS values, as in go test")
	flags.BoolVar(&spec.Test, "test", false, "run each side's tests first, and measure nothing if they fail")
	shared.register(cmd, false)
	flags.BoolVar(&spec.MeasureAll, "measure-all", false, "also time the benchmarks that run no changed code")
	flags.StringVar(&spec.Mode, "mode", "", "overrule how variants take turns: `MODE` is "+strings.Join(gobench.Modes, ", "))
	flags.BoolVar(&spec.Steady, "steady", false, "late iterations cost what early ones do: skip the plain run that checks each verdict")
	flags.DurationVar(&spec.Benchtime, "benchtime", 0, "overrule how long a variant works in each round")
	return cmd
}
