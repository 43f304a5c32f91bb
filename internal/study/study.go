// Package study says what to compare, and sees a comparison through from the
// build to the answer. A bench, http or exec command line is a study that was
// not written down.
package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/execbench"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// Study is a question and the comparisons that answer it.
type Study struct {
	// Name and Question are empty for a command line.
	Name, Question string
	Parts          []settings.Part
	// Budget, unless zero, takes the place of the default.
	Budget time.Duration
	// Total, unless zero, takes the place of its share of the default.
	Total time.Duration
	// Skipped lists what cannot be run on this machine.
	Skipped []result.Skipped
	// Explain says which cases are worth a profile; nil means all.
	Explain func(level result.Level, caseName string) bool
	// Runs says which cases are measured unless others are asked for; nil means all.
	Runs func(level result.Level, caseName string) bool
	// Variants and Claims are what the study's file says beside what to measure.
	Variants []result.Variant
	Claims   []result.Claim

	// For a bisection or a history: keep chooses the cases, and onlyDifferences limits
	// profiling to those that differ.
	keep            func(compare.Case) bool
	onlyDifferences bool
}

// Alone reports whether there is a single version to time, and nothing to compare.
func (s Study) Alone() bool {
	return len(s.Parts) == 1 && s.Parts[0].Bench != nil && s.Parts[0].Bench.Alone
}

func (s Study) budget(opts Options) time.Duration {
	if s.Budget == 0 || opts.BudgetGiven {
		return opts.Budget
	}
	return s.Budget
}

// ownTotal is the study's own time limit, or zero if it shares the command's. Flags that
// change the cases or the budget void it, since it was sized for the study's own.
func (s Study) ownTotal(opts Options) time.Duration {
	if opts.TotalGiven || opts.BudgetGiven || opts.Case != nil {
		return 0
	}
	return s.Total
}

// wants reports whether c is to be measured. One that is broken is always shown.
func (s Study) wants(c compare.Case, opts Options) bool {
	switch {
	case s.keep != nil:
		return s.keep(c)
	case c.Err != nil:
		return true
	case opts.Case != nil:
		return opts.Case.MatchString(c.Name) || opts.Case.MatchString(string(c.Level)+" "+c.Name)
	}
	return s.Runs == nil || s.Runs(c.Level, c.Name)
}

// Planned is a study that is built and ready to be measured.
type Planned struct {
	Study
	compare.Plan
}

// plan builds the studies and finds their cases. All are built before any is
// measured, so that a mistake shows at once and no compiler disturbs a round.
func plan(ctx context.Context, b *build.Builder, studies []Study, opts Options) ([]Planned, error) {
	planned := make([]Planned, len(studies))
	for i, s := range studies {
		plan, err := s.plan(ctx, b, opts)
		if err != nil && s.Name != "" {
			err = fmt.Errorf("study %s: %w", s.Name, err)
		}
		if err != nil {
			return nil, err
		}
		planned[i] = Planned{s, plan}
	}
	if opts.Case != nil && !slices.ContainsFunc(planned, func(s Planned) bool { return len(s.Cases)+len(s.Plan.Skipped) > 0 }) {
		return nil, usage.Errorf("--case %q matches no case; '--list --case .' names them all", opts.Case)
	}
	return planned, nil
}

func (s Study) plan(ctx context.Context, b *build.Builder, opts Options) (compare.Plan, error) {
	all := compare.Plan{Skipped: slices.Clone(s.Skipped)}
	for _, part := range s.Parts {
		if opts.Limits.Metrics != nil {
			part.Metrics = opts.Limits.Metrics
		}
		part.Margin = cmp.Or(opts.Limits.Margin, part.Margin)
		plan, err := s.planPart(ctx, b, part, opts)
		if err != nil {
			return all, part.Locate(err)
		}
		for _, c := range plan.Cases {
			if c.Study = s.Name; !s.wants(c, opts) {
				continue
			}
			if !opts.Listing && c.Err == nil && !c.Reach.Unchanged && part.MaySlice() {
				c.Least = opts.least()
			}
			all.Cases = append(all.Cases, withMetrics(c, part.Limits))
		}
		all.Skipped = append(all.Skipped, plan.Skipped...)
		all.Builds = append(all.Builds, plan.Builds...)
		all.Warnings = slices.Concat(all.Warnings, part.Warnings, plan.Warnings)
		all.Spent += plan.Spent
	}
	for i := range all.Skipped {
		all.Skipped[i].Study = s.Name
	}
	return all, nil
}

func (s Study) planPart(ctx context.Context, b *build.Builder, part settings.Part, opts Options) (compare.Plan, error) {
	primary, margin := primaryLimit(part.Limits)
	part.Source().Remember = s.Name == "" && s.keep == nil
	if spec := part.HTTP; spec != nil {
		spec.Primary, spec.Margin = primary, margin
		return httpbench.Plan(ctx, b, opts.provider, *spec, opts.Status)
	}
	if spec := part.Exec; spec != nil {
		spec.Primary, spec.Margin, spec.Total = primary, margin, opts.Total
		return execbench.Plan(ctx, b, opts.provider, *spec, opts.Status)
	}
	spec := part.Bench
	spec.Primary, spec.Margin = primary, margin
	spec.Provider = opts.provider
	spec.Patience, spec.Total, spec.Listing = s.budget(opts), opts.Total, opts.Listing
	if spec.Ways() == 0 && spec.Baseline == "" {
		if err := chooseBase(ctx, b, spec, opts); err != nil {
			return compare.Plan{}, err
		}
	}
	return gobench.Plan(ctx, b, *spec, opts.Status)
}

// chooseBase decides what to compare if the user has not, and says so.
func chooseBase(ctx context.Context, b *build.Builder, spec *gobench.Spec, opts Options) error {
	base, about, err := b.DefaultBase(ctx, spec.Source)
	switch spec.Source.Base, spec.Alone = base, base == ""; {
	case err != nil:
		return err
	case base != "":
		opts.Notify("comparing " + about)
	case opts.Gate:
		return usage.Errorf("--gate has nothing to compare, since %s; name a revision with --base", about)
	default:
		opts.Notify(fmt.Sprintf("measuring this version alone, since %s; to compare, give --base REV", about))
	}
	return nil
}

// primaryLimit is what the verdict is about. Either may be zero, for the subject's default.
func primaryLimit(limits settings.Limits) (unit string, margin float64) {
	if len(limits.Metrics) == 0 {
		return "", limits.Margin
	}
	return limits.Metrics[0].Unit, valueOr(limits.Metrics[0].Margin, limits.Margin)
}

// withMetrics gives c the metrics that were asked for.
func withMetrics(c compare.Case, limits settings.Limits) compare.Case {
	for i, m := range limits.Metrics {
		if i == 0 {
			c.Margin = valueOr(m.Margin, c.Margin) // a Spec takes zero for its default
			continue
		}
		usual := gobench.DefaultMargin
		if m.Unit == result.P99 {
			usual = tailMargin
		}
		c.Secondary = append(c.Secondary, result.Limit{Unit: m.Unit, Margin: valueOr(m.Margin, cmp.Or(limits.Margin, usual))})
	}
	return c
}

// tailMargin is the default for tail latency, which is far noisier than a mean.
const tailMargin = 0.10
