package load

import (
	"context"
	"errors"
	"io"
	"time"
)

// Options say how this machine sends a plan.
type Options struct {
	// Workers is the most event loops; the default is one for each core.
	Workers int
	// CPUs are the cores to which workers are pinned, where the system can.
	CPUs []int
	// Portable selects the transport that other systems use, even on Linux.
	Portable bool
	// Log receives one line for each request, in vegeta's JSON encoding.
	Log io.Writer
}

// Generator sends one plan's requests, and keeps its connections open between
// calls. It serves one call at a time.
type Generator struct{}

// Timing says how long a slice took.
type Timing struct {
	// Elapsed runs from the start to the last response.
	Elapsed time.Duration
	// Loaded is Elapsed without the ramp-down: the mean, over all places in
	// all connections, of the moment at which each fell idle for good. In an
	// open loop it is the duration asked for.
	Loaded time.Duration
}

var errPending = errors.New("the load engine has not landed yet")

// New checks the plan, resolves its hosts and opens its connections.
func New(ctx context.Context, plan Plan, options Options) (*Generator, error) { return nil, errPending }

// Slice sends at the given pace, in place of the plan's, waits for every
// response, and adds what happened to into. Targets and counters go on from
// where the last slice left them.
func (g *Generator) Slice(ctx context.Context, pace Pace, into *Tally) (Timing, error) {
	return Timing{}, errPending
}

// Run sends the plan, beginning at start, or at once if that has passed. It
// calls emit once a tick, with a Snapshot that is valid until emit returns.
func (g *Generator) Run(ctx context.Context, start time.Time, emit func(*Snapshot)) error {
	return errPending
}

// Close closes the connections and ends the workers.
func (g *Generator) Close() {}
