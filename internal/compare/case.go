// Package compare decides which of a case's variants is faster. It chooses the
// method, orders the rounds, knows when to stop, and alone sets verdicts and
// gates. It starts no process.
package compare

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/result"
)

// Case is one workload and the variants that are compared on it.
type Case struct {
	Study   string
	Level   result.Level
	Package string
	// Folder is copied to result.Comparison.
	Folder string
	Name   string
	// Variants holds two names or more, or one for Time. The first is the baseline.
	Variants []string
	Primary  string
	Margin   float64
	// Secondary lists the further metrics that a gate covers, where the case reports them.
	Secondary []result.Limit
	// Vouched skips the plain run, because the user has chosen how to measure
	// or has declared the cost steady.
	Vouched bool
	// Least is the method to start from.
	Least Method
	// Reach says whether the change can affect the case, as known before any round.
	Reach Reach
	// Series is set if Variants are successive revisions, and has an element for
	// each. Each is then also compared with the one before it.
	Series []Stage
	// Subject is nil if Err is set: the case failed before it could be measured.
	Subject Subject
	Err     error
}

func (c Case) primary() result.Limit { return result.Limit{Unit: c.Primary, Margin: c.Margin} }

// Limits lists the metrics that a gate covers, the primary one first.
func (c Case) Limits() []result.Limit { return append([]result.Limit{c.primary()}, c.Secondary...) }

// Reach tells whether a change can reach a case. The zero value knows nothing.
type Reach struct {
	// Unchanged is set if the variants were shown to run the same code on the same input.
	Unchanged bool
	// Changed and Unproven are copied to result.Comparison.
	Changed  []string
	Unproven string
	// Glimpsed is set if the variants were timed for some milliseconds. Glimpse is then
	// the change that this showed, as the logarithm of a ratio; positive is worse. It
	// is too rough for anything but the order of the cases.
	Glimpsed bool
	Glimpse  float64
}

// Subject measures the variants of one case, and reports what it sees. It judges
// nothing. Its methods are never called at the same time, and an error from any
// of them may be, or wrap, a *Fault.
type Subject interface {
	// Link makes a link layout of the given variants ready. It is called before
	// each of Pilot, Round and Plain, so it must be quick for a layout that exists.
	// It reports false if rounds do not start fresh processes of that layout.
	Link(ctx context.Context, layout int, variants []int) (bool, error)
	// Pilot makes a short trial of each variant, and is called until it has
	// succeeded once. Its outcome has samples only if it made a plain run.
	Pilot(ctx context.Context, r Round) (Outcome, error)
	// Round measures by r.Method, which is never PlainRuns.
	Round(ctx context.Context, r Round) (Outcome, error)
	// Plain measures each variant alone and never frozen, with the history that it
	// would have under the usual tools, for as long as it takes to be steady.
	Plain(ctx context.Context, r Round) ([]Sample, error)
	// Notes tells what the subject knows of one variant beside the baseline, from
	// what it has measured by the given method.
	Notes(variant int, m Method) Notes
	// Profile returns the profiles of the given variants, in that order, from
	// runs that are never timed. change is the least that they should show.
	Profile(ctx context.Context, variants []int, change float64) ([]explain.Profiles, error)
	// Close ends any process that is kept between rounds. The subject stays usable.
	Close()
}

// Round says what to measure next.
type Round struct {
	// Variants indexes Case.Variants. It starts with 0, the baseline; variants
	// that are decided or invalid drop out.
	Variants []int
	Layout   int
	Method   Method
	// Budget is the measuring time for the whole case, by which to size its rounds.
	Budget time.Duration
	Rand   *rand.Rand
	// Spoiled reports whether twinlap has been suspended since the call began. All
	// that the call returns is then thrown away, and the subject must keep none of it.
	Spoiled func() bool
}

// Outcome is what a pilot or a round has shown.
type Outcome struct {
	// Samples has one element for each of Round.Variants, in that order.
	Samples []Sample
	// Seen covers the pilot and all rounds by the current method.
	Seen Observations
	// Serial lists, after a pilot, the variants that can be measured by Method.OneCore.
	Serial []int
}

// Sample is what one variant did in one round.
type Sample struct {
	// Costs is keyed by unit.
	Costs map[string]float64
	// Uncorrected, unless zero, is sec/op with the time left in that went to other
	// programs. Lost is the share of its time in which it had no CPU.
	Uncorrected, Lost float64
	// Starved is the share of its time that went to other programs, if timers set off work in it.
	Starved float64
	// Collector and Concurrent are for rounds on one core. Collector is the garbage
	// collector's share of the time. Concurrent is set if several goroutines had work.
	Collector  float64
	Concurrent bool
}

// Notes go with a comparison.
type Notes struct {
	// Mode names the method in the subject's own terms. ModeReason is used where
	// the method has no reason of its own.
	Mode, ModeReason string
	Warnings         []string
	Doubts           []Doubt
	Latency          *result.LatencyCurves
	// Understated is set if the measuring tool, such as the load generator, limited a variant.
	Understated bool
}

// Doubt is an error that the interval does not cover.
type Doubt struct {
	// Reason names the cause and the next step.
	Reason string
	// The true change may be lower or higher than the measured one by this much, as
	// the logarithm of a factor. Either may be infinite.
	Lower, Higher float64
}

// Fault says that one variant cannot be compared. A fault of the baseline, like
// any other error, makes every comparison of the case invalid.
type Fault struct {
	Variant int
	Err     error
	// Crowded is set if a rival process was alive, and may have held a port or a
	// lock that this one wanted.
	Crowded bool
	// Samples are failing responses, for the terminal alone.
	Samples result.Samples
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// ErrBlocked means that a process took many times longer to start beside its
// rivals than alone, and was given up on.
var ErrBlocked = errors.New("it did not start beside a second process, which may hold a lock that it wants")

// Plan is what a command will compare, with what was learnt on the way there.
type Plan struct {
	Cases    []Case
	Skipped  []result.Skipped
	Builds   []result.Build
	Warnings []string
	// Spent is the wall time that planning took after the last build, which counts towards the total.
	Spent time.Duration
}
