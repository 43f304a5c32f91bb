package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// wantFile checks what each side has under a name; "-" stands for nothing.
func (p project) wantFile(sides []*Side, name string, contents ...string) {
	p.Helper()
	var got []string
	for _, s := range sides {
		data, err := os.ReadFile(filepath.Join(s.Dir, name))
		if err != nil {
			data = []byte("-")
		}
		got = append(got, string(data))
	}
	if !slices.Equal(got, contents) {
		p.Errorf("%s: got %q, want %q", name, got, contents)
	}
}

func (p project) link(name, target string) project {
	p.Helper()
	if err := os.Symlink(target, p.in(name).dir); err != nil {
		p.Skip(err)
	}
	return p
}

func TestPathsHaveOneLength(t *testing.T) {
	t.Parallel()
	p := simple(t, "").commit()
	b := p.builder()
	b.checkouts.Store(8)
	sides := must(b.Sides(t.Context(), Selection{Dir: p.dir, Base: "HEAD"}))
	if base, head := sides[0].Dir, sides[1].Dir; base == head || len(base) != len(head) {
		t.Errorf("got %s and %s", base, head)
	}
}

func TestLaterEditsReachOnlyVariants(t *testing.T) {
	t.Parallel()
	p := simple(t, "").write("input", "old", "deleted", "old", ".gitignore", "corpus").commit()
	p.run("git", "rm", "--quiet", "deleted")
	p.write("input", "new", "untracked", "new", "corpus", "new")
	revisions, inPlace := p.sides(againstHead), p.sides(Selection{Variants: variants("a=", "b=GOGC=1")})
	p.write("input", "later", "untracked", "later", "corpus", "later")
	p.wantFile(revisions, "input", "old", "new")
	p.wantFile(revisions, "untracked", "-", "new")
	p.wantFile(revisions, "deleted", "old", "-")
	p.wantFile(revisions, "corpus", "new", "new")
	p.wantFile(inPlace, "input", "later", "later")
}

func TestAnEditWhileCopyingIsAnError(t *testing.T) {
	t.Parallel()
	p := simple(t, "").commit()
	repo := must(p.builder().openRepository(t.Context(), p.dir))
	tree := must(scanWorkingTree(t.Context(), repo, repo.root, nil))
	p.write("v.go", "edited")
	if err := tree.checkUnchanged(); !strings.Contains(fmt.Sprint(err), "v.go changed") {
		t.Errorf("got %v", err)
	}
}

func TestEachSideIsARepository(t *testing.T) {
	t.Parallel()
	p := simple(t, "one").commit()
	p.run("git", "tag", "--annotate", "--message=first", "v1")
	p.write("v.go", library("main", "two")).commit().run("git", "tag", "v2")
	for i, s := range p.sides(Selection{Base: "v1"}) {
		if got := (project{t, s.Dir}).run("git", "describe", "--tags", "--dirty"); got != fmt.Sprint("v", i+1) {
			t.Errorf("%s is at %s", s.Name, got)
		}
	}
}

func TestLinks(t *testing.T) {
	t.Parallel()
	top := newProject(t).write("outside", "shared")
	p := top.in("repo").write("input", "old", ".gitignore", "ignored")
	p.link("out", "../outside").link("absolute", p.in("input").dir).link("former", "../repo/input").commit()
	p.run("git", "rm", "--quiet", "former")
	sides := p.link("ignored", p.in("input").dir).write("input", "new").sides(againstHead)
	p.write("input", "later")
	p.wantFile(sides, "out", "shared", "shared")
	p.wantFile(sides, "absolute", "old", "new")
	p.wantFile(sides, "ignored", "old", "new")
	p.wantFile(sides, "former", "old", "-")
}

func TestFiltersTreatSidesAlike(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("same", "a\n", "changed", "a\n", "hidden", "old").commit()
	p.run("git", "config", "core.autocrlf", "true")
	p.run("git", "update-index", "--assume-unchanged", "hidden")
	sides := p.write("changed", "b\r\n", "hidden", "new").sides(againstHead)
	p.wantFile(sides, "same", "a\n", "a\n")
	p.wantFile(sides, "changed", "a\r\n", "b\r\n")
	p.wantFile(sides, "hidden", "old", "new")
}

func TestSparseCheckoutIsFilledOnBothSides(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("in/file", "in", "out/file", "out").commit()
	p.run("git", "sparse-checkout", "set", "--sparse-index", "in")
	before := p.snapshot()
	p.wantFile(p.sides(againstHead), "out/file", "out", "out")
	if p.snapshot() != before {
		t.Error("the repository has changed")
	}
}

func TestPartialCloneFetchesOnce(t *testing.T) {
	t.Parallel()
	top := newProject(t)
	origin := top.in("origin").write("a", "old a", "b", "old b", "c", "old c").commit().write("a", "a", "b", "b", "c", "c").commit()
	origin.run("git", "config", "uploadpack.allowFilter", "true")
	top.run("git", "clone", "--quiet", "--filter=blob:none", "file://"+filepath.ToSlash(origin.dir), "clone")
	p := top.in("clone")
	packs := func() int { return len(must(filepath.Glob(p.in(".git/objects/pack/*.pack").dir))) }
	before := packs()
	p.wantFile(p.sides(Selection{Base: "HEAD~"}), "c", "old c", "c")
	if fetches := packs() - before; fetches != 1 {
		t.Errorf("got %d fetches", fetches)
	}
}

func TestErrorsNameTheUsersFiles(t *testing.T) {
	t.Parallel()
	p := simple(t, "").commit().write("v.go", "package main")
	head := p.sides(againstHead)[1]
	if got := p.output(head, Target{}); !strings.Contains(got, "main.go:3:21: undefined: V") || strings.Contains(got, head.Dir) {
		t.Errorf("got %s", got)
	}
	_, err := p.write("go.mod", "mudole app").builder().Sides(t.Context(), Selection{Dir: p.dir, Base: "HEAD"})
	if !strings.Contains(fmt.Sprint(err), resolved(p.in("go.mod").dir)+":1") {
		t.Errorf("got %v", err)
	}
}
