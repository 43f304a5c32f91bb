package study

import (
	"context"
	"fmt"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// time adds the costs of a single version to run. Profiles come after all the
// timings, in what is left of the total.
func (s Planned) time(ctx context.Context, opts Options, total time.Duration, run *result.Run) {
	start, suspended := time.Now(), proc.Suspended()
	left := func() time.Duration { return total - time.Since(start) + proc.Suspended() - suspended }
	var timed []compare.Case
	for i, c := range s.Cases {
		if c.Err == nil && i > 0 && left() <= 0 {
			run.Skipped = append(run.Skipped, result.Skipped{Case: c.Name, Reason: "the total time ran out; raise --total"})
			continue
		}
		opts.Status(fmt.Sprintf("[%d/%d] timing %s", i+1, len(s.Cases), c.Name))
		limit := min(opts.Budget, left()/time.Duration(len(s.Cases)-i))
		t := compare.Time(ctx, c, limit, compare.Options{Seed: opts.Seed, Suspended: proc.Suspended})
		if ctx.Err() != nil {
			return
		}
		timed, run.Timings = append(timed, c), append(run.Timings, t)
		opts.Changed()
	}
	for i, c := range timed {
		t := &run.Timings[i]
		if t.Failure != "" {
			continue
		}
		if left() <= 0 {
			run.Warnings = append(run.Warnings, "the total time ran out before every benchmark was profiled; raise --total")
			return
		}
		opts.Status(fmt.Sprintf("[%d/%d] profiling %s", i+1, len(timed), c.Name))
		err := profileAlone(ctx, c, t, opts.AddFile)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			t.Warnings = append(t.Warnings, fmt.Sprintf("could not profile it: %v", err))
		}
		opts.Changed()
	}
}

func profileAlone(ctx context.Context, c compare.Case, t *result.Timing, save addFile) error {
	// No small difference has to show, so the shortest profile will do.
	profiles, err := c.Subject.Profile(ctx, []int{0}, 1)
	if err != nil {
		return err
	}
	if t.CPU, t.Allocs, err = explain.Hotspots(profiles[0]); err != nil {
		return err
	}
	if t.CPULines, t.AllocLines, err = explain.HotLines(profiles[0]); err != nil {
		return err
	}
	t.Files, err = saveProfiles(c, 0, profiles[0], save)
	return err
}
