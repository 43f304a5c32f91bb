package gobench

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func items(names string) []item {
	var all []item
	for name := range strings.FieldsSeq(names) {
		all = append(all, item{name, entry{found: found{name: "Benchmark" + name}}})
	}
	return all
}

// outline writes each case as "name: label=benchmark ...", then each stray that has a reason.
func outline(groups []*group, strays []stray) []string {
	var lines []string
	for _, g := range groups {
		line := g.name + ":"
		for _, e := range g.entries {
			line += " " + e.label + "=" + caseName(e.name)
		}
		lines = append(lines, line)
	}
	for _, s := range strays {
		if s.reason != "" {
			lines = append(lines, s.key+" ("+s.reason+")")
		}
	}
	return lines
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestBySide(t *testing.T) {
	expect(t, outline(bySide([]string{"old", "new", "next"}, [][]item{items("A Gone"), items("New A"), items("New")})),
		"A: old=A new=A", "Gone (only in old)", "New (only in new)", "New (only in next)", "A (not in next)")
}

func TestOnlyWhatTheBaselineRunsIsMissing(t *testing.T) {
	_, strays := bySide([]string{"old", "new", "next"}, [][]item{items("A Gone"), items("New A"), nil})
	expect(t, outline(nil, slices.DeleteFunc(strays, func(s stray) bool { return !s.missing })), "Gone (only in old)", "A (not in next)")
}

func TestByKey(t *testing.T) {
	all := items("Sum/impl=loop/n=1 Sum/impl=fast/n=1 Sum/impl=loop/n=2 Other Sum/simpl=x")
	expect(t, outline(byKey(all, "impl", "")),
		"Sum/n=1: loop=Sum/impl=loop/n=1 fast=Sum/impl=fast/n=1", "Sum/n=2 (impl=loop has nothing to be compared with)")
	expect(t, outline(byKey(all[:2], "impl", "fast")), "Sum/n=1: fast=Sum/impl=fast/n=1 loop=Sum/impl=loop/n=1")
}

func TestByPattern(t *testing.T) {
	for _, tt := range []struct {
		names, patterns string
		want            []string
	}{
		{"Pointer10 Value10 Value20 Pointer20 Value50 Other", "Value Pointer", []string{
			"10: Value=Value10 Pointer=Pointer10", "20: Value=Value20 Pointer=Pointer20", "50 (only Value has it)"}},
		{"Sum SumFast", "Sum SumFast", []string{"Sum: Sum=Sum SumFast=SumFast"}},
		{"Old/n=1 New/n=1", "^BenchmarkOld ^New", []string{"n=1: Old=Old/n=1 New=New/n=1"}},
		{"Serial Pool2 Pool4 Other", "Serial Pool", []string{"Serial: Serial=Serial Pool2=Pool2 Pool4=Pool4"}},
		{"Serial Pool2 Pool4", `Serial Pool\d`, []string{"Serial: Serial=Serial Pool2=Pool2 Pool4=Pool4"}},
		{"A Serial B", "Serial", []string{"Serial: Serial=Serial A=A B=B"}},
		{"A", "A B", []string{"A (only A has it)"}},
	} {
		var patterns []*regexp.Regexp
		for text := range strings.FieldsSeq(tt.patterns) {
			patterns = append(patterns, regexp.MustCompile(text))
		}
		expect(t, outline(byPattern(items(tt.names), patterns)), tt.want...)
	}
}
