// Package gobench makes an unmodified Go benchmark into a variant that compare
// can measure. A probe in package testing lets it call the benchmark with a
// chosen b.N, and stops the process's clock while it is frozen.
package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// DefaultMargin is the change below which two variants count as the same.
const DefaultMargin = 0.02

// Spec says which benchmarks to compare, and what their variants are: the
// revisions or settings of Source, or else By, or else Vs.
type Spec struct {
	Source build.Selection
	// Packages are patterns as go test reads them; none means ".".
	Packages []string
	// Bench selects benchmarks as go test's -bench does; empty means all.
	Bench string
	// Only lists, by key, the "/key=value" sub-benchmarks to keep.
	Only map[string][]string

	// By is the key of the "/key=value" element in which variants differ, and
	// Baseline the value to compare with, if not the first.
	By, Baseline string
	// Vs holds a pattern for each variant.
	Vs []string
	// Alone asks for no comparison: each benchmark is a case with one variant.
	Alone bool

	// CPU lists values of GOMAXPROCS; each makes a case of its own.
	CPU []int
	// Args go to the test binary.
	Args []string
	// Provision is what each process needs set up, such as a database. Provider may
	// be nil if there is nothing to set up.
	Provision provision.Spec
	Provider  *provision.Provider
	// Mode and Benchtime overrule the pilot's choices.
	Mode      string
	Benchtime time.Duration
	// Steady vouches that late iterations cost what early ones do, which spares
	// the plain run that would check it.
	Steady bool
	// MeasureAll times even the benchmarks that the change cannot reach.
	MeasureAll bool
	// Test runs each side's tests first.
	Test bool
	// Total bounds the time of the whole command after building. Listing is set if
	// nothing will be measured.
	Total   time.Duration
	Listing bool
	// Patience is how long a benchmark may go without progress.
	Patience time.Duration

	// Primary and Margin are sec/op and DefaultMargin when zero.
	Primary string
	Margin  float64
}

// planner gathers the cases of one Spec.
type planner struct {
	Spec
	sides []*build.Side
	// supplies holds, for each side, the source of what Provision asks for.
	supplies map[*build.Side]*provision.Source
	vs       []*regexp.Regexp
	status   func(string)
	plan     compare.Plan
	// names are some benchmarks that were found, for the error if none is compared.
	names []string
}

// Plan builds the packages and runs each benchmark once to find the cases.
func Plan(ctx context.Context, b *build.Builder, spec Spec, status func(string)) (compare.Plan, error) {
	p := &planner{Spec: spec, status: status, supplies: map[*build.Side]*provision.Source{}}
	err := p.check()
	if err != nil {
		return compare.Plan{}, err
	}
	status("preparing the source")
	if p.sides, err = b.Sides(ctx, spec.Source); err != nil {
		return compare.Plan{}, err
	}
	for _, side := range p.sides {
		p.plan.Builds = append(p.plan.Builds, side.Record)
		p.plan.Warnings = append(p.plan.Warnings, side.Warnings...)
		if p.supplies[side], err = spec.Provider.For(ctx, spec.Provision, side); err != nil {
			return compare.Plan{}, err
		}
	}

	suites, err := p.suites(ctx)
	if err != nil {
		return compare.Plan{}, err
	}
	if spec.Source.Series != nil {
		return p.planSeries(ctx, suites)
	}
	if p.failsTests(ctx, suites) {
		return p.plan, ctx.Err()
	}
	templates, errs := p.buildAll(ctx, suites)
	built := time.Now()
	items := make([][][]item, len(suites))
	for i, s := range suites {
		if errs[i] == nil {
			items[i], errs[i] = p.explore(ctx, s, templates[i])
		}
		// One broken package need not keep the others from being measured.
		if errs[i] != nil && (len(suites) == 1 || ctx.Err() != nil) {
			return compare.Plan{}, errs[i]
		}
	}
	if spec.Source.Base != "" && !spec.MeasureAll && !spec.Listing {
		p.survey(ctx, items)
	}
	for i, s := range suites {
		if errs[i] == nil {
			p.addCases(s, items[i])
		} else {
			p.addFailure(s.importPath, s.importPath, errs[i])
		}
	}
	p.plan.Spent = time.Since(built)
	if len(p.plan.Cases) == 0 && len(p.plan.Skipped) == 0 {
		return compare.Plan{}, p.nothingFound()
	}
	return p.plan, ctx.Err()
}

// Ways counts the ways in which the variants are named, of which there should be one.
func (s Spec) Ways() (ways int) {
	for _, chosen := range []bool{s.Source.Base != "" || s.Source.Head != "" || len(s.Source.Variants) > 1, s.By != "", len(s.Vs) > 0} {
		if chosen {
			ways++
		}
	}
	return ways
}

