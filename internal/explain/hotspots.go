package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// Hotspots lists the functions that cost most per op in a single version.
func Hotspots(p Profiles) (cpu, allocs []result.Hotspot, err error) {
	cpuStacks, _, err := p.cpuStacks(baselineSide)
	if err != nil {
		return nil, nil, fmt.Errorf("read a CPU profile: %w", err)
	}
	allocStacks, _, err := p.allocStacks(baselineSide)
	if err != nil {
		return nil, nil, fmt.Errorf("read an allocation profile: %w", err)
	}
	return dearest(cpuStacks, leastCPU*sum(cpuStacks).larger()),
		dearest(allocStacks, max(leastAllocsPerOp, leastAllocs*sum(allocStacks).larger())), nil
}

func dearest(stacks []stack, least float64) (spots []result.Hotspot) {
	charges := make([]*charge, len(stacks))
	for i, s := range stacks {
		charges[i] = &charge{suspects(s.frames), s.cost}
	}
	for name, group := range groupBy(charges, 0) {
		if cost := total(group).larger(); cost > least {
			spots = append(spots, result.Hotspot{Function: name, Cost: cost})
		}
	}
	slices.SortFunc(spots, func(a, b result.Hotspot) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Function, b.Function))
	})
	return spots[:min(len(spots), listed)]
}
