package gobench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// item is a benchmark that can be measured, under the name that cases are made
// from: no "Benchmark" prefix, and "/cpu=N" added for --cpu.
type item struct {
	key string
	entry
}

// group is a case: its entries are the variants, the baseline first.
type group struct {
	name    string
	entries []*entry
}

// stray is a benchmark that has nothing to be compared with.
type stray struct {
	item
	reason string
	// missing is set if the baseline runs it, and another side does not have it.
	missing bool
}

// groups collects entries under their case's name, in the order of first sight.
type groups struct {
	list  []*group
	index map[string]*group
}

func (gs *groups) add(name, label string, e entry) {
	g := gs.index[name]
	if g == nil {
		if gs.index == nil {
			gs.index = map[string]*group{}
		}
		g = &group{name: name}
		gs.list, gs.index[name] = append(gs.list, g), g
	}
	e.label = label
	g.entries = append(g.entries, &e)
}

// sort puts the baseline first in each group, and separates the groups that make a
// comparison from the benchmarks that lack a partner. An empty baseline accepts
// whichever variant came first.
func (gs *groups) sort(baseline string, lonely func(label string) string) (cases []*group, strays []stray) {
	for _, g := range gs.list {
		at := slices.IndexFunc(g.entries, func(e *entry) bool { return baseline == "" || e.label == baseline })
		if at >= 0 && len(g.entries) > 1 {
			first := g.entries[at]
			g.entries = slices.Insert(slices.Delete(g.entries, at, at+1), 0, first)
			cases = append(cases, g)
			continue
		}
		for _, e := range g.entries {
			strays = append(strays, stray{item: item{g.name, *e}, reason: lonely(e.label)})
		}
	}
	return cases, strays
}

// oneCaseEach makes each benchmark a case with one variant.
func oneCaseEach(label string, items []item) []*group {
	var gs groups
	for _, it := range items {
		gs.add(it.key, label, it.entry)
	}
	return gs.list
}

// bySide pairs benchmarks of the same name in different revisions or builds.
func bySide(labels []string, sides [][]item) ([]*group, []stray) {
	var gs groups
	for i, items := range sides {
		for _, it := range items {
			gs.add(it.key, labels[i], it.entry)
		}
	}
	cases, strays := gs.sort(labels[0], func(label string) string { return "only in " + label })
	for i := range strays {
		strays[i].missing = strays[i].label == labels[0]
	}
	for _, g := range cases {
		for _, label := range labels {
			if !slices.ContainsFunc(g.entries, func(e *entry) bool { return e.label == label }) {
				strays = append(strays, stray{item{key: g.name}, "not in " + label, g.entries[0].skipped == ""})
			}
		}
	}
	return cases, strays
}

// byKey pairs sub-benchmarks whose names differ only in "/key=value".
func byKey(items []item, key, baseline string) ([]*group, []stray) {
	var gs groups
	var unrelated []stray
	for _, it := range items {
		elements := strings.Split(it.key, "/")
		at := slices.IndexFunc(elements, func(e string) bool { return strings.HasPrefix(e, key+"=") })
		if at < 0 {
			unrelated = append(unrelated, stray{item: it})
			continue
		}
		value := strings.TrimPrefix(elements[at], key+"=")
		gs.add(strings.Join(slices.Delete(elements, at, at+1), "/"), value, it.entry)
	}
	cases, strays := gs.sort(baseline, func(label string) string {
		return fmt.Sprintf("%s=%s has nothing to be compared with", key, label)
	})
	return cases, append(strays, unrelated...)
}

// byPattern pairs the benchmarks that each pattern matches on the rest of their
// names. A baseline that matches just one is compared with all the others.
func byPattern(items []item, patterns []*regexp.Regexp) ([]*group, []stray) {
	var paired, whole groups
	var baselines []item
	var unrelated []stray
	for _, it := range items {
		at, rest := bestMatch(it.key, patterns)
		switch {
		case at == 0:
			baselines = append(baselines, it)
		case at < 0 && len(patterns) > 1:
			unrelated = append(unrelated, stray{item: it})
			continue
		}
		if at >= 0 {
			paired.add(rest, patternLabel(patterns[at]), it.entry)
		}
		// Benchmarks are compared at one GOMAXPROCS, however they are paired.
		name, procs := splitProcs(it)
		whole.add(procs, name, it.entry)
	}

	names := map[string]bool{}
	for _, it := range baselines {
		name, _ := splitProcs(it)
		names[name] = true
	}
	lonely := func(label string) string { return "only " + label + " has it" }
	cases, strays := paired.sort(patternLabel(patterns[0]), lonely)
	if len(names) == 1 && (len(strays) > 0 || slices.ContainsFunc(cases, (*group).ambiguous)) {
		baseline, _ := splitProcs(baselines[0])
		for _, g := range whole.list {
			g.name = baseline + g.name
		}
		cases, strays = whole.sort(baseline, lonely)
	}
	for _, g := range cases {
		if g.name == "" || g.name[0] == '/' {
			g.name = caseName(g.entries[0].name) + g.name
		}
		if g.ambiguous() {
			for _, e := range g.entries {
				e.label = caseName(e.name)
			}
		}
	}
	return cases, append(strays, unrelated...)
}

// ambiguous reports whether two variants have the same label.
func (g *group) ambiguous() bool {
	labels := map[string]bool{}
	for _, e := range g.entries {
		labels[e.label] = true
	}
	return len(labels) < len(g.entries)
}

// splitProcs splits an item's key into the benchmark's name and "/cpu=N", if any.
func splitProcs(it item) (name, procs string) {
	name = caseName(it.name)
	return name, strings.TrimPrefix(it.key, name)
}

// bestMatch finds the pattern that matches most of the name, so that "Sum" and
// "SumFast" can be told apart, and returns what is left of the name. A pattern
// may be written for the name with its "Benchmark" prefix or without.
func bestMatch(key string, patterns []*regexp.Regexp) (index int, rest string) {
	index = -1
	for i, pattern := range patterns {
		name := key
		at := pattern.FindStringIndex(name)
		if at == nil {
			name = "Benchmark" + key
			at = pattern.FindStringIndex(name)
		}
		if at == nil {
			continue
		}
		left := name[:at[0]] + name[at[1]:]
		if name != key {
			left = strings.TrimPrefix(left, "Benchmark")
		}
		if index < 0 || len(left) < len(rest) {
			index, rest = i, left
		}
	}
	return index, strings.Trim(strings.ReplaceAll(rest, "//", "/"), "/_")
}

// patternLabel is the pattern without the anchors and prefix that help it match.
func patternLabel(pattern *regexp.Regexp) string {
	return caseName(strings.Trim(pattern.String(), "^$/"))
}
