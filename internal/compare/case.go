// Package compare decides which of a case's variants is faster: it orders the
// rounds, alternates the slices and knows when to stop. It starts no process.
package compare

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Case is one workload and the variants that are compared on it.
type Case struct {
	Study   string
	Level   result.Level
	Package string
	Name    string
	// Variants holds two names or more. The first is the baseline.
	Variants []string
	Primary  string
	Margin   float64
	Subject  Subject
}

// Subject measures the variants of one case. Its methods are never called at
// the same time. One that keeps a process between rounds must also have a method
// Close(), which is called whenever the case is left; more rounds may follow.
type Subject interface {
	// Link makes a link layout of the given variants ready, outside the
	// measuring time. It is called before every round, so it must be quick for a
	// layout that exists. It reports false if the variants are not built here.
	Link(ctx context.Context, layout int, variants []int) (bool, error)
	// Round measures fresh processes in alternation, and returns one sample for
	// each of r.Variants, in that order. The first call runs any pilot.
	// An error may be, or wrap, a *Fault or ErrRestart.
	Round(ctx context.Context, r Round) ([]Sample, error)
	// Describe adds what only the subject knows about the comparison of one
	// variant with the baseline: mode, warnings, latency curves. It may also
	// withdraw a verdict that the measurement cannot support.
	Describe(variant int, c *result.Comparison)
}

// Brief is a Subject whose rounds may be shorter than the plain run that they
// stand for. Its verdicts are checked against a round of full length.
type Brief interface {
	// NeedsLongRound reports whether a long round could show anything new.
	NeedsLongRound() bool
	// Lengthen makes all later rounds long.
	Lengthen()
}

// Round says what to measure next.
type Round struct {
	// Variants indexes Case.Variants. It starts with 0, the baseline; variants
	// that are decided or invalid drop out.
	Variants []int
	Layout   int
	// Long asks a Brief subject for a round of full length.
	Long bool
	// Budget is the most measuring time that the whole case may take.
	Budget time.Duration
	Rand   *rand.Rand
}

// Sample is what one variant did in one round.
type Sample struct {
	// Costs is keyed by unit.
	Costs map[string]float64
	// Lost is the share of the variant's time that went to other programs.
	Lost float64
}

// Fault says that one variant cannot be compared. A fault of the baseline, like
// any other error, makes every comparison of the case invalid.
type Fault struct {
	Variant int
	Err     error
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// ErrRestart tells that the subject has changed how it measures, so the rounds
// so far must be forgotten.
var ErrRestart = errors.New("the method changed")

// Plan is what a command will compare, with what was learnt on the way there.
type Plan struct {
	Cases    []Case
	Skipped  []result.Skipped
	Builds   []result.Build
	Warnings []string
}
