package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// Hotspots lists the functions that cost most per op in a single version.
func Hotspots(p Profiles) (cpu, allocs []result.Hotspot, err error) {
	cpuStacks, allocStacks, err := p.stacks()
	if err != nil {
		return nil, nil, err
	}
	return dearest(cpuStacks, leastCPU*sum(cpuStacks).larger()), dearest(allocStacks, leastAllocsOf(allocStacks)), nil
}

func dearest(stacks []stack, least float64) (spots []result.Hotspot) {
	for name, group := range groupBy(chargesOf(stacks), 0) {
		if cost := total(group).larger(); cost > least {
			spots = append(spots, result.Hotspot{Function: name, Cost: cost})
		}
	}
	slices.SortFunc(spots, func(a, b result.Hotspot) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Function, b.Function))
	})
	return spots[:min(len(spots), listed)]
}

// HotLines lists the user's lines that cost most per op in a single version.
func HotLines(p Profiles) (cpu, allocs []result.HotLine, err error) {
	cpuStacks, allocStacks, err := p.stacks()
	if err != nil {
		return nil, nil, err
	}
	return p.dearestLines(cpuStacks, leastCPU*sum(cpuStacks).larger()), p.dearestLines(allocStacks, leastAllocsOf(allocStacks)), nil
}

func (p Profiles) dearestLines(stacks []stack, least float64) (hot []result.HotLine) {
	lines := newLedger("", sieve{}, stacks, alignment{}, nil).dearest(baselineSide)
	for _, l := range lines[:min(len(lines), listed)] {
		if l.amount <= least {
			break
		}
		h := result.HotLine{File: l.file, Line: l.line, Cost: l.amount}
		if text := readLines(p.Code, l.file); l.line > 0 && l.line <= len(text) {
			h.Text = shortened(strings.TrimSpace(text[l.line-1]))
		}
		hot = append(hot, h)
	}
	return hot
}

func (p Profiles) stacks() (cpu, allocs []stack, err error) {
	if cpu, _, err = p.cpuStacks(baselineSide); err != nil {
		return nil, nil, fmt.Errorf("read a CPU profile: %w", err)
	}
	if allocs, _, err = p.allocStacks(baselineSide); err != nil {
		return nil, nil, fmt.Errorf("read an allocation profile: %w", err)
	}
	return cpu, allocs, nil
}
