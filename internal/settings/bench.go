package settings

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/usage"
)

// Bench is the settings of "bench".
type Bench struct {
	set     *Set
	spec    gobench.Spec
	limits  Limits
	bisect  Range
	history History
}

// NewBench declares the flags of "bench" in s.
func NewBench(s *Set) Subject {
	b := &Bench{set: s}
	spec := &b.spec
	declareSource(s, &spec.Source)
	declareBisect(s, &b.bisect)
	b.history.declare(s)
	declareBenchFrom(s, &spec.Source)
	s.StringVar(&spec.By, "by", "", "compare sub-benchmarks whose names differ only in /`KEY`=value")
	s.StringVar(&spec.Baseline, "baseline", "", "with --by, the `VALUE` to compare with (default the first)")
	s.StringArrayVar(&spec.Vs, "vs", nil, "compare the benchmarks that each `REGEX` matches, paired on the rest of the name")
	s.StringVar(&spec.Bench, "bench", "", "only the benchmarks that `REGEX` matches, as in go test")
	s.mark(name, "by", "baseline", "vs", "bench")
	s.IntSliceVar(&spec.CPU, "cpu", nil, "a `LIST` of GOMAXPROCS values, as in go test")
	s.BoolVar(&spec.Test, "test", false, "run each side's tests first, and measure nothing if they fail")
	s.BoolVar(&spec.MeasureAll, "measure-all", false, "also time the benchmarks that run no changed code")
	s.StringVar(&spec.Mode, "mode", "", "overrule how variants take turns: `MODE` is "+strings.Join(gobench.Modes, ", "))
	s.BoolVar(&spec.Steady, "steady", false, "skip the check of each verdict under go test's conditions; for benchmarks whose iterations cost the same throughout")
	s.Var(seconds(&spec.Benchtime, 0), "benchtime", "overrule how long a variant works in each round")
	b.limits.Declare(s)
	return b
}

// Part implements Subject.
func (b *Bench) Part() (Part, error) {
	spec := b.spec
	spec.Packages, spec.Args = b.set.Words, b.set.PassedOn
	spec.Source.Dir = b.set.Dir
	spec.Source.Copy = spec.Test // tests may write files
	part := Part{Bench: &spec, Limits: b.limits, Bisect: b.bisect, History: b.history, Locate: b.set.Locate}
	if slices.ContainsFunc(spec.CPU, func(n int) bool { return n < 1 }) {
		return part, usage.Errorf("--cpu takes values of GOMAXPROCS, each 1 or more, such as 1,4")
	}
	return part, cmp.Or(b.bisect.into(&spec.Source), b.history.into(b.set, &spec.Source))
}

func declareBenchFrom(s *Set, source *build.Selection) {
	s.Var(one(&source.Carry, "string", func(text string) (build.TestFile, error) {
		source.TestsFromHead = strings.EqualFold(text, "head")
		if source.TestsFromHead || strings.EqualFold(text, "each") {
			return build.TestFile{}, nil
		}
		revision, path, _ := strings.Cut(text, ":")
		if !strings.HasSuffix(path, "_test.go") {
			return build.TestFile{}, errors.New("choose head, each or REV:FILE, such as main:parser/bench_test.go; :FILE is the working tree's")
		}
		return build.TestFile{Revision: revision, Path: path}, nil
	}), "bench-from", "`WHOSE` test files to run on every revision: head's, one REV:FILE, or each its own (default each)")
	s.mark(name, "bench-from")
}
