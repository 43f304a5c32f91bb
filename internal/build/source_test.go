package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/usage"
)

var againstHead = Selection{Base: "HEAD"}

func simple(t *testing.T, value string) project {
	return newProject(t).write("go.mod", module("app"), "main.go", printsV, "v.go", library("main", value))
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	p := simple(t, "one").commit().write("v.go", library("main", "two")).commit()
	p.write("v.go", library("main", "stashed")).run("git", "stash")
	p.write("v.go", library("main", "staged")).run("git", "add", ".")
	p.write("v.go", library("main", "edited"))
	p.run("git", "config", "core.splitIndex", "true")
	p.want(againstHead, "two", "edited")
	p.want(Selection{Base: "HEAD~", Head: "stash@{0}"}, "one", "stashed")

	sides, commit := p.sides(againstHead), p.run("git", "rev-parse", "HEAD")
	base, head := sides[0].Record, sides[1].Record
	if base.Variant != "HEAD" || base.Revision != commit || base.Dirty || head.Variant != WorkingTree || head.Revision != commit || !head.Dirty {
		t.Errorf("got %+v and %+v", base, head)
	}
}

func TestSparseShallowAndLinkedCheckouts(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	origin := p.in("origin").write("go.mod", module("app"), "main.go", program("app/old"), "old/v.go", library("old", "old")).commit()
	origin.write("main.go", program("app/new"), "new/v.go", library("new", "new")).commit()
	p.run("git", "clone", "--quiet", "--depth=2", "file://"+filepath.ToSlash(origin.dir), "clone")
	p.in("clone").run("git", "worktree", "add", "--quiet", "../linked")
	linked := p.in("linked")
	linked.run("git", "sparse-checkout", "set", "new")
	before := p.snapshot()
	linked.want(Selection{Base: "HEAD~", Prepare: "git log"}, "old", "new")
	if p.snapshot() != before {
		t.Error("the main worktree has changed")
	}
}

func TestReplace(t *testing.T) {
	t.Parallel()
	top := newProject(t).write("outside/go.mod", module("outside"), "outside/v.go", library("outside", "shared"))
	p := top.in("repo").write(
		"app/go.mod", module("app", "require (\ninside v0.0.0\noutside v0.0.0\nabsolute v0.0.0\n)",
			"replace inside => ../inside", "replace (\noutside => ../../outside\n)",
			fmt.Sprintf("replace absolute => %q", top.in("repo/absolute").dir)),
		"app/main.go", program("inside", "outside", "absolute"),
		"inside/go.mod", module("inside"), "inside/v.go", library("inside", "old"),
		"absolute/go.mod", module("absolute"), "absolute/v.go", library("absolute", "old"),
	).commit().write("inside/v.go", library("inside", "new"), "absolute/v.go", library("absolute", "new"))
	p.in("app").want(againstHead, "old shared old", "new shared new")
}

func TestVendor(t *testing.T) {
	t.Parallel()
	top := newProject(t).write("dep/go.mod", module("dep"), "dep/v.go", library("dep", "old"))
	p := top.in("repo").write("go.mod", module("app", "require dep v0.0.0", "replace dep => ../dep"), "main.go", program("dep"))
	p.run("go", "mod", "vendor")
	p.commit().write("vendor/dep/v.go", library("dep", "new")).want(againstHead, "old", "new")
}

func workspace(t *testing.T) (top, repo project) {
	top = newProject(t).write("outside/go.mod", module("outside"), "outside/v.go", library("outside", "shared"))
	return top, top.in("repo").write("app/go.mod", module("app"), "app/main.go", program("lib", "outside"),
		"lib/go.mod", module("lib"), "lib/v.go", library("lib", "old"))
}

