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
	add := func(plan compare.Plan, err error) error {
		all.Cases = append(all.Cases, plan.Cases...)
		all.Skipped = append(all.Skipped, plan.Skipped...)
		all.Builds = append(all.Builds, plan.Builds...)
		all.Warnings = append(all.Warnings, plan.Warnings...)
		return err
	}
	for _, spec := range s.Bench {
		spec.Primary, spec.Margin = cmp.Or(opts.Primary, spec.Primary), cmp.Or(opts.Margin, spec.Margin)
		spec.Patience = max(opts.Budget, s.Budget)
		if err := add(gobench.Plan(ctx, b, spec, opts.Status)); err != nil {
			return all, located(err, spec.Origin)
		}
	}
	for _, spec := range s.HTTP {
		spec.Primary, spec.Margin = cmp.Or(opts.Primary, spec.Primary), cmp.Or(opts.Margin, spec.Margin)
		if err := add(httpbench.Plan(ctx, b, spec, opts.Status)); err != nil {
			return all, located(err, spec.Origin)
		}
	}
	for i := range all.Cases {
		all.Cases[i].Study = s.Name
	}
	for i := range all.Skipped {
		all.Skipped[i].Study = s.Name
	}
	return all, nil
}

// located heads a user's mistake with its place in the study file, if there is one.
func located(err error, origin string) error {
	if origin == "" || !usage.Is(err) {
		return err
	}
	return fmt.Errorf("%s: %w", origin, err)
}
