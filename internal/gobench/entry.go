package gobench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
)

// entry is one variant of a case: a benchmark within a test binary.
type entry struct {
	label string
	// index is its place among the variants of its case.
	index int
	found
	// earlier lists the benchmarks that go test would run before it, and history
	// those of them that a plain run repeats.
	earlier []found
	history []string
	// procs is GOMAXPROCS, or zero for the default.
	procs  int
	binary *build.Binary
	// unprobed says why the binary has no probe, if it has none.
	unprobed string
	// command's path is that of the layout last linked.
	command command
	// warning is for the comparison of this variant with the baseline.
	warning string
	// reach is what a survey has shown of the head's benchmark.
	reach compare.Reach

	pilot
	// n is b.N in a round, and warmN that of the call before it.
	n, warmN int
}

// A benchmark may rely on what earlier ones have left, as a "get" does on a "put".
// Running them all for a second each would make a suite take quadratic time. So only
// the nearest longestHistory run, and share historyRun. Their total set-up must stay
// within siblingsSetup to add one of the same function, and othersSetup to add any other.
const (
	historyRun     = 200 * time.Millisecond
	longestHistory = 16
	siblingsSetup  = time.Second
	othersSetup    = 50 * time.Millisecond
)

// history picks the benchmarks to run before e, nearest first. It leaves out the
// case's own variants, or the later variants would get more history than the first.
func history(e *entry, variants []*entry) (names []string) {
	var setup time.Duration
	for _, f := range slices.Backward(e.earlier) {
		limit := othersSetup
		if topName(f.name) == topName(e.name) {
			limit = siblingsSetup
		}
		own := slices.ContainsFunc(variants, func(v *entry) bool { return v.name == f.name })
		if !own && f.err == nil && f.skipped == "" && setup+f.took <= limit && len(names) < longestHistory {
			names, setup = append(names, f.name), setup+f.took
		}
	}
	return names
}

// topName is the function that a benchmark or sub-benchmark belongs to.
func topName(benchmark string) string {
	top, _, _ := strings.Cut(benchmark, "/")
	return top
}

// watchCommand runs layout 0, whose symbols the survey has compared. If that cannot
// be linked again, the command fails to start.
func (e *entry) watchCommand(ctx context.Context) command {
	cmd := e.command
	cmd.path, _ = e.binary.Link(ctx, 0)
	return cmd
}

func (e *entry) historyIf(aged bool) []string {
	if aged {
		return e.history
	}
	return nil
}

// fault makes err, unless it is nil, the reason why this variant cannot be compared.
func (e *entry) fault(err error, crowded bool) error {
	if err == nil {
		return nil
	}
	return &compare.Fault{Variant: e.index, Err: fmt.Errorf("%s: %w", e.label, err), Crowded: crowded}
}

// withProcess runs f on a fresh process, and then waits for the process to exit.
func (e *entry) withProcess(ctx context.Context, aged bool, f func(*session) error) error {
	s, err := open(ctx, e.command, e.name, e.procs, e.historyIf(aged))
	if err == nil {
		defer s.close()
		err = f(s)
	}
	if err == nil {
		err = s.finish()
	}
	return e.fault(err, false)
}

// warm does for a fresh process what go test's first, shorter calls do: it
// touches the heap, fills the caches and pays for lazy set-up.
func (e *entry) warm(s *session) (err error) {
	if e.warmN > 0 {
		_, err = s.run(e.warmN)
	}
	return err
}
