package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// listed is how many functions a person will read through.
	listed = 10
	// noiseLimit is in standard errors. Chance takes one function in eighty past
	// it, and few in a profile have samples enough to get there at all.
	noiseLimit = 2.5
	// farthestCaller is how deep a chain of shared helpers is looked through.
	// Each further step is one more chance for noise to look like a cause.
	farthestCaller = 4

	// Work of the runtime that no function asked for.
	collector    = "runtime (garbage collector)"
	otherRuntime = "runtime (scheduler and other)"
)

// charge is a stack's cost and the functions that could be blamed for it, outermost
// first. The last one is blamed; passUp shortens the list to blame a caller.
type charge struct {
	suspects []string
	cost
}

func chargesOf(stacks []stack) []*charge {
	charges := make([]*charge, len(stacks))
	for i, s := range stacks {
		charges[i] = &charge{suspects(s.frames), s.cost}
	}
	return charges
}

// differences charges each stack to one function, and lists those whose cost
// differs clearly.
func (v sieve) differences(stacks []stack) []result.FunctionCost {
	charges := chargesOf(stacks)
	for passed := true; passed; {
		passed = false
		for _, group := range groupBy(charges, 0) {
			for up := 1; up <= farthestCaller; up++ {
				if v.passUp(group, up) {
					passed = true
					break
				}
			}
		}
	}
	rows := []result.FunctionCost{}
	for name, group := range groupBy(charges, 0) {
		if c := total(group); v.shows(c, c.difference()) {
			rows = append(rows, c.named(name))
		}
	}
	slices.SortFunc(rows, func(a, b result.FunctionCost) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Variant-b.Baseline), math.Abs(a.Variant-a.Baseline)), cmp.Compare(a.Function, b.Function))
	})
	return rows[:min(len(rows), listed)]
}

// sieve tells differences from noise.
type sieve struct {
	// least is the smallest difference that matters, and drift the share of any
	// cost by which it may differ for no reason.
	least, drift float64
	// knownTotal is set where sampling only divides a total that was measured.
	knownTotal float64
}

// shows reports whether a difference of that size would stand out in c.
func (v sieve) shows(c cost, difference float64) bool {
	variance := c.variance
	if v.knownTotal > 0 {
		variance *= max(0, 1-min(c.of[0], c.of[1])/v.knownTotal)
	}
	return math.Abs(difference) > max(v.least, math.Hypot(noiseLimit*math.Sqrt(variance), v.drift*c.larger()))
}

// tinyBlock is the size of the blocks into which the runtime packs tiny objects.
// The profile has only the object that opened each, at the block's size.
const tinyBlock = 16

// withoutTinyNoise drops the stacks of tiny blocks unless their total has changed.
// Which caller opens a block is chance: between identical servers, a function's
// count differs by up to half a block per op.
func (v sieve) withoutTinyNoise(stacks []stack) []stack {
	var blocks, others []stack
	for _, s := range stacks {
		if s.size == tinyBlock {
			blocks = append(blocks, s)
		} else {
			others = append(others, s)
		}
	}
	if all := sum(blocks); v.shows(all, all.difference()) {
		return stacks
	}
	return others
}

// suspects lists the functions of a stack that a person can do something about.
// Time in mallocgc or in crypto/sha256 belongs to the code that called them.
func suspects(frames []frame) []string {
	var own, standard []string
	last := 0
	for i, f := range frames {
		if isCollector(f) {
			return []string{collector}
		}
		switch f.layer {
		case ownLayer:
			own, last = append(own, f.name), i
		case standardLayer:
			standard = append(standard, f.name)
		case runtimeLayer, probeLayer:
		}
	}
	switch {
	case len(own) == 1 && last > 0 && packageOf(frames[last-1].name) == "testing" &&
		last+1 < len(frames) && frames[last+1].layer == standardLayer:
		// To name the benchmark itself would tell nothing new.
		return append(own, frames[last+1].name)
	case len(own) > 0:
		return own
	case len(standard) > 0:
		return standard
	}
	return []string{otherRuntime}
}

func isCollector(f frame) bool {
	switch f.name {
	case "runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.bgsweep", "runtime.bgscavenge", "runtime._GC":
		return true
	}
	return false
}

// passUp takes the charges of one function. If its cost changed under one caller, up
// levels above it, and clearly not under the others, it moves that caller's share
// of the charges to the caller and reports true.
func (v sieve) passUp(charges []*charge, up int) bool {
	all := total(charges)
	if !v.shows(all, all.difference()) {
		return false
	}
	callers := groupBy(charges, up)
	for _, caller := range slices.Sorted(maps.Keys(callers)) {
		under := total(callers[caller])
		var others cost
		for name, group := range callers {
			if name != caller {
				others = others.plus(total(group))
			}
		}
		// Had the function itself changed, the others would differ in proportion.
		expected := others.larger() * under.difference() / under.larger()
		if caller != "" && v.shows(under, under.difference()) && v.shows(others, expected) &&
			math.Abs(others.difference()) < math.Abs(expected)/3 {
			for _, c := range callers[caller] {
				c.suspects = c.suspects[:len(c.suspects)-up]
			}
			return true
		}
	}
	return false
}

// groupBy groups charges by the suspect that is up levels above the last, or by "" if there is none.
func groupBy(charges []*charge, up int) map[string][]*charge {
	groups := make(map[string][]*charge)
	for _, c := range charges {
		name := ""
		if i := len(c.suspects) - 1 - up; i >= 0 {
			name = c.suspects[i]
		}
		groups[name] = append(groups[name], c)
	}
	return groups
}

func total(charges []*charge) (sum cost) {
	for _, c := range charges {
		sum = sum.plus(c.cost)
	}
	return sum
}
