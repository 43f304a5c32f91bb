package build

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func pointerTo(data string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(data)), len(data))
}

func (p project) wantRefusal(base, text string) {
	p.Helper()
	if _, err := p.builder().Sides(p.Context(), Selection{Dir: p.dir, Base: base}); !strings.Contains(fmt.Sprint(err), text) {
		p.Errorf("got %v, want %s", err, text)
	}
}

func TestLFS(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip(err)
	}
	p := newProject(t).write("same.bin", "same").commit()
	p.run("git", "lfs", "install", "--local", "--skip-repo")
	p.write(".gitattributes", "*.bin filter=lfs -text", "changed.bin", "old", "gone.bin", "gone").run("git", "add", "--renormalize", ".")
	p.commit().run("git", "rm", "--quiet", "gone.bin")
	p.write("changed.bin", "new").commit()
	previous := Selection{Base: "HEAD~"}

	before := p.write("changed.bin", "odd").snapshot()
	sides := p.sides(previous)
	p.wantFile(sides, "same.bin", "same", "same")
	p.wantFile(sides, "changed.bin", "old", "odd")
	p.wantFile(sides, "gone.bin", "gone", "-")
	if after := p.snapshot(); after != before {
		t.Errorf("files have changed from\n%s\nto\n%s", before, after)
	}

	sides = p.write("same.bin", pointerTo("same"), "changed.bin", pointerTo("new")).sides(previous)
	p.wantFile(sides, "same.bin", pointerTo("same"), pointerTo("same"))
	p.wantFile(sides, "changed.bin", pointerTo("old"), pointerTo("new"))
	p.wantFile(sides, "gone.bin", pointerTo("gone"), "-")
	p.wantRefusal("HEAD~2", "git lfs pull")

	if err := os.RemoveAll(p.in(".git/lfs").dir); err != nil {
		t.Fatal(err)
	}
	p.write("same.bin", "same", "changed.bin", "new").wantRefusal("HEAD~", "changed.bin, gone.bin; run `git lfs fetch")
}
