// Package explain turns two sides' profiles into the functions and lines that a person
// should look at, and a call tree of the difference.
package explain

import (
	"fmt"

	"github.com/twinlap/twinlap/internal/result"
)

// Profiles is what one variant did in the profiled rounds. The profiles are
// gzipped pprof, as the runtime writes them; any may be missing.
type Profiles struct {
	CPU    []byte
	CPUOps float64
	// CPUSeconds, if known, is the processor time of those ops. The profile is
	// scaled to it, since the kernel may take fewer samples than were asked for.
	CPUSeconds float64
	// The runtime counts allocations from the program's start. AllocOps were
	// done between these two; the first is nil if the second holds them alone.
	AllocsBefore, AllocsAfter []byte
	AllocOps                  float64
	// Concurrency is how many ops were under way at once. Taking a snapshot may
	// empty the pools, and each of those ops then fills them anew.
	Concurrency int
	// Code is nil unless twinlap has built the program.
	Code Code
}

// The smallest differences worth a line, as shares of the dearer side's total.
// Allocations are counted more exactly than time.
const (
	leastCPU    = 0.005
	leastAllocs = 0.001
	// leastAllocsPerOp hides what is allocated once in a whole round.
	leastAllocsPerOp = 0.005
)

// cpuDrift is how far the time of unchanged code differs between two processes
// in one round.
const cpuDrift = 0.02

// Diff compares the profiles per op. It leaves out differences that sampling
// alone could have made, so its lists may be empty.
func Diff(baseline, variant Profiles) (*result.Explanation, error) {
	both, err := readPair(baseline, variant)
	if err != nil {
		return nil, err
	}
	return both.functions(), nil
}

// pair is the stacks of both sides, and what tells their differences from noise.
type pair struct {
	cpu, allocs          []stack
	cpuSieve, allocSieve sieve
}

func (p *pair) functions() *result.Explanation {
	return &result.Explanation{
		CPU:    p.cpuSieve.differences(p.cpuSieve.withoutMoves(p.cpu)),
		Allocs: p.allocSieve.differences(p.allocs),
		Flame:  flame(p.cpu),
	}
}

func leastAllocsOf(stacks []stack) float64 {
	return max(leastAllocsPerOp, leastAllocs*sum(stacks).larger())
}

func readPair(baseline, variant Profiles) (*pair, error) {
	cpu, err := readBoth(baseline, variant, Profiles.cpuStacks)
	if err != nil {
		return nil, fmt.Errorf("read a CPU profile: %w", err)
	}
	allocs, err := readBoth(baseline, variant, Profiles.allocStacks)
	if err != nil {
		return nil, fmt.Errorf("read an allocation profile: %w", err)
	}
	cpuSieve := sieve{least: leastCPU * sum(cpu).larger(), drift: cpuDrift}
	if baseline.CPUSeconds > 0 && variant.CPUSeconds > 0 {
		cpuSieve.knownTotal = sum(cpu).larger()
	}
	allocSieve := sieve{least: max(leastAllocsOf(allocs), baseline.refills(), variant.refills())}
	return &pair{cpu, allocSieve.withoutTinyNoise(allocs), cpuSieve, allocSieve}, nil
}

// refills is how many objects per op a function may have allocated only because a
// snapshot emptied the sync.Pools. The cap keeps a real change of 0.5 per op visible.
func (p Profiles) refills() float64 {
	const objectsEach, most = 2, 0.25
	return min(most, objectsEach*float64(p.Concurrency)/max(1, p.AllocOps))
}

// readBoth returns the stacks of both sides, or none if a side has no profile.
func readBoth(baseline, variant Profiles, read func(Profiles, side) ([]stack, bool, error)) ([]stack, error) {
	var all []stack
	for s, p := range []Profiles{baseline, variant} {
		stacks, found, err := read(p, side(s))
		if !found || err != nil {
			return nil, err
		}
		all = append(all, stacks...)
	}
	pairCounterparts(all)
	return all, nil
}
