package explain

import (
	"maps"
	"slices"
	"strings"
)

// leastCounterpart is the share of its side's total that a function needs before
// its absence from the other side's samples is taken to be no accident.
const leastCounterpart = 0.05

// pairCounterparts gives one name to functions that stand in each other's
// place, such as BenchmarkValues and BenchmarkPointers. Apart, each would show
// its whole cost as a difference, and so would all that they call.
func pairCounterparts(stacks []stack) {
	for {
		pair, found := nextCounterparts(stacks)
		if !found {
			return
		}
		both := pair[0] + " vs " + pair[1]
		if pkg := packageOf(pair[0]); pkg == packageOf(pair[1]) {
			both = pair[0] + " vs " + strings.TrimPrefix(pair[1], pkg+".")
		}
		for _, s := range stacks {
			for i, f := range s.frames {
				if f.name == pair[0] || f.name == pair[1] {
					s.frames[i].name, s.frames[i].paired = both, true
				}
			}
		}
	}
}

// nextCounterparts finds a caller with a callee that only the baseline has and
// one that only the variant has, and returns the dearest of each.
func nextCounterparts(stacks []stack) (pair [2]string, found bool) {
	type call struct {
		caller string
		layer  layer
	}
	functions := make(map[string]cost)
	callees := make(map[call]map[string]cost)
	for _, s := range stacks {
		caller := ""
		for _, f := range s.frames {
			functions[f.name] = functions[f.name].plus(s.cost)
			if key := (call{caller, f.layer}); f.layer != runtimeLayer {
				if callees[key] == nil {
					callees[key] = make(map[string]cost)
				}
				callees[key][f.name] = callees[key][f.name].plus(s.cost)
			}
			caller = f.name
		}
	}
	total, dearest := sum(stacks), 0.0
	for _, costs := range callees {
		var names [2]string
		var amounts [2]float64
		for _, name := range slices.Sorted(maps.Keys(costs)) {
			for s, amount := range costs[name].of {
				if functions[name].of[1-s] == 0 && amount > max(amounts[s], leastCounterpart*total.of[s]) {
					names[s], amounts[s] = name, amount
				}
			}
		}
		if both := amounts[0] + amounts[1]; amounts[0] > 0 && amounts[1] > 0 &&
			(both > dearest || both == dearest && slices.Compare(names[:], pair[:]) < 0) {
			pair, dearest = names, both
		}
	}
	return pair, dearest > 0
}

// counterpartSpans gives the lines of each pair in the user's files, as far as they have samples.
func counterpartSpans(stacks []stack) (pairs [][2]span) {
	byName := make(map[string][2]span)
	for _, s := range stacks {
		for _, f := range s.frames {
			if spans := byName[f.name]; f.paired && f.file != "" && f.start > 0 {
				spans[s.side] = span{f.file, f.start - 1, max(f.line, spans[s.side].end)}
				byName[f.name] = spans
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if spans := byName[name]; spans[0].file != "" && spans[1].file != "" {
			pairs = append(pairs, spans)
		}
	}
	return pairs
}
