package explain

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/result"
)

// Explain is Diff for a measured comparison: it names the lines behind the difference,
// and claims nothing of a cost that did not differ. If only the compiler's part
// fails, it returns the rest with the error.
func Explain(ctx context.Context, baseline, variant Profiles, c result.Comparison) (*result.Explanation, error) {
	both, err := readPair(baseline, variant)
	if err != nil {
		return nil, err
	}
	e := both.functions()
	if !differs(c, result.SecPerOp) && !differs(c, result.CPUPerOp) {
		e.CPU, e.Flame = []result.FunctionCost{}, nil
	}
	if !differs(c, result.AllocsPerOp) && !differs(c, result.BytesPerOp) {
		e.Allocs = []result.FunctionCost{}
	}
	moreCPU, moreAllocs := cpuDifference(c), sureDifference(c, result.AllocsPerOp)
	all := slices.Concat(both.cpu, both.allocs)
	names := userFiles(all)
	if baseline.Code == nil || variant.Code == nil || !c.Verdict.Differs() && moreCPU == 0 && moreAllocs == 0 || len(names) == 0 {
		return e, nil
	}
	code := [2]Code{baseline.Code, variant.Code}
	a, calls := align(code, names, counterpartSpans(all)), findInlinedCalls(all)
	decisions, err := diagnose(ctx, code, names)
	cpu := inquiry{newLedger(result.CPUPerOp, both.cpuSieve, both.cpu, a, calls), a, decisions, moreCPU}
	allocs := inquiry{newLedger(result.AllocsPerOp, both.allocSieve, both.allocs, a, calls), a, decisions, moreAllocs}
	// Allocations come first, since they are counted and time is only sampled.
	e.Causes = slices.Concat(allocs.causes(), cpu.causes())
	slices.SortStableFunc(e.Causes, func(a, b result.LineCause) int { return rank(a) - rank(b) })
	e.Listings = listings(cpu, allocs, all, e.Causes)
	return e, err
}

// rank puts the compiler's decisions first.
func rank(c result.LineCause) int {
	if c.Kind == result.DearerLine {
		return 1
	}
	return 0
}

// diagnose returns the decisions of both sides or of neither: one side's alone would all look new.
func diagnose(ctx context.Context, code [2]Code, names []string) (decisions [2][]decision, err error) {
	var group errgroup.Group
	for s := range code {
		group.Go(func() error {
			files, err := code[s].Diagnostics(ctx, names)
			if err == nil {
				decisions[s], err = readDiagnostics(code[s], files)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return [2][]decision{}, err
	}
	return decisions, nil
}
