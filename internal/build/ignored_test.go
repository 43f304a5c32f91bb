package build

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

// wantWarning checks that the only warning holds text, or that there is none for "".
func (p project) wantWarning(sides []*Side, text string) {
	p.Helper()
	all := slices.Concat(sides[0].Warnings, sides[1].Warnings)
	if len(all) != min(len(text), 1) || !strings.Contains(strings.Join(all, ""), text) {
		p.Errorf("got warnings %q, want %q", all, text)
	}
}

func needsUnixShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a Unix shell")
	}
}

func TestIgnoredFilesReachBothSides(t *testing.T) {
	t.Parallel()
	p := simple(t, "").write(".env", "committed", "data", "a file").commit()
	p.run("git", "rm", "--quiet", "--cached", ".env")
	p.run("git", "rm", "--quiet", "data")
	p.write(".gitignore", ".env\ndata/\n*.bin\n").commit()
	p.write(".env", "private", "data/a", "a", "new/testdata/big.bin", "big", "new/untracked", "")
	p.in("nested").write(".gitignore", "corpus").commit().write("corpus", "nested")

	sides := p.sides(Selection{Base: "HEAD~"})
	p.wantFile(sides, "new/testdata/big.bin", "big", "big")
	p.wantFile(sides, "nested/corpus", "nested", "nested")
	p.wantFile(sides, ".env", "committed", "private")
	p.wantFile(sides, "data/a", "-", "a")
	p.wantWarning(sides, "")
	p.wantFile(p.sides(Selection{Base: "HEAD", Head: "HEAD"}), ".env", "private", "private")

	before := p.snapshot()
	project{t, sides[0].Dir}.write("new/testdata/big.bin", "written", "v.go", "written")
	p.wantFile(sides, "new/testdata/big.bin", "written", "big")
	if p.snapshot() != before {
		t.Error("a write has reached the user's files")
	}
}

func TestIgnoredFilesAreNotWrittenThroughLinks(t *testing.T) {
	t.Parallel()
	top := newProject(t).write("outside/own", "")
	p := top.in("repo").write(".gitignore", "*.bin").link("data", "../outside").commit()
	p.run("git", "rm", "--quiet", "data")
	p.wantFile(p.write("data/a.bin", "a").sides(againstHead), "data/a.bin", "-", "a")
}

func TestIgnoredFilesPastTheLimit(t *testing.T) {
	t.Parallel()
	p := simple(t, "").write(".gitignore", "many/\ntestdata/\n*.bin\n").commit()
	p.write("many/a", "", "many/b", "", "many/c", "", "many/d", "", "small.bin", "1", "medium.bin", "12345", "testdata/corpus", "12345678")
	b := p.builder()
	b.ignoredLimit = amount{files: 4, bytes: 10}
	sides := must(b.Sides(t.Context(), Selection{Dir: p.dir, Base: "HEAD"}))
	p.wantFile(sides, "testdata/corpus", "12345678", "12345678")
	p.wantFile(sides, "small.bin", "1", "1")
	p.wantFile(sides, "medium.bin", "-", "-")
	p.wantFile(sides, "many/a", "-", "-")
	p.wantWarning(sides, "without medium.bin, many,")
}

func TestCachesAreNotCopied(t *testing.T) {
	p := simple(t, "").write(".gitignore", ".cache/", "out/tracked", "kept").commit()
	p.write(".cache/twinlap/old", "", ".cache/other", "kept", "mod/module", "", "out/result", "")
	t.Setenv("XDG_CACHE_HOME", p.in(".cache").dir)
	t.Setenv("GOMODCACHE", p.in("mod").dir)
	b := p.builder()
	b.LeaveOut(p.in("out").dir)
	b.LeaveOut(p.dir)
	sides := must(b.Sides(t.Context(), Selection{Dir: p.dir, Base: "HEAD"}))
	p.wantFile(sides, "mod/module", "-", "-")
	p.wantFile(sides, "out/result", "-", "-")
	p.wantFile(sides, "out/tracked", "kept", "kept")
	p.wantFile(sides, ".cache/other", "kept", "kept")
	if runtime.GOOS == "linux" {
		p.wantFile(sides, ".cache/twinlap/old", "-", "-")
	}
}

func TestIgnoredFilesThatAreCompiled(t *testing.T) {
	t.Parallel()
	needsUnixShell(t)
	p := newProject(t).write("go.mod", module("app"), ".gitignore", "v.go\ndist/\nstamp\n", "template", library("main", "old"),
		"main.go", "package main\nimport _ `embed`\n//go:embed dist/page\nvar page string\nfunc main() { print(V, ` `, page) }").commit()
	p.write("template", library("main", "new"), "v.go", library("main", "stale"), "dist/page", "page", "stamp", "")
	p.want(againstHead, "stale page", "stale page")
	p.wantWarning(p.sides(againstHead), "your dist, v.go, which")

	// Neither the user's output nor their stamp may keep a generator from running.
	sel := Selection{Base: "HEAD", Prepare: `test -f v.go || test stamp -nt template || cp template v.go`}
	p.want(sel, "old page", "new page")
	p.wantWarning(p.sides(sel), "your dist, which")
	sel.Prepare += " && echo >dist/other && echo made >dist/page"
	p.wantWarning(p.sides(sel), "")
}

func TestIgnoredVendor(t *testing.T) {
	t.Parallel()
	needsUnixShell(t)
	p := newProject(t).write("go.mod", module("app", "require dep v0.0.0", "replace dep => ./dep"), "main.go", program("dep"),
		"dep/go.mod", module("dep"), "dep/v.go", library("dep", "old"), ".gitignore", "vendor").commit()
	p.write("dep/v.go", library("dep", "vendored")).run("go", "mod", "vendor")
	p.write("dep/v.go", library("dep", "new")).want(againstHead, "vendored", "vendored")
	p.wantWarning(p.sides(againstHead), "your vendor, which")
	sel := Selection{Base: "HEAD", Prepare: "go mod vendor"}
	p.want(sel, "old", "new")
	p.wantWarning(p.sides(sel), "")

	p.write("go.mod", module("app", "require dep v0.1.0", "replace dep => ./dep")).run("go", "mod", "vendor")
	p.want(againstHead, "old", "new")
	p.wantWarning(p.sides(againstHead), "without vendor")
}
