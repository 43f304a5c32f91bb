package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/study"
)

// comparison is what all commands that compare have in common.
type comparison struct {
	opts   study.Options
	output outputFlags
}

func newComparison(set *settings.Set, explain bool) *comparison {
	c := new(comparison)
	c.opts.Explain = explain
	c.opts.Declare(set)
	c.output.declare(set)
	return c
}

// run measures the studies, prints and saves the result, and gives the exit code.
func (c *comparison) run(ctx context.Context, studies []study.Study) error {
	out, err := c.output.open()
	if err != nil {
		return err
	}
	progress := newProgress()
	defer progress.close()
	run, opts := out.newRun(), c.opts
	var planned []study.Planned
	opts.Out, opts.Status = c.output.out, progress.status
	opts.Notify = func(text string) { progress.line("twinlap: " + report.OneLine(text)) }
	opts.Planned = func(p []study.Planned) { planned = p }
	follow(&opts, &planned, progress, out, run)
	err = study.Run(ctx, studies, opts, run)
	if progress.close(); err != nil || opts.Listing {
		if out.abandon(); err != nil {
			return err
		}
		return printList(planned, out.format)
	}
	run.Retry = c.output.set.Retry(run, opts.Run)
	if err := out.finish(run); err != nil {
		return err
	}
	return outcome(run)
}

// follow has the run shown and saved while it goes.
func follow(opts *study.Options, planned *[]study.Planned, progress *progress, out *output, run *result.Run) {
	opts.AddFile = out.addFile
	// A failure to save is reported when the run is finished.
	opts.Changed = func() { _ = out.save(run) }
	opts.Progress = func(p compare.Progress) { progress.status(progressText(p)) }
	opts.Finished = func(comparisons []result.Comparison) {
		if len(*planned) == 1 && len((*planned)[0].Cases) == 1 {
			return // the result follows at once
		}
		for _, c := range comparisons {
			if c.Verdict != result.Inconclusive { // The final result explains those.
				progress.line(caseTitle(c.Study, c.Level, c.Case) + ": " + report.Sentence(c))
			}
		}
	}
	opts.Answered = func(s result.Study) {
		if len(*planned) > 1 {
			progress.line(fmt.Sprintf("%s: done, %d of %d studies\n", s.Name, len(run.Studies), len(*planned)))
		}
		if len(run.Studies) < len(*planned) {
			progress.above(func() { out.printStudy(run, s.Name) })
		}
	}
}

func caseTitle(studyName string, level result.Level, name string) string {
	if studyName == "" {
		return name
	}
	return fmt.Sprintf("%s %s %s", studyName, level, name)
}

func progressText(p compare.Progress) string {
	text := caseTitle(p.Case.Study, p.Case.Level, p.Case.Name)
	if p.Unchanged > 0 {
		text = fmt.Sprintf("[%d/%d, %d unchanged] %s", p.Done+1, p.Cases, p.Unchanged, text)
	} else if p.Cases > 1 {
		text = fmt.Sprintf("[%d/%d] %s", p.Done+1, p.Cases, text)
	}
	text += fmt.Sprintf(": round %d", p.Rounds+1)
	if i := p.Interval; i.Low != nil && i.High != nil {
		text += fmt.Sprintf(", %s so far %s to %s", p.Variant, report.SignedPercent(*i.Low), report.SignedPercent(*i.High))
	}
	if p.Left >= time.Second {
		text += ", about " + report.Elapsed(p.Left.Round(time.Second).Seconds()) + " left"
	}
	return text
}

// outcome is the exit code of a run whose result has been printed.
func outcome(run *result.Run) error {
	switch {
	case run.Interrupted:
		return exitInterrupted
	case slices.ContainsFunc(run.Timings, func(t result.Timing) bool { return t.Failure != "" }):
		return exitUnmeasured
	case len(run.Timings) > 0:
		return nil
	case len(run.Comparisons) == 0 && run.Gate != "" && slices.ContainsFunc(run.Skipped, func(s result.Skipped) bool { return s.Missing }):
		return exitUndecided
	case len(run.Comparisons) == 0:
		return errNothingCompared
	case run.History != nil && slices.ContainsFunc(run.Comparisons, func(c result.Comparison) bool { return c.Verdict != result.Invalid }):
		return nil // the invalid revisions are gaps
	case slices.ContainsFunc(run.Comparisons, func(c result.Comparison) bool { return c.Verdict == result.Invalid }):
		return exitUnmeasured
	case run.Gate == result.GateFailed:
		return exitFailed
	case run.Gate == result.GateUndecided:
		return exitUndecided
	}
	return nil
}

var errNothingCompared = errors.New("nothing could be compared: every case was skipped, or is on one side only (for a new benchmark, try --bench-from head)")
