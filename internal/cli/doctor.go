package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/doctor"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/settings"
)

func newDoctor() command {
	return newCommand(cobra.Command{
		Use:   "doctor",
		Short: "Show what this machine can measure, and how finely",
		Long: `Show what this machine can measure, and how finely.

It measures a known difference, and then two equal benchmarks for 10 seconds.
It exits with 1 if the known difference is not read rightly.`,
		Example: `  twinlap doctor
  twinlap doctor --portable`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(set *settings.Set) func(context.Context) error {
		var portable bool
		settings.DeclarePortable(set, &portable)
		return func(ctx context.Context) error {
			if portable {
				proc.BePortable()
			}
			return runDoctor(ctx)
		}
	})
}

func runDoctor(ctx context.Context) error {
	progress := newProgress()
	defer progress.close()
	row := func(label, format string, args ...any) {
		progress.above(func() { fmt.Printf("%-8s %s\n", label, report.OneLine(fmt.Sprintf(format, args...))) })
	}
	machine := proc.ThisMachine()
	row("System", "%s/%s, %d cores, %s", runtime.GOOS, runtime.GOARCH, machine.Count, cpuName())
	if machine.Quota > 0 {
		row("Quota", "%.3g cores' worth of CPU time", machine.Quota)
	} else {
		row("Quota", "none")
	}
	row("Clock", "%s", clockText())

	var check doctor.Check
	if proc.ExactCPUClock() {
		progress.status("measuring a known difference")
		if check = doctor.CheckSlices(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		row("Check", "%s", checkText(check))
	}
	var least compare.Method
	if !doctor.Calibrated() {
		least = check.Method()
	}
	progress.status("measuring the noise")
	noise, err := doctor.MeasureNoise(ctx, least)
	if err != nil {
		return err
	}
	row("Noise", "equal code varies by %s between rounds, and by %s beside its twin (%d rounds, %s)",
		report.Percent(noise.Drift), report.Percent(noise.Spread), noise.Rounds, noise.Mode)
	row("Finds", "a change of %s or more in %v, nine times in ten", report.Percent(noise.Smallest), doctor.Allowed)
	if check.Failure != "" {
		return exitUnmeasured
	}
	return nil
}

func clockText() string {
	switch {
	case !proc.ExactCPUClock():
		return "CPU time is too coarse for slices, so variants run one after the other"
	case proc.Portable():
		return "CPU time is exact for each process; time lost to other programs stays in"
	}
	return "CPU time is exact for each thread; time lost to other programs is taken out"
}

func checkText(check doctor.Check) string {
	text := report.Percent(doctor.KnownChange) + " more work"
	if check.Low != nil && check.High != nil {
		text += fmt.Sprintf(" reads as %s (%s to %s)", report.SignedPercent(*check.Change), report.SignedPercent(*check.Low), report.SignedPercent(*check.High))
	}
	if check.Failure != "" {
		return fmt.Sprintf("failed: %s; %s", text, check.Failure)
	}
	return "passed: " + text
}
