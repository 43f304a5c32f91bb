package load

import (
	"context"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Runner sends one plan, from this machine or from others. It passes every
// snapshot to emit, one call at a time, and describes the agents if it used any.
// When ctx ends it emits what it has and returns.
type Runner func(ctx context.Context, plan Plan, emit func(*Snapshot)) ([]result.Agent, error)

// Local returns the Runner that sends from this machine.
func Local(options Options) Runner {
	return func(ctx context.Context, plan Plan, emit func(*Snapshot)) ([]result.Agent, error) {
		g, err := New(ctx, plan, options)
		if err != nil {
			return nil, err
		}
		defer g.Close()
		return nil, g.Run(ctx, time.Time{}, emit)
	}
}

// Measurement is a plan and how to judge it.
type Measurement struct {
	Plan   Plan
	Checks []Check
	// FindMax repeats the plan at different rates, to find the highest that
	// passes the checks. A steady Plan.Rate is the first tried; a ramp bounds the search.
	FindMax bool

	// Watch, if set, is called after each snapshot, and Stepped after each step of a search.
	Watch   func(*Recorder)
	Stepped func(result.Step)
}

// Run carries out the measurement. It returns a result whenever any request
// was sent, even with an error. The end of ctx is no error, but fails every check.
func (m Measurement) Run(ctx context.Context, runner Runner) (*result.Load, error) {
	if m.Plan.HideSecrets(); m.FindMax {
		return m.search(ctx, runner)
	}
	return m.once(ctx, runner)
}

func (m Measurement) once(ctx context.Context, runner Runner) (*result.Load, error) {
	r := NewRecorder(m.Plan)
	agents, err := runner(ctx, m.Plan, func(s *Snapshot) {
		if r.Add(s); m.Watch != nil {
			m.Watch(r)
		}
	})
	if err != nil && r.total.Sent == 0 && ctx.Err() == nil {
		return nil, err
	}
	out := r.Result()
	out.Agents, out.Samples = agents, r.total.SafeSamples()
	out.Incomplete = slices.ContainsFunc(agents, func(a result.Agent) bool { return a.Lost })
	reason := ""
	switch {
	case ctx.Err() != nil:
		reason, err = interrupted, nil
	case out.Incomplete, err != nil:
		reason = "the result is incomplete"
	case out.OnlyRedirects:
		reason = "every answer was a redirect"
	}
	for _, c := range m.Checks {
		out.Checks = append(out.Checks, c.judge(&r.total, out, reason))
	}
	return out, err
}

const interrupted = "the run was interrupted"
