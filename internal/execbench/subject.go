package execbench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// Short commands are repeated until the slowest has run for this long: in a round,
// and in a plain run that checks sliced rounds, which has to be steadier.
const (
	roundLength = 30 * time.Millisecond
	checkLength = 500 * time.Millisecond
)

// subject measures the variants of one case.
type subject struct {
	spec     Spec
	variants []*variant
	// shell is the time that a shell takes to start, if only some variants need one.
	shell time.Duration
	// dir takes the reports of a built program.
	dir       string
	removeDir func()
}

// Link implements compare.Subject.
func (s *subject) Link(ctx context.Context, layout int, variants []int) (bool, error) {
	if s.spec.Package == "" {
		return true, nil
	}
	binaries := make([]*build.Binary, len(variants))
	for i, v := range variants {
		binaries[i] = s.variants[v].binary
	}
	paths, err := build.LinkAll(ctx, binaries, layout)
	for i, path := range paths {
		s.variants[variants[i]].path = path
	}
	return true, err
}

// Round implements compare.Subject.
func (s *subject) Round(ctx context.Context, r compare.Round) (compare.Outcome, error) {
	if r.Method.Turns == compare.Slices && !r.Method.Aged {
		return s.slicedRound(ctx, r)
	}
	// For a command, every method other than slices comes down to plain runs.
	samples, err := s.Plain(ctx, r)
	return compare.Outcome{Samples: samples, Seen: plainBecause(r.Method.Reason)}, err
}

func plainBecause(reason string) compare.Observations {
	if reason == "" {
		return compare.Observations{}
	}
	return compare.Observations{Least: compare.Method{Turns: compare.PlainRuns, Reason: reason}}
}

// Plain implements compare.Subject. The order is drawn anew for each turn.
func (s *subject) Plain(ctx context.Context, r compare.Round) ([]compare.Sample, error) {
	length, slowest := checkLength, time.Microsecond
	if r.Method.Alone() {
		length = roundLength
	}
	for _, v := range r.Variants {
		slowest = max(slowest, s.variants[v].wall)
	}
	runs := make([][]measure, len(r.Variants))
	// --before may take far longer than the command.
	for start, turn := time.Now(), 0; turn == 0 || turn < int(length/slowest) && time.Since(start) < 2*length*time.Duration(len(runs)); turn++ {
		for _, i := range r.Rand.Perm(len(runs)) {
			m, err := s.runAlone(ctx, s.variants[r.Variants[i]])
			if err != nil || r.Spoiled() {
				return nil, err
			}
			runs[i] = append(runs[i], m)
		}
	}
	// Sliced rounds leave out the time lost to other programs, and so must their check,
	// or a burst of those would overturn them. Waits stay in.
	unqueued := !r.Method.Alone() && !slices.ContainsFunc(slices.Concat(runs...), measure.parallel)
	samples := make([]compare.Sample, len(runs))
	for i, index := range r.Variants {
		v := s.variants[index]
		for _, m := range runs[i] {
			v.noteAlone(m)
		}
		if samples[i] = average(runs[i]); unqueued {
			samples[i].Costs[result.SecPerOp] *= 1 - samples[i].Lost
		}
		if _, known := samples[i].Costs[result.PeakBytes]; !known && s.spec.Primary == result.PeakBytes {
			return nil, v.fault(fmt.Errorf("%s; choose another --metric", v.noPeak()))
		}
	}
	return samples, nil
}

// Close implements compare.Subject.
func (s *subject) Close() {
	if s.dir != "" {
		s.removeDir()
		s.dir = ""
	}
}
