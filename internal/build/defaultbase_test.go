package build

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDefaultBase(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("a", "1")
	b := p.builder()
	b.LeaveOut(filepath.Join(p.dir, "out"))
	want := func(base, words string) {
		t.Helper()
		got, about, err := b.DefaultBase(t.Context(), Selection{Dir: p.dir})
		if got != base || !strings.Contains(about, words) || err != nil {
			t.Errorf("got %q, %q, %v; want %q, %q", got, about, err, base, words)
		}
	}
	want("", "no repository")
	p.run("git", "init", "--quiet", "--initial-branch=master")
	want("", "no commit")
	fork := p.commit().run("git", "rev-parse", "HEAD")
	want("", "not ahead of master")

	p.run("git", "switch", "--quiet", "--create", "topic")
	p.write("b", "1")
	want("HEAD", "edits (b)")
	p.commit()
	want("master", "merge base")

	p.run("git", "switch", "--quiet", "--detach", "master")
	p.write("c", "1").commit().run("git", "update-ref", "refs/remotes/origin/stable", "HEAD")
	p.run("git", "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
	p.run("git", "switch", "--quiet", "topic")
	p.write("out/report.html", "", "earlier/report.html", "", "earlier/run.json", `{"format": 1, "method": {"version": "v1"}}`)
	want(fork[:12], "merge base with origin/stable")
}
