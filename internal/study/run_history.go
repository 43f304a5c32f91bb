package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// revisionBudget is the default measuring time for each revision of a case, where that
// comes to more than the usual budget.
const revisionBudget = 4 * time.Second

// history measures many revisions as the variants of each case.
type history struct {
	builder *build.Builder
	part    settings.Part
	opts    Options
	run     *result.Run
}

func runHistory(ctx context.Context, part settings.Part, opts Options, run *result.Run) error {
	if opts.Gate {
		return usage.Errorf("--history takes no --gate; use that with --base")
	}
	b, err := build.New(opts.Seed)
	if err != nil {
		return err
	}
	defer b.Close()
	if opts.Out != "" {
		b.LeaveOut(opts.Out)
	}
	opts.Status("choosing the revisions")
	if run.History, err = chooseRevisions(ctx, b, part); err != nil {
		return err
	}
	for _, r := range run.History.Revisions {
		part.Source().Series = append(part.Source().Series, r.Name)
	}
	if n := len(run.History.Revisions); n <= run.History.Commits {
		opts.Notify(fmt.Sprintf("measuring %d of %d revisions", n, run.History.Commits+1))
	}
	h := &history{b, part, opts, run}
	planned, err := h.plan(ctx, nil, func(compare.Case) bool { return true })
	if err != nil && (ctx.Err() == nil || opts.Listing) {
		return err
	}
	if planned.Plan.Skipped, run.Skipped = append(run.Skipped, planned.Plan.Skipped...), nil; len(planned.Cases) == 0 && err == nil {
		return tooFew(planned.Plan.Skipped, nil)
	}
	if opts.Planned([]Planned{planned}); opts.Listing {
		return nil
	}
	h.measure(ctx, planned)
	run.Interrupted = ctx.Err() != nil
	return nil
}

// plan builds all revisions but those to omit. One that fails is noted as a gap, and the
// others are planned again, which is cheap because the builder caches its builds.
func (h *history) plan(ctx context.Context, omit []string, keep func(compare.Case) bool) (Planned, error) {
	for {
		source := h.part.Source()
		source.Omit = omit
		budget := max(h.opts.Budget, revisionBudget*time.Duration(len(source.Series)-len(omit)))
		s := Study{Parts: []settings.Part{h.part}, Budget: budget, keep: keep, onlyDifferences: true}
		plan, err := s.plan(ctx, h.builder, h.opts)
		revision, blamed := build.Blamed(err)
		if !blamed || ctx.Err() != nil || slices.Contains(omit, revision) {
			for i, c := range plan.Cases {
				if c.Series == nil {
					plan.Cases[i].Series = make([]compare.Stage, len(c.Variants))
				}
			}
			return Planned{s, plan}, err
		}
		if omit = append(slices.Clip(omit), revision); len(source.Series)-len(omit) < 2 {
			return Planned{}, tooFew(h.run.Skipped, err)
		}
		reason := revision + ": " + strings.TrimPrefix(redact.Known(err.Error()), revision+": ")
		h.run.Skipped = append(h.run.Skipped, result.Skipped{Reason: reason})
	}
}

// tooFew gives the first few gaps, and the error that made the last, if any.
func tooFew(gaps []result.Skipped, last error) error {
	const shown = 3
	all := []error{errors.New("fewer than two revisions can be measured")}
	for _, gap := range gaps[:min(len(gaps), shown)] {
		all = append(all, errors.New(strings.TrimPrefix(gap.Case+": "+gap.Reason, ": ")))
	}
	return errors.Join(append(all, last)...)
}

// measure adds the cases to the run. One whose baseline fails begins again without it.
func (h *history) measure(ctx context.Context, planned Planned) {
	start, omit := time.Now(), h.part.Source().Omit
	earlier := h.run.Comparisons
	h.opts.otherComparisons = 2 * len(earlier)
	measureAll(ctx, []Planned{planned}, h.opts, h.run)
	h.opts.Total -= planned.Spent + time.Since(start)

	measured := h.run.Comparisons[len(earlier):]
	h.run.Comparisons = slices.Clip(earlier)
	redo := map[string][]compare.Case{}
	for _, c := range planned.Cases {
		own := slices.DeleteFunc(slices.Clone(measured), func(m result.Comparison) bool { return m.Package != c.Package || m.Case != c.Name })
		switch {
		case len(own) != len(c.Variants)-1: // it was interrupted first
		case len(own) > 1 && own[len(own)-1].BaselineFailed && ctx.Err() == nil:
			redo[c.Variants[0]] = append(redo[c.Variants[0]], c)
			h.run.Skipped = append(h.run.Skipped, result.Skipped{Case: c.Name, Reason: own[len(own)-1].Reason})
		default:
			h.run.Comparisons = append(h.run.Comparisons, c.WithRepeats(own)...)
		}
	}
	series := h.part.Source().Series
	for i, baseline := range series {
		if redo[baseline] == nil {
			continue
		}
		again, err := h.plan(ctx, appendNew(slices.Clone(omit), series[:i+1]), func(c compare.Case) bool {
			return slices.ContainsFunc(redo[baseline], func(o compare.Case) bool { return o.Package == c.Package && o.Name == c.Name })
		})
		if again.Plan.Skipped = nil; err == nil { // the gaps are known
			h.measure(ctx, again)
		} else if ctx.Err() == nil {
			h.run.Warnings = append(h.run.Warnings, redact.Known(err.Error()))
		}
	}
}
