package execbench

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// A command that is quick gets this many runs in the pilot, since the first is often unlike the rest.
	pilotRuns  = 3
	quickPilot = time.Second
	// shortestSliced holds enough slices for a wait to show.
	shortestSliced = 20 * time.Millisecond
)

// Pilot implements compare.Subject. Its runs fill the caches, and are not counted.
// They go in order, so that a failure which all share is the baseline's.
func (s *subject) Pilot(ctx context.Context, r compare.Round) (compare.Outcome, error) {
	reason := s.unsliceable()
	for _, index := range r.Variants {
		v := s.variants[index]
		busiest := 0.0
		for n := 0; n == 0 || n < pilotRuns && v.wall < quickPilot; n++ {
			m, err := s.runAlone(ctx, v)
			if err != nil || r.Spoiled() {
				return compare.Outcome{}, err
			}
			v.noteAlone(m)
			busiest = max(busiest, float64(m.CPU+m.Queued)/float64(max(m.Wall(), 1)))
			if reason == "" && m.Wall() >= shortestSliced {
				reason = m.sideEffect()
			}
		}
		switch {
		case reason != "":
		case v.wall < shortestSliced:
			reason = "a run is too short to be sliced"
		case busiest < 0.5: // slices find the shorter waits
			reason = waits
		}
	}
	return compare.Outcome{Seen: plainBecause(reason)}, s.timeShell(ctx)
}

const waits = "it waits for a timer, a socket, a disk or another process"

// unsliceable gives the reason, if one is known before any run.
func (s *subject) unsliceable() string {
	switch {
	case proc.Portable() || !proc.ExactCPUClock():
		return "what a frozen command waits for cannot be seen here"
	case s.spec.Provision.Before != "" || s.spec.Provision.Database():
		return "each run has its own set-up"
	}
	return ""
}

// sideEffect says why a second command must not be alive beside this one, if so.
func (m measure) sideEffect() string {
	switch {
	case !m.Lone:
		return "it may start other processes"
	case m.Written > m.counts.Written:
		return "it writes to a file or a socket"
	}
	return ""
}

// timeShell measures what only some of the variants pay for.
func (s *subject) timeShell(ctx context.Context) error {
	const tries = 5
	unlike := func(v *variant) bool { return v.command.needsShell() != s.variants[0].command.needsShell() }
	if !slices.ContainsFunc(s.variants, unlike) {
		return nil
	}
	var times []time.Duration
	for range tries {
		shell, err := proc.StartTimed(proc.Shell("exit"), io.Discard)
		if err != nil {
			return err
		}
		times = append(times, shell.Usage().Wall())
	}
	s.shell = slices.Min(times)
	return ctx.Err()
}
