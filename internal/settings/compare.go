package settings

import (
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/execbench"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/proc"
)

// Subject is the settings of one kind of comparison.
type Subject interface {
	// Part validates the settings and returns what to compare. Call it once all are set.
	Part() (Part, error)
}

// Part is one thing to compare. Exactly one of Bench, HTTP and Exec is set.
type Part struct {
	Bench *gobench.Spec
	HTTP  *httpbench.Spec
	Exec  *execbench.Spec
	Limits
	// Bisect, unless zero, is a range to search. Its ends are the revisions of the spec.
	Bisect Range
	// Warnings are about its settings.
	Warnings []string
	// History, unless zero, names many revisions. Its ends too are those of the spec.
	History History
	// Locate is Set.Locate, for mistakes that show only after building.
	Locate func(error) error
}

// Source is the revisions or settings of the part's spec.
func (p Part) Source() *build.Selection {
	if p.Bench != nil {
		return &p.Bench.Source
	}
	if p.Exec != nil {
		return &p.Exec.Source
	}
	return &p.HTTP.Source
}

// MaySlice reports whether twinlap may choose to give the part's processes short turns.
func (p Part) MaySlice() bool {
	switch {
	case p.Bench != nil:
		return p.Bench.Mode == "" && !p.Bench.Alone
	case p.HTTP != nil:
		return p.HTTP.Slice == 0 && p.HTTP.Server.Started()
	}
	return !proc.Portable()
}

// Limits say what counts as a difference. Each is zero unless it was given.
type Limits struct {
	Margin float64
	// Metrics begins with the primary one.
	Metrics []Metric
}

// Declare adds the flags to s.
func (l *Limits) Declare(s *Set) {
	s.Var(one(&l.Margin, "PERCENT", parseMargin), "margin", "a smaller difference than this counts as the same (default 2%; 10% for tail latency)")
	s.Var(many(&l.Metrics, func(text string) (Metric, error) { return parseMetric(text, l.Metrics) }), "metric",
		"the `UNIT[=MARGIN]` that the verdict is about (default sec/op; p99-sec at a fixed rate); repeat it to gate more")
	s.mark(name, "metric")
}

// Run holds what applies to all the comparisons of a command.
type Run struct {
	Budget, Total time.Duration
	// BudgetGiven is set by --budget. A case then gets no extra time, even under --gate.
	BudgetGiven bool
	// TotalGiven is set by --total, which then overrules a study's own total.
	TotalGiven bool
	// Listing is set if nothing will be measured.
	Listing, Gate, AllowMissing, Explain bool
	Portable                             bool
	Seed                                 int64
}

// Declare adds the flags to s. Explain keeps its value as the default.
func (r *Run) Declare(s *Set) {
	s.Var(seconds(&r.Budget, 30*time.Second).noting(&r.BudgetGiven), "budget", "most measuring time for one case; unless it is given, a gate may use the rest of --total")
	s.Var(seconds(&r.Total, 10*time.Minute).noting(&r.TotalGiven), "total", "most wall time for the whole command, after building")
	s.BoolVar(&r.Listing, "list", false, "show what would be compared, and measure nothing")
	s.BoolVar(&r.Gate, "gate", false, "exit with 3 if a variant is worse by more than the margin, 4 if that stays unknown")
	s.BoolVar(&r.AllowMissing, "allow-missing", false, "let the gate pass although a variant lacks or skips a benchmark of the baseline")
	s.BoolVar(&r.Explain, "explain", r.Explain, "profile the variants, and name the lines and functions behind a difference")
	DeclarePortable(s, &r.Portable)
	s.Int64Var(&r.Seed, "seed", 0, "`N` decides the random order of turns, and of code in the binary (default random, recorded)")
	s.mark(name, "seed")
	r.Seed = 1 + rand.Int64N(999_999) // short enough to be typed again, and exact in JSON
}

// DeclarePortable adds --portable, which limits Linux to the features that macOS has.
func DeclarePortable(s *Set, portable *bool) {
	s.BoolVar(portable, "portable", false, "use only what macOS offers")
}

// declareSource adds the flags that name revisions or settings.
func declareSource(s *Set, source *build.Selection) {
	s.StringVar(&source.Base, "base", "", "compare the git revision `REV` with the working tree; \"last\" is what the previous run saw")
	s.StringVar(&source.Head, "head", "", "compare --base with `REV` instead of the working tree")
	s.Var(many(&source.Variants, build.ParseVariant), "variant", "a variant `NAME=SETTINGS` of environment variables and go build flags; repeat it")
	s.StringVar(&source.Prepare, "prepare", "", "run `COMMAND` in each revision's checkout before it is built")
	s.mark(name, "base", "head")
	s.mark(variant, "variant")
}
