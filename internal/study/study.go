// Package study says what to compare, and sees a comparison through from the
// build to the answer. A bench or http command line is a study that was not
// written down.
package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Study is a question and the comparisons that answer it.
type Study struct {
	// Name and Question are empty for a command line.
	Name, Question string
	Bench          []gobench.Spec
	HTTP           []httpbench.Spec
	// Budget, unless zero, takes the place of Options.Budget.
	Budget time.Duration
	// Skipped lists what cannot be run on this machine.
	Skipped []result.Skipped
	// Explain says which cases are worth a profile; nil means all.
	Explain func(level result.Level, caseName string) bool
}

// Alone reports whether there is a single version to time, and nothing to compare.
func (s Study) Alone() bool { return len(s.Bench) == 1 && s.Bench[0].Alone }

// Planned is a study that is built and ready to be measured.
type Planned struct {
	Study
	compare.Plan
}

// Plan builds the studies and finds their cases. All are built before any is
// measured, so that a mistake shows at once and no compiler disturbs a round.
func Plan(ctx context.Context, b *build.Builder, studies []Study, opts Options) ([]Planned, error) {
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
	return planned, nil
}

func (s Study) plan(ctx context.Context, b *build.Builder, opts Options) (compare.Plan, error) {
	all := compare.Plan{Skipped: slices.Clone(s.Skipped)}
	add := func(plan compare.Plan, margin float64) {
		for _, c := range plan.Cases {
			all.Cases = append(all.Cases, opts.withMetrics(c, margin))
		}
		all.Skipped = append(all.Skipped, plan.Skipped...)
		all.Builds = append(all.Builds, plan.Builds...)
		all.Warnings = append(all.Warnings, plan.Warnings...)
		all.Spent += plan.Spent
	}
	for _, spec := range s.Bench {
		margin := cmp.Or(opts.Margin, spec.Margin)
		spec.Primary, spec.Margin = opts.primary(spec.Primary, margin)
		spec.Patience, spec.Total, spec.Listing = max(opts.Budget, s.Budget), opts.Total, opts.Listing
		plan, err := gobench.Plan(ctx, b, spec, opts.Status)
		if err != nil {
			return all, located(err, spec.Origin)
		}
		add(plan, margin)
	}
	for _, spec := range s.HTTP {
		margin := cmp.Or(opts.Margin, spec.Margin)
		spec.Primary, spec.Margin = opts.primary(spec.Primary, margin)
		plan, err := httpbench.Plan(ctx, b, spec, opts.Status)
		if err != nil {
			return all, located(err, spec.Origin)
		}
		add(plan, margin)
	}
	for i := range all.Cases {
		all.Cases[i].Study = s.Name
	}
	for i := range all.Skipped {
		all.Skipped[i].Study = s.Name
	}
	return all, nil
}

// primary overrules a study's metric and margin.
func (o Options) primary(unit string, margin float64) (string, float64) {
	if len(o.Metrics) == 0 {
		return unit, margin
	}
	return o.Metrics[0].Unit, valueOr(o.Metrics[0].Margin, margin)
}

// withMetrics gives c the metrics that were asked for. margin, unless zero, serves
// those that have none of their own.
func (o Options) withMetrics(c compare.Case, margin float64) compare.Case {
	for i, m := range o.Metrics {
		if i == 0 {
			c.Margin = valueOr(m.Margin, c.Margin) // a Spec takes zero for its default
			continue
		}
		usual := gobench.DefaultMargin
		if m.Unit == result.P99 {
			usual = tailMargin
		}
		c.Secondary = append(c.Secondary, result.Limit{Unit: m.Unit, Margin: valueOr(m.Margin, cmp.Or(margin, usual))})
	}
	return c
}

// tailMargin is the default for tail latency, which is far noisier than a mean.
const tailMargin = 0.10

// located heads a user's mistake with its place in the study file, if there is one.
func located(err error, origin string) error {
	if origin == "" || !usage.Is(err) {
		return err
	}
	return fmt.Errorf("%s: %w", origin, err)
}
