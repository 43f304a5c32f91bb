package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/bisect"
	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// bisection makes each step of a search a run of its own.
type bisection struct {
	build.Log
	part settings.Part
	opts Options
	run  *result.Run
	// whole is the comparison of the ends, for the case that is followed.
	whole    result.Comparison
	deadline time.Time
}

var errOutOfTime = errors.New("the total time ran out")

func runBisect(ctx context.Context, part settings.Part, opts Options, run *result.Run) error {
	if opts.Gate {
		return part.Locate(usage.Errorf("--bisect takes no --gate; use that with --base"))
	}
	s := &bisection{part: part, opts: opts, run: run}
	s.part.Bisect = settings.Range{}
	commits, err := s.open(ctx, part.Bisect)
	if err != nil {
		return part.Locate(err)
	}
	opts.Notify(fmt.Sprintf("commits to bisect: %d; first the two ends", len(commits)))
	ends := s.part.Between(part.Bisect.From, part.Bisect.To)
	s.deadline = time.Now().Add(opts.Total)
	opts.Explain = len(commits) == 1
	if err := runStudies(ctx, []Study{{Parts: []settings.Part{ends}}}, opts, run); err != nil || opts.Listing {
		return err
	}
	differing := slices.DeleteFunc(slices.Clone(run.Comparisons), func(c result.Comparison) bool { return !c.Verdict.Differs() })
	if run.Bisect.Steps = 1; len(differing) == 0 {
		return nil
	}
	// The worst loss or, if there is none, the greatest gain.
	concern := func(c result.Comparison) float64 {
		change := valueOr(c.Change, math.Inf(1))
		if change > 0 {
			return 1 + change
		}
		return -change
	}
	s.whole = slices.MaxFunc(differing, func(a, b result.Comparison) int { return cmp.Compare(concern(a), concern(b)) })
	run.Bisect.Package, run.Bisect.Case, run.Bisect.Interval = s.whole.Package, s.whole.Case, s.whole.Interval
	run.Interrupted = true
	err = bisect.Search(ctx, s, commits, s.whole, run.Bisect)
	if run.Interrupted = ctx.Err() != nil; errors.Is(err, errOutOfTime) {
		run.Warnings = append(run.Warnings, "the total time ran out before the search ended; raise --total")
	} else if !run.Interrupted {
		return err
	}
	return nil
}

func (s *bisection) open(ctx context.Context, r settings.Range) ([]build.Commit, error) {
	b, err := build.New(0)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if s.Log, err = b.OpenLog(ctx, s.part.Source().Dir); err != nil {
		return nil, err
	}
	good, bad, err := s.Ends(ctx, r.From, r.To)
	if err != nil {
		return nil, fmt.Errorf("--bisect: %w", err)
	}
	commits, err := s.FirstParents(ctx, bad, []string{good})
	s.run.Bisect = &result.Bisect{Good: good, Bad: bad, Commits: len(commits), Culprits: []result.Culprit{}}
	return commits, err
}

// Compare implements bisect.Subject.
func (s *bisection) Compare(ctx context.Context, step bisect.Step) (result.Comparison, error) {
	opts := s.opts
	if opts.Total = time.Until(s.deadline); opts.Total <= 0 {
		return result.Comparison{}, errOutOfTime
	}
	from, to := result.ShortHash(step.From), result.ShortHash(step.To)
	part := s.part.Between(from, to)
	if part.Bench != nil {
		part.Bench.Narrow(s.whole.Folder, s.whole.Case)
	}
	// Any commit might come to be confirmed, so all share the error rate.
	opts.otherComparisons, opts.Explain, opts.Seed = s.run.Bisect.Commits, step.Careful && step.Adjacent, opts.Seed+int64(s.run.Bisect.Steps)
	opts.Limits.Margin = math.Expm1(bisect.RealPart(s.whole))
	opts.Planned, opts.Changed, opts.Finished = func([]Planned) {}, func() {}, func([]result.Comparison) {}
	if !step.Careful {
		opts.roughRounds = s.roughRounds()
	}
	study := Study{Parts: []settings.Part{part}, onlyDifferences: true, keep: func(c compare.Case) bool { return c.Name == s.whole.Case || c.Err != nil }}

	var run result.Run
	c := result.Comparison{Verdict: result.Invalid, Reason: "it lacks " + s.whole.Case}
	if err := runStudies(ctx, []Study{study}, opts, &run); err != nil {
		c.Reason = redact.Known(err.Error())
	} else if len(run.Comparisons) > 0 {
		c = run.Comparisons[0]
	}
	if ctx.Err() != nil {
		return c, ctx.Err()
	} else if c.Mode == result.NotRun {
		return c, errOutOfTime
	}
	if s.opts.Notify(fmt.Sprintf("%s..%s: %s", from, to, outcomeOf(c))); opts.Explain && c.Verdict.Differs() {
		s.run.Comparisons = append(s.run.Comparisons, c)
		s.run.Method.Builds = appendNew(s.run.Method.Builds, run.Method.Builds)
	}
	s.opts.Changed()
	return c, nil
}

// roughRounds is how many rounds bring the standard error down to two thirds of
// bisect.RealPart, given the noise seen when the range's ends were compared.
func (s *bisection) roughRounds() int {
	const fewest, errorsInInterval = 3, 6
	low, high := valueOr(s.whole.Low, 0), valueOr(s.whole.High, math.Inf(1))
	excess := (math.Log1p(high) - math.Log1p(low)) / errorsInInterval / (bisect.RealPart(s.whole) * 2 / 3)
	if excess < 1 {
		return max(fewest, int(math.Ceil(float64(s.whole.Rounds)*excess*excess)))
	}
	return max(fewest, s.whole.Rounds)
}

func outcomeOf(c result.Comparison) string {
	switch {
	case c.Verdict == result.Invalid:
		cause, _, _ := strings.Cut(c.Reason, "\n")
		return "cannot be measured: " + cause
	case c.Mode == result.Unchanged:
		return result.Unchanged
	case c.Change == nil:
		return "up from zero"
	case c.Verdict.Decided():
		return fmt.Sprintf("%+.1f%%, %s", 100**c.Change, c.Verdict)
	}
	return fmt.Sprintf("about %+.1f%%", 100**c.Change)
}
