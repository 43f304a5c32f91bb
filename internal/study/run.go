package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// Options holds what the command line says about every study, and the ways out
// for what a run finds. None of the functions may be nil.
type Options struct {
	Budget, Total time.Duration
	Gate, Explain bool
	Seed          int64
	// Primary and Margin, unless zero, overrule those of the studies.
	Primary string
	Margin  float64

	Status   func(text string)
	Progress func(compare.Progress)
	// Changed is called when the run holds something new.
	Changed func()
	// Finished is called with the comparisons of each case as it ends.
	Finished func([]result.Comparison)
	// Answered is called as each written-down study ends.
	Answered func(result.Study)
	// AddFile saves a file with the run, and returns its name there.
	AddFile func(name string, data []byte) (string, error)
}

// Run measures the studies one after the other, and fills in run as it goes.
func Run(ctx context.Context, studies []Planned, opts Options, run *result.Run) {
	run.Method.Seed = opts.Seed
	casesLeft := 0
	for _, s := range studies {
		casesLeft += len(s.Cases)
		run.Skipped = append(run.Skipped, s.Plan.Skipped...)
		run.Warnings = appendNew(run.Warnings, s.Warnings)
		run.Method.Builds = appendNew(run.Method.Builds, s.Builds)
	}

	timeLeft := opts.Total
	for _, s := range studies {
		if ctx.Err() != nil {
			break
		}
		first := len(run.Comparisons)
		if n := len(s.Cases); n > 0 {
			timeLeft -= s.measure(ctx, opts, timeLeft/time.Duration(casesLeft)*time.Duration(n), run)
			casesLeft -= n
		}
		if s.Name != "" {
			answered := answer(s.Study, run.Comparisons[first:])
			run.Studies = append(run.Studies, answered)
			opts.Changed()
			opts.Answered(answered)
		}
	}
	if opts.Gate {
		run.Gate = gate(run.Comparisons, ctx.Err() != nil)
	}
}

func appendNew[T comparable](list, more []T) []T {
	for _, x := range more {
		if !slices.Contains(list, x) {
			list = append(list, x)
		}
	}
	return list
}

// measure adds the study's comparisons to run, and returns the time they took.
func (s Planned) measure(ctx context.Context, opts Options, total time.Duration, run *result.Run) time.Duration {
	earlier := run.Comparisons
	byCase := make([][]result.Comparison, len(s.Cases))
	publish := func() {
		run.Comparisons = append(slices.Clip(earlier), slices.Concat(byCase...)...)
		opts.Changed()
	}
	return compare.Run(ctx, s.Cases, compare.Options{
		Budget: cmp.Or(s.Budget, opts.Budget), Total: total, Gate: opts.Gate, Seed: opts.Seed, Progress: opts.Progress,
		Suspended: proc.Suspended,
		Report: func(i int, comparisons []result.Comparison, final bool) {
			byCase[i] = comparisons
			publish()
			if !final || ctx.Err() != nil {
				return
			}
			opts.Finished(comparisons)
			if c := s.Cases[i]; opts.Explain && (s.Explain == nil || s.Explain(c.Level, c.Name)) {
				opts.Status(fmt.Sprintf("profiling %s", c.Name))
				explainCase(ctx, c, comparisons, opts.AddFile)
				publish()
			}
		},
	})
}

// gate passes only a whole run in which something was compared, and every
// variant is known to be within the margin or better.
func gate(comparisons []result.Comparison, interrupted bool) result.Gate {
	outcome := result.GatePassed
	if interrupted || len(comparisons) == 0 {
		outcome = result.GateUndecided
	}
	for _, c := range comparisons {
		if c.Gate == result.GateFailed {
			return c.Gate
		}
		if c.Gate != result.GatePassed {
			outcome = result.GateUndecided
		}
	}
	return outcome
}
