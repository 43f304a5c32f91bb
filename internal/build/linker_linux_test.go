package build

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const placedFunctions = 400

// placed is a program that prints where its functions are, with some code before them.
func placed(before string) string {
	var funcs, names strings.Builder
	for i := range placedFunctions {
		fmt.Fprintf(&funcs, "func f%d() { %s }\n", i, strings.Repeat("println(1); ", 1+i%9))
		fmt.Fprintf(&names, "f%d, ", i)
	}
	return fmt.Sprintf("package main\nimport `unsafe`\n%s\n%s\n"+
		"func main() { for _, f := range []func(){%s} { println(**(**uintptr)(unsafe.Pointer(&f))) } }", before, &funcs, &names)
}

func addresses(t *testing.T, bin *Binary, layout int) (all []uint64) {
	for field := range strings.FieldsSeq(string(must(exec.Command(must(bin.Link(t.Context(), layout))).CombinedOutput()))) {
		all = append(all, must(strconv.ParseUint(field, 10, 64)))
	}
	if len(all) != placedFunctions {
		t.Fatalf("got %d addresses", len(all))
	}
	return all
}

// shareAlike is the share of the functions that have the same offset in a period.
func shareAlike(a, b []uint64, period uint64) float64 {
	alike := 0.0
	for i := range a {
		if a[i]%period == b[i]%period {
			alike++
		}
	}
	return alike / float64(len(a))
}

func TestAnEditLeavesOtherFunctionsInPlace(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("app"), "main.go", placed("")).commit()
	p.write("main.go", placed("func init() { if len(make(chan int)) > 0 { "+strings.Repeat("println(2); ", 75)+"} }"))
	sides := p.sides(againstHead)
	base, head := p.binary(sides[0]), p.binary(sides[1])
	for layout := range 3 {
		a, b := addresses(t, base, layout), addresses(t, head, layout)
		if line, page := shareAlike(a, b, 64), shareAlike(a, b, 4096); line < 1 || page < 0.8 {
			t.Errorf("layout %d: %.2f keep their place in a line, and %.2f in a page; %q", layout, line, page, sides[0].Warnings)
		}
		// An alignment that every layout shared would count as part of the change.
		// Each even layout and the next have none in common.
		next := addresses(t, head, layout+1)
		mostInLine := []float64{0, 0.6}[layout%2]
		if line, page := shareAlike(b, next, 64), shareAlike(b, next, 4096); line > mostInLine || page > 0.05 {
			t.Errorf("layout %d: in the next, %.2f have the same place in a line, and %.2f in a page", layout, line, page)
		}
	}
}

func TestLinkerIgnoresSettingsForTheProgram(t *testing.T) {
	t.Parallel()
	for _, s := range simple(t, "").sides(Selection{Variants: variants("a=GOOS=plan9 GOARCH=386 GOFLAGS=-modfile=other.mod", "b=")}) {
		if out, err := exec.Command(s.linker, "-V").CombinedOutput(); err != nil {
			t.Errorf("%s: %s, %v; %q", s.Name, out, err, s.Warnings)
		}
	}
}

func TestOneToolchainWithoutLinkerSource(t *testing.T) {
	t.Parallel()
	p := simple(t, "")
	root, bare := p.run("go", "env", "GOROOT"), t.TempDir()
	for _, name := range []string{"bin", "pkg", "go.env", "VERSION"} {
		if err := os.Symlink(filepath.Join(root, name), filepath.Join(bare, name)); err != nil {
			t.Fatal(err)
		}
	}
	sides := p.sides(Selection{Variants: []Variant{{Name: "whole"}, {Name: "bare", Env: []string{"GOROOT=" + bare}}}})
	if sides[0].linker != "" || sides[1].linker != "" || !strings.Contains(fmt.Sprint(sides[1].Warnings), "data.go") {
		t.Errorf("got linkers %q and %q, and warnings %q", sides[0].linker, sides[1].linker, sides[1].Warnings)
	}
}