// check refuses a Spec that cannot work, before anything is built.
func (p *planner) check() error {
	switch ways := p.Ways(); {
	case ways == 0 && !p.Alone:
		return usage.Errorf("say what to compare: --base REV, two or more --variant NAME=SETTINGS, --by KEY or --vs PATTERN")
	case ways > 1:
		return usage.Errorf("--by, --vs and --base or --variant each name the variants; give just one of them")
	case p.Baseline != "" && p.By == "":
		return usage.Errorf("--baseline names a value of the --by key; give --by too")
	case p.Mode != "" && !slices.Contains(Modes, p.Mode):
		return usage.Errorf("unknown mode %q; choose one of %s", p.Mode, strings.Join(Modes, ", "))
	case p.Mode != "" && p.Mode != Whole && !proc.CanFreeze:
		return usage.Errorf("mode %s needs Linux or macOS; use %s", p.Mode, Whole)
	case p.Mode == Pinned && proc.Portable():
		return usage.Errorf("mode %s needs Linux, and no --portable; use %s", Pinned, Sliced)
	}
	if _, err := regexp.Compile(p.Bench); err != nil {
		return usage.Errorf("--bench: %w", err)
	}
	for _, text := range p.Vs {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return usage.Errorf("--vs: %w", err)
		}
		p.vs = append(p.vs, pattern)
	}
	return nil
}

func (p *planner) addCases(s suite, items [][]item) {
	var groups []*group
	var strays []stray
	switch {
	case p.Alone:
		groups = oneCaseEach(p.sides[0].Name, items[0])
	case p.By != "":
		groups, strays = byKey(items[0], p.By, p.Baseline)
	case len(p.vs) > 0:
		groups, strays = byPattern(items[0], p.vs)
	default:
		groups, strays = bySide(p.labels(), items)
		for _, g := range groups {
			s.warnOfEdits(g)
		}
	}

	for _, g := range groups {
		if reason := g.entries[0].skipped; reason != "" {
			p.skip(s, g.name, reason, false)
			continue
		}
		for _, e := range g.entries {
			if e.skipped != "" {
				p.skip(s, g.name, e.label+": "+e.skipped, true)
			}
		}
		if entries := slices.DeleteFunc(g.entries, func(e *entry) bool { return e.skipped != "" }); len(entries) > 1 || p.Alone {
			p.addCase(s, g.name, entries)
		}
	}
	for _, st := range strays {
		switch {
		case st.err != nil && (st.reason != "" || len(p.vs) == 0):
			// It may have failed before it came to its sub-benchmarks.
			p.addFailure(s.importPath, caseName(st.name), st.err)
		case st.skipped != "":
			p.skip(s, st.key, st.skipped, false)
		case st.reason != "":
			p.skip(s, st.key, st.reason, st.missing)
		default:
			p.names = append(p.names, st.name)
		}
	}
}

func (p *planner) labels() []string {
	labels := make([]string, len(p.sides))
	for i, side := range p.sides {
		labels[i] = side.Name
	}
	return labels
}

func (p *planner) skip(s suite, name, reason string, missing bool) {
	if s.oneOfMany {
		name = s.importPath + "." + name
	}
	p.plan.Skipped = append(p.plan.Skipped, result.Skipped{Case: redact.Known(name), Reason: reason, Missing: missing})
}

func (p *planner) addCase(s suite, name string, entries []*entry) {
	c := compare.Case{
		Level: result.Bench, Package: s.importPath, Folder: s.folder, Reach: entries[len(entries)-1].reach, Name: redact.Known(name),
		Primary: cmp.Or(p.Primary, result.SecPerOp), Margin: cmp.Or(p.Margin, DefaultMargin),
		Vouched: p.Steady || p.Benchtime > 0, Subject: &subject{spec: p.Spec, entries: entries},
	}
	for i, e := range entries {
		e.index, e.history = i, history(e, entries)
		c.Variants = append(c.Variants, redact.Known(e.label))
	}
	p.plan.Cases = append(p.plan.Cases, c)
}

// addFailure adds a case that can only turn out invalid, so that the failure is
// reported with the rest and no gate passes over it.
func (p *planner) addFailure(importPath, name string, err error) {
	labels := p.labels()
	if len(labels) < 2 {
		labels = []string{"baseline", "variant"}
	}
	p.plan.Cases = append(p.plan.Cases, compare.Case{
		Level: result.Bench, Package: importPath, Name: redact.Known(name), Variants: labels,
		Primary: cmp.Or(p.Primary, result.SecPerOp), Margin: cmp.Or(p.Margin, DefaultMargin),
		Err: err,
	})
}

func (p *planner) nothingFound() error {
	where := strings.Join(p.patterns(), " ")
	some := strings.Join(p.names[:min(len(p.names), 5)], ", ")
	var err error
	switch {
	case len(p.names) > 0 && p.By != "":
		err = fmt.Errorf("no benchmark in %s has /%s=VALUE in its name, as --by needs; among them are %s", where, p.By, some)
	case len(p.names) > 0:
		err = fmt.Errorf("no benchmark in %s matches --vs %s; among them are %s", where, strings.Join(p.Vs, " or "), some)
	case p.Bench != "":
		err = fmt.Errorf("no benchmark in %s matches %q; 'go test -list Benchmark %s' names them", where, p.Bench, where)
	default:
		err = errors.New("found no benchmarks in " + where + "; name a package that has some, or ./... for all")
	}
	return usage.Mark(err)
}
