package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/study"
)

// run measures the studies, prints and saves the result, and gives the exit code.
func (f *compareFlags) run(cmd *cobra.Command, studies []study.Study) error {
	opts := f.options()
	opts.BudgetGiven = cmd.Flags().Changed("budget")
	if !cmd.Flags().Changed("seed") {
		// Short enough to be typed again, and exact in JSON.
		opts.Seed = 1 + rand.Int64N(999_999)
	}
	out, err := f.output.open(cmd)
	if err != nil {
		return err
	}
	progress := newProgress()
	defer progress.close()
	opts.Status = progress.status

	ctx := cmd.Context()
	var planned []study.Planned
	builder, err := build.New(opts.Seed)
	if err == nil {
		defer builder.Close()
		if f.output.out != "" {
			builder.LeaveOut(f.output.out)
		}
		planned, err = study.Plan(ctx, builder, studies, opts)
	}
	switch {
	case err != nil && ctx.Err() == nil:
		out.abandon()
		return err
	case f.list:
		out.abandon()
		progress.close()
		if err != nil {
			return err
		}
		return printList(planned, out.format)
	}

	if err == nil {
		saveLast(builder, planned, progress)
	}
	run := out.newRun()
	follow(&opts, planned, progress, out, run)
	study.Run(ctx, planned, opts, run)
	progress.close()
	run.Interrupted = ctx.Err() != nil
	run.Retry = retry(run, cmd.Flags(), opts)
	if err := out.finish(run); err != nil {
		return err
	}
	return outcome(run)
}

// follow has the run shown and saved while it goes.
func follow(opts *study.Options, planned []study.Planned, progress *progress, out *output, run *result.Run) {
	cases := 0
	for _, s := range planned {
		cases += len(s.Cases)
	}
	opts.AddFile = out.addFile
	// A failure to save is reported when the run is finished.
	opts.Changed = func() { _ = out.save(run) }
	opts.Progress = func(p compare.Progress) { progress.status(progressText(p)) }
	opts.Finished = func(comparisons []result.Comparison) {
		if cases == 1 {
			return // the result follows at once
		}
		for _, c := range comparisons {
			if c.Verdict != result.Inconclusive { // That is no news, and the result gives its reason.
				progress.line(caseTitle(c.Study, c.Level, c.Case) + ": " + report.Sentence(c))
			}
		}
	}
	opts.Answered = func(s result.Study) {
		if len(planned) > 1 {
			progress.line(fmt.Sprintf("%s: done, %d of %d studies\n", s.Name, len(run.Studies), len(planned)))
		}
		if len(run.Studies) < len(planned) {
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
		text += fmt.Sprintf(", %s %s to %s", p.Variant, report.SignedPercent(*i.Low), report.SignedPercent(*i.High))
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
