package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// In these scripts a benchmark allocates as often as its source says, so that
// allocs/op shows exactly which files each side was built from.
func TestRevisions(t *testing.T) {
	t.Parallel()
	runScripts(t, "revisions")
}

func TestDownloadedToolchain(t *testing.T) {
	t.Parallel()
	const release = "go1.27.3"
	download := exec.Command("go", "version")
	download.Env = append(os.Environ(), "GOTOOLCHAIN="+release)
	_, err := proc.Run(t.Context(), download)
	skipWithout(t, err)

	// No module is needed for a package of the standard library. It compiles twice as fast unoptimised.
	o := runTwinlap(t, t.TempDir(), "bench", "unicode/utf16", "--bench=^BenchmarkDecodeRune$", "--metric=allocs/op", "--budget=5m", "--steady", "--json",
		"--variant=installed=", "--variant=next='-gcflags=all=-N -l -dwarf=false' GOTOOLCHAIN="+release)
	run := decodeJSON[result.Run](t, o.wantCode(t, 0))
	if builds := run.Method.Builds; len(builds) != 2 || builds[1].Go != release || run.Comparisons[0].Verdict != result.Same || len(run.Warnings) > 0 {
		t.Errorf("got %s", o.stdout)
	}
}

const endlessBenchmark = `
-- go.mod --
module endless
go 1.21
-- endless_test.go --
package endless

import (
	"os"
	"strconv"
	"testing"
)

func BenchmarkSpin(b *testing.B) {
	os.WriteFile(os.Getenv("STARTED")+"/"+strconv.Itoa(os.Getpid()), nil, 0o600)
	os.MkdirTemp("", "litter")
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		strconv.Itoa(i)
	}
}
`

func TestAnInterruptLeavesNoTrace(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("looks for processes in /proc")
	}
	repo := writeFiles(t, endlessBenchmark)
	setUp := proc.Shell("git init && git add . && git commit -m one && echo >>go.mod && git stash && echo >>go.mod && git add . && touch untracked")
	setUp.Dir, setUp.Env = repo, slices.Concat(os.Environ(), sharedEnv)
	if _, err := proc.Run(t.Context(), setUp); err != nil {
		t.Fatal(err)
	}
	before := describeFiles(t, repo)

	for _, c := range []struct {
		signal  syscall.Signal
		prepare string
		// processes is how many must have started; eight take it past the pilot.
		processes, code int
	}{
		{syscall.SIGINT, "", 8, 130},
		{syscall.SIGKILL, "", 8, -1},
		{syscall.SIGTERM, "sleep 600 & touch $STARTED/$!; wait", 1, 130},
	} {
		started, temp, cache := t.TempDir(), t.TempDir(), t.TempDir()
		cmd := twinlapCommand(t, "bench", "--base=HEAD", "--measure-all", "--margin=0.0001%", "--budget=10m", "--prepare="+c.prepare)
		cmd.Dir, cmd.Env = repo, slices.Concat(cmd.Env, cacheEnv(cache), []string{"STARTED=" + started, "TMPDIR=" + temp})
		_, wait := startCommand(t, cmd)
		matches := func(pattern ...string) []string {
			names, _ := filepath.Glob(filepath.Join(pattern...))
			return names
		}
		eventually(t, "it is under way", func() bool { return len(matches(started, "*")) >= c.processes })
		if err := cmd.Process.Signal(c.signal); err != nil {
			t.Fatal(err)
		}
		wait().wantCode(t, c.code)

		eventually(t, fmt.Sprintf("nothing is left after %v", c.signal), func() bool {
			alive := slices.ContainsFunc(matches(started, "*"), func(name string) bool {
				_, err := os.Readlink(filepath.Join("/proc", filepath.Base(name), "exe"))
				return err == nil
			})
			return !alive && len(matches(temp, "*"))+len(matches(cache, "twinlap", "work", "[0-9]")) == 0
		})
		if after := describeFiles(t, repo); after != before {
			t.Errorf("after %v the repository has changed from\n%s\nto\n%s", c.signal, before, after)
		}
	}
}

// describeFiles lists every file under dir, those of git included.
func describeFiles(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, path, info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}
