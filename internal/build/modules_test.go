package build

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const hasBenchmark = "package main\n\nimport \"testing\"\n\nfunc BenchmarkX(*testing.B) {}\n"

func TestNestedModules(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.in("../outside").write("go.mod", module("outside"), "v.go", library("outside", "out"))
	p.write("lib/go.mod", module("lib"), "lib/v.go", library("lib", "old"),
		"go.work", "go 1.21\nuse ./lib\nuse ./member\n",
		"member/go.mod", module("member"), "member/main.go", program("lib"), "member/x_test.go", hasBenchmark,
		"lone/go.mod", module("lone", "require lib v0.0.0", "require outside v0.0.0",
			fmt.Sprintf("replace lib => %q", filepath.Join(p.dir, "lib")), "replace outside => ../../outside"),
		"lone/cmd/main.go", program("lib", "outside"), "lone/cmd/x_test.go", hasBenchmark,
		"own/go.work", fmt.Sprintf("go 1.21\nuse .\nuse %q\n", filepath.Join(p.dir, "lib")),
		"own/go.mod", module("own"), "own/main.go", program("lib"), "own/x_test.go", hasBenchmark,
		"tools/go.mod", "not a module file", "tools/x_test.go", "package tools\n")
	for _, dir := range []string{"_examples", ".hidden", "testdata", "lib/vendor/x"} {
		p.write(dir+"/go.mod", module("unseen"), dir+"/x_test.go", hasBenchmark)
	}
	p.commit().write("lib/v.go", library("lib", "new"),
		"broken/go.mod", "not a module file", "broken/x_test.go", hasBenchmark)
	before := p.snapshot()
	sides := p.sides(Selection{Base: "HEAD"})

	for pattern, want := range map[string][]string{
		"./...":       {"./broken", "./lone/cmd", "./member", "./own"},
		"./lone/...":  {"./lone/cmd"},
		"./lone/cmd/": {"./lone/cmd"},
		"./_examples": {"./_examples"},
	} {
		var got []string
		for _, pkg := range must(sides[1].Packages(t.Context(), []string{pattern})) {
			got = append(got, pkg.Folder)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
	for i, version := range []string{"old", "new"} {
		for pattern, want := range map[string]string{"./lone/cmd": version + " out", "./member": version, "./own": version} {
			if got := p.outputOf(sides[i], pattern, Target{}); got != want {
				t.Errorf("%s of %s printed %q, want %q", pattern, sides[i].Name, got, want)
			}
		}
	}
	broken := must(sides[1].Packages(t.Context(), []string{"./..."}))[0]
	if _, err := sides[1].Build(t.Context(), Target{Package: broken, Test: true}); !TreeIsBroken(err) || !strings.Contains(err.Error(), "module ./broken") {
		t.Errorf("a module that cannot be listed gave %v", err)
	}
	if _, err := sides[0].Packages(t.Context(), []string{"./lone/absent"}); err == nil {
		t.Error("a folder that no side has was accepted")
	}
	if p.snapshot() != before {
		t.Error("the repository has changed")
	}
}