func TestWorkspaces(t *testing.T) {
	t.Parallel()
	const inside = "go 1.21\nuse (\n./app\n./lib\n../outside\n)\n"
	const outside = "go 1.21\nuse (\n./repo/app\n./repo/lib\n./repo/newer\n./outside\n)\n"
	for name, arrange := range map[string]func(top, repo project) Selection{
		"committed": func(_, repo project) Selection { repo.write("go.work", inside).commit(); return againstHead },
		"private":   func(_, repo project) Selection { repo.commit().write("go.work", inside); return againstHead },
		"above": func(top, repo project) Selection {
			repo.commit().write("newer/go.mod", module("newer"))
			top.write("go.work", outside)
			return againstHead
		},
		"named by GOWORK": func(_, repo project) Selection {
			repo.write("my.work", inside).commit()
			return Selection{Base: "HEAD", Variants: []Variant{{Name: "w", Env: []string{"GOWORK=" + repo.in("my.work").dir}}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top, repo := workspace(t)
			sel := arrange(top, repo)
			repo.write("lib/v.go", library("lib", "new")).in("app").want(sel, "old shared", "new shared")
		})
	}
}

func TestBaseNeverBuildsTheWorkingTree(t *testing.T) {
	t.Parallel()
	top, repo := workspace(t)
	top.write("outside/go.mod", module("outside", "require lib v0.0.0", "replace lib => ../repo/lib"))
	repo.commit().write("go.work", "go 1.21\nuse (\n./app\n../outside\n)\n")
	p := repo.in("app")
	if got := p.output(p.sides(againstHead)[0], Target{}); !strings.Contains(got, "package lib would be built from") {
		t.Errorf("got %s", got)
	}
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	top := newProject(t)
	git := func(p project, args ...string) {
		p.run("git", append([]string{"-c", "protocol.file.allow=always"}, args...)...)
	}
	inner := top.in("inner").write("v.go", library("inner", "inner")).commit()
	sub := top.in("sub").write("v.go", library("sub", "old")).commit()
	git(sub, "submodule", "add", inner.dir, "inner")
	sub.commit()
	p := top.in("repo").write("go.mod", module("app"), "main.go", program("app/sub", "app/sub/inner")).commit()
	git(p, "submodule", "add", sub.dir, "sub")
	git(p, "submodule", "update", "--init", "--recursive")
	p.commit().in("sub").write("v.go", library("sub", "new")).commit()
	p.want(Selection{Base: "HEAD", Prepare: "git status"}, "old inner", "new inner")

	git(p, "mv", "sub", "moved")
	p.write("main.go", program("app/moved")).want(againstHead, "old inner", "new")
}

func TestPrepare(t *testing.T) {
	t.Parallel()
	needsUnixShell(t)
	p := newProject(t).write("go.mod", module("app"), "main.go", printsV, "value", "old", "gone", "").commit()
	p.run("git", "tag", "v1")
	p.write("value", "new").run("rm", "gone")
	p.want(Selection{
		Base:    "HEAD",
		Prepare: `echo "package main; const V = \"$(cat value) $(git describe --tags)\"" >v.go && git add . && git commit -m x && git tag v2`,
	}, "old v1", "new v1")

	_, err := p.builder().Sides(t.Context(), Selection{Dir: p.dir, Base: "v1", Prepare: "echo no protoc; false"})
	if text := fmt.Sprint(err); !strings.Contains(text, "failed in v1") || !strings.Contains(text, "no protoc") {
		t.Errorf("got %v", err)
	}
	withoutGit := newProject(t).write("go.mod", module("app"), "main.go", printsV)
	withoutGit.want(Selection{Prepare: "echo 'package main; const V = 7' >v.go"}, "7")
}

func TestTestsFromHead(t *testing.T) {
	t.Parallel()
	const test = `package main
import ("os"; "testing")
func TestMain(*testing.M) { data, _ := os.ReadFile("testdata/input"); print(V, " ", string(data)) }`
	// The module itself lies in a testdata folder, which must not be replaced whole.
	repo := newProject(t)
	p := repo.in("testdata/app").write("go.mod", module("app"), "main.go", printsV, "v.go", library("main", "old"),
		"old_test.go", "does not compile", "testdata/input", "stale")
	repo.commit()
	if err := os.Remove(p.in("old_test.go").dir); err != nil {
		t.Fatal(err)
	}
	p.write("v.go", library("main", "new"), "new_test.go", test, "testdata/input", "fresh",
		"added/a.go", "package added", "added/a_test.go", "package added", "benchmarks/b_test.go", "package benchmarks")
	sel := Selection{Base: "HEAD", TestsFromHead: true}
	p.want(sel, "old fresh", "new fresh")
	if got := importPaths(p, p.sides(sel)[0], "./..."); got != "app app/benchmarks" {
		t.Errorf("the base has %s", got)
	}
}

func importPaths(p project, s *Side, patterns ...string) string {
	packages, err := s.Packages(p.Context(), patterns)
	if err != nil {
		return fmt.Sprintf("%v (usage: %t)", err, usage.Is(err))
	}
	var paths []string
	for _, pkg := range packages {
		paths = append(paths, pkg.ImportPath)
	}
	return strings.Join(paths, " ")
}

func TestPackagesOnOneSide(t *testing.T) {
	t.Parallel()
	p := simple(t, "").write("old/v.go", library("old", "")).commit()
	p.run("git", "rm", "-r", "old")
	p.write("new/v.go", library("new", ""))
	sides := p.sides(againstHead)
	for i, want := range []string{"app/old", "app/new"} {
		if got := importPaths(p, sides[i], "./old", p.in("new").dir); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, typo := range []string{"./typo", "app/typo/..."} {
			if got := importPaths(p, sides[i], typo); !strings.Contains(got, "typo") || !strings.HasSuffix(got, "(usage: true)") {
				t.Errorf("got %s", got)
			}
		}
	}
	if got := importPaths(p, p.in("new").sides(againstHead)[0], "."); got != "" {
		t.Errorf("a folder that is newer than the base has %s", got)
	}
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	p := simple(t, "").commit()
	for want, sel := range map[string]Selection{
		`unknown revision "mian"`:     {Dir: p.dir, Base: "mian"},
		`unknown revision "--all"`:    {Dir: p.dir, Base: "HEAD", Head: "--all"},
		`unknown revision "HEAD:v.go`: {Dir: p.dir, Base: "HEAD:v.go"},
		"needs a git repository":      {Dir: t.TempDir(), Base: "HEAD"},
		"differ in GOWORK":            {Prepare: "true", Variants: variants("a=", "b=GOWORK=off")},
		"--head needs --base":         {Head: "HEAD"},
		"one --variant at most":       {Base: "HEAD", Variants: variants("a=", "b=")},
		`two variants are named "a"`:  {Variants: variants("a=", "a=GOGC=1")},
	} {
		if _, err := p.builder().Sides(t.Context(), sel); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBranchUnderAnotherName(t *testing.T) {
	t.Parallel()
	p := simple(t, "").commit()
	p.run("git", "branch", "-M", "master")
	p.run("git", "update-ref", "refs/remotes/origin/topic", "HEAD")
	p.run("git", "update-ref", "refs/remotes/upstream/main", "HEAD")
	for given, meant := range map[string]string{"topic": "origin/topic", "main": "master", "upstream/master": "upstream/main"} {
		_, err := p.builder().Sides(t.Context(), Selection{Dir: p.dir, Base: given})
		if want := fmt.Sprintf("unknown revision %q; did you mean %q?", given, meant); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMissingTools(t *testing.T) {
	p := simple(t, "").commit()
	t.Setenv("PATH", t.TempDir())
	for base, want := range map[string]string{"": "no Go toolchain", "HEAD": "needs git"} {
		if _, err := p.builder().Sides(t.Context(), Selection{Dir: p.dir, Base: base}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOverlayWithAbsolutePathsReachesCopies(t *testing.T) {
	t.Parallel()
	p := simple(t, "plain").commit()
	overlay := fmt.Sprintf(`{"Replace": {%q: %q}}`, filepath.Join(p.dir, "v.go"), filepath.Join(p.dir, "other.txt"))
	p.write("other.txt", library("main", "overlaid"), "overlay.json", overlay)
	v := Variant{Name: "v", Flags: []string{"-overlay=" + filepath.Join(p.dir, "overlay.json")}}
	p.want(Selection{Base: "HEAD", Variants: []Variant{v}}, "overlaid", "overlaid")
}
