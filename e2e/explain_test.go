package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// plantedRepo has the causes of testdata/explain as uncommitted edits.
func plantedRepo(t *testing.T) string {
	t.Helper()
	archive, err := os.ReadFile("testdata/explain/planted.txt")
	if err != nil {
		t.Fatal(err)
	}
	repo := writeFiles(t, string(archive))
	setUp := proc.Shell("git init && git add . && git commit -m one && cp planted.go.txt work/work.go")
	setUp.Dir, setUp.Env = repo, slices.Concat(os.Environ(), sharedEnv)
	if _, err := proc.Run(t.Context(), setUp); err != nil {
		t.Fatal(err)
	}
	return repo
}

// Allocations are counted, so a busy machine cannot hide the escape. Package
// explain tests the other causes with the real compiler.
func TestExplainNamesAnEscape(t *testing.T) {
	t.Parallel()
	repo, out := plantedRepo(t), t.TempDir()
	before := describeFiles(t, repo)
	o := runTwinlap(t, repo, "bench", "./work", "--bench=Escape", "--base=HEAD", "--metric=allocs/op", "--steady", "--budget=5m", "--explain", "--out", out).wantCode(t, 0)
	if !strings.Contains(o.stdout, "work/work.go:10: p escapes to the heap") {
		t.Errorf("got %s", o.stdout)
	}
	if page, _ := os.ReadFile(filepath.Join(out, "report.html")); !strings.Contains(string(page), "last = &amp;p") {
		t.Error("the page lacks the edited line")
	}
	if describeFiles(t, repo) != before {
		t.Error("the repository has changed")
	}
	// This is what go tool pprof -list needs, now that the checkouts are gone.
	for side, line := range map[string]int64{"HEAD": 7, "working_tree": 8} {
		f := profiledFunction(t, filepath.Join(out, "bench-Escape-"+side+".cpu.pprof"), "shop/work.Escape")
		text, err := os.ReadFile(f.Filename)
		if err != nil || f.StartLine != line || !strings.HasPrefix(strings.Split(string(text), "\n")[line-1], "func Escape(") {
			t.Errorf("%s: %+v, %v", side, f, err)
		}
	}
}

func profiledFunction(t *testing.T, file, name string) *profile.Function {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(p.Function, func(f *profile.Function) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("%s lacks %s", file, name)
	}
	return p.Function[i]
}

func TestExplainNamesNothingInUnchangedCode(t *testing.T) {
	t.Parallel()
	o := runTwinlap(t, plantedRepo(t), "bench", "./work", "--bench=Escape", "--variant=a=", "--variant=b=", "--measure-all",
		"--metric=allocs/op", "--steady", "--budget=5m", "--explain", "--json")
	e := decodeJSON[result.Run](t, o.wantCode(t, 0)).Comparisons[0].Explain
	if e == nil || len(e.Files) != 4 || len(e.CPU)+len(e.Allocs)+len(e.Causes)+len(e.Listings) > 0 {
		t.Errorf("got %s", o.stdout)
	}
}

func TestOneVersionHasHotLinesAndAProfileForPGO(t *testing.T) {
	t.Parallel()
	repo, out := plantedRepo(t), t.TempDir()
	if err := os.RemoveAll(filepath.Join(repo, ".git")); err != nil {
		t.Fatal(err)
	}
	o := runTwinlap(t, repo, "bench", "./work", "--bench=Escape", "--budget=100ms", "--json", "--out", out)
	timing := decodeJSON[result.Run](t, o.wantCode(t, 0)).Timings[0]
	if len(timing.CPULines) == 0 || len(timing.AllocLines) == 0 {
		t.Fatalf("got %s", o.stdout)
	}
	if l := timing.AllocLines[0]; l.File != "work/work.go" || l.Line != 10 || l.Text != "p := point{i, sum}" || l.Cost < 90 || l.Cost > 110 {
		t.Errorf("got %+v", l)
	}
	// The go command hands the file of -pgo to this tool.
	calls, err := proc.Run(t.Context(), goCommand(out, "tool", "preprofile", "-i", timing.Files[0]))
	if err != nil || !strings.Contains(string(calls), "shop/work.Escape") {
		t.Errorf("got %s, %v", calls, err)
	}
}
