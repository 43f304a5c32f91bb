package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLastIsTheTreeOfThePreviousRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.in("../sub").write("edited", "committed", "kept", "committed").commit()
	p.write("edited", "committed", "staged", "committed", "deleted", "committed", "folder/file", "committed").commit()
	p.run("git", "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "../sub", "sub")
	p.commit().run("git", "rm", "--quiet", "-r", "deleted", "folder")
	p.write("edited", "seen", "staged", "seen", "untracked", "seen", "folder", "seen", "sub/edited", "seen").run("git", "add", "staged")

	before, first := p.snapshot(), p.builder()
	must(first.Sides(t.Context(), Selection{Dir: p.dir, Remember: true}))
	if p.snapshot() != before {
		t.Error("the repository has changed")
	}
	p.write("edited", "later", "staged", "later", "untracked", "later", "deleted", "later", "added", "later", "sub/edited", "later", "sub/kept", "later").commit()
	if err := first.SaveLast(); err != nil {
		t.Fatal(err)
	}

	last := p.sides(Selection{Base: Last, Remember: true})[0]
	for name, want := range map[string]string{
		"edited": "seen", "staged": "seen", "untracked": "seen", "folder": "seen", "sub/edited": "seen", "sub/kept": "committed", "deleted": "", "added": "",
	} {
		if got, _ := os.ReadFile(filepath.Join(last.Dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if r := last.Record; r.Variant != Last || !r.Dirty || r.Subject != "change" {
		t.Errorf("got %+v", r)
	}

	p.run("git", "tag", Last)
	if r := p.sides(Selection{Base: Last})[0].Record; r.Dirty || r.Revision != p.run("git", "rev-parse", "HEAD") {
		t.Errorf("a tag of that name gave %+v", r)
	}
}

func TestASnapshotBorrowsWhatDoesNotFit(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("small", "1", "large", "12345")
	root := resolved(p.dir)
	snap := must(must(scanWorkingTree(t.Context(), nil, root, nil)).snapshot(t.Context(), "", 4))
	p.write("small", "2")
	copied := &source{originRoot: root, root: t.TempDir()}
	if err := snap.apply(copied); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"small": "1", "large": "12345"} {
		if got, _ := os.ReadFile(filepath.Join(copied.root, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	p.write("large", "123456")
	if err := snap.apply(copied); !strings.Contains(fmt.Sprint(err), "large has changed") {
		t.Errorf("got %v", err)
	}
}
