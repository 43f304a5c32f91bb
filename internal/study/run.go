package study

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/doctor"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

// Options holds what applies to every study of a command, and the callbacks that report
// progress and results. None of the functions may be nil.
type Options struct {
	settings.Run
	// Limits, where given, overrule those of the studies.
	Limits settings.Limits
	// Case, unless nil, chooses the cases in place of the studies.
	Case *regexp.Regexp
	// Out is the folder that the user has named for the results, if any.
	Out string

	// Notify is told what the user should see, and Status what is going on just now.
	Notify func(text string)
	// Planned is called once all is built.
	Planned  func([]Planned)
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

	provider *provision.Provider
	// least returns the method to start from on this system; see doctor.LeastMethod.
	least func() compare.Method
	// These are passed to compare.Options by a bisection or a history.
	otherComparisons, roughRounds int
}

// Run builds the studies, and then measures them unless that is only to be listed. It
// fills in run as it goes. If ctx ends, run holds what there is.
func Run(ctx context.Context, studies []Study, opts Options, run *result.Run) error {
	if opts.Portable {
		proc.BePortable()
	}
	opts.least = sync.OnceValue(func() compare.Method { return doctor.LeastMethod(ctx, opts.Status) })
	opts.provider = new(provision.Provider)
	defer opts.provider.Close()
	if parts := studies[0].Parts; len(parts) == 1 && parts[0].Bisect != (settings.Range{}) {
		return runBisect(ctx, parts[0], opts, run)
	}
	if parts := studies[0].Parts; len(parts) == 1 && parts[0].History.Given() {
		return parts[0].Locate(runHistory(ctx, parts[0], opts, run))
	}
	return runStudies(ctx, studies, opts, run)
}

func runStudies(ctx context.Context, studies []Study, opts Options, run *result.Run) error {
	b, err := build.New(opts.Seed)
	if err != nil {
		return err
	}
	defer b.Close()
	if opts.Out != "" {
		b.LeaveOut(opts.Out)
	}
	planned, err := plan(ctx, b, studies, opts)
	if err != nil && (ctx.Err() == nil || opts.Listing) {
		return err
	}
	if opts.Planned(planned); opts.Listing {
		return nil
	}
	broken := slices.ContainsFunc(planned, func(s Planned) bool {
		return slices.ContainsFunc(s.Cases, func(c compare.Case) bool { return build.TreeIsBroken(c.Err) })
	})
	if err == nil && !broken {
		if err := b.SaveLast(); err != nil {
			opts.Notify("the working tree cannot be kept for --base last: " + err.Error())
		}
	}
	measureAll(ctx, planned, opts, run)
	run.Interrupted = ctx.Err() != nil
	return nil
}

func measureAll(ctx context.Context, studies []Planned, opts Options, run *result.Run) {
	run.Method.Seed = opts.Seed
	casesLeft, timeLeft := 0, opts.Total
	for _, s := range studies {
		if s.ownTotal(opts) == 0 {
			casesLeft, timeLeft = casesLeft+s.changed(), timeLeft-s.Spent
		}
		run.Skipped = append(run.Skipped, s.Plan.Skipped...)
		run.Warnings = appendNew(run.Warnings, s.Warnings)
		run.Method.Builds = appendNew(run.Method.Builds, s.Builds)
		for _, c := range s.Cases {
			if opts.Gate && !s.Alone() {
				run.Gated = appendNew(run.Gated, c.Limits())
			}
		}
	}

	for _, s := range studies {
		if ctx.Err() != nil {
			break
		}
		first, n := len(run.Comparisons), s.changed()
		share := max(0, timeLeft) / time.Duration(max(1, casesLeft)) * time.Duration(n)
		switch own := s.ownTotal(opts); {
		case s.Alone():
			s.time(ctx, opts, share, run)
		case own > 0:
			s.measure(ctx, opts, max(0, own-s.Spent), run)
		default:
			casesLeft, timeLeft = casesLeft-n, timeLeft-s.measure(ctx, opts, share, run)
		}
		if s.Name != "" {
			answered := answer(s, run.Comparisons[first:])
			run.Studies = append(run.Studies, answered)
			opts.Changed()
			opts.Answered(answered)
		}
	}
	if opts.Gate {
		compare.SetGate(run, ctx.Err() != nil, opts.AllowMissing)
	}
}

// changed counts the cases that need time.
func (s Planned) changed() (n int) {
	for _, c := range s.Cases {
		if !c.Reach.Unchanged {
			n++
		}
	}
	return n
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
	// Profiling time does not count against the total, so --explain cannot cost a verdict.
	var profiling time.Duration
	defer publish()
	return compare.Run(ctx, s.Cases, compare.Options{
		Budget: s.budget(opts), Total: total, Gate: opts.Gate, Seed: opts.Seed, Progress: opts.Progress,
		OtherComparisons: opts.otherComparisons, RoughRounds: opts.roughRounds,
		Overtime:  s.Budget == 0 && !opts.BudgetGiven,
		Failed:    slices.ContainsFunc(earlier, func(c result.Comparison) bool { return c.Gate == result.GateFailed }),
		Suspended: func() time.Duration { return proc.Suspended() + profiling },
		Report: func(i int, comparisons []result.Comparison, final bool) {
			byCase[i] = comparisons
			// There may be hundreds of these, so they are saved with the next measured case.
			if mode := comparisons[0].Mode; mode == result.Unchanged || mode == result.NotRun {
				return
			}
			publish()
			if !final || ctx.Err() != nil {
				return
			}
			opts.Finished(comparisons)
			if c := s.Cases[i]; opts.Explain && (!s.onlyDifferences || comparisons[0].Verdict.Differs()) && (s.Explain == nil || s.Explain(c.Level, c.Name)) {
				opts.Status(fmt.Sprintf("profiling %s", c.Name))
				start, suspended := time.Now(), proc.Suspended()
				explainCase(ctx, c, comparisons, opts.AddFile)
				profiling += time.Since(start) - (proc.Suspended() - suspended)
				publish()
			}
		},
	})
}
