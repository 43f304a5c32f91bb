package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// site is a project, a cache and a temporary folder in which faults are tried.
type site struct {
	t                    *testing.T
	project, cache, temp string
	url                  string
}

// eachTrial repeats a fault; TWINLAP_FAULT_TRIALS says how often.
func eachTrial(t *testing.T, try func(s site, rng *rand.Rand)) {
	t.Helper()
	t.Parallel()
	trials, err := strconv.Atoi(cmp.Or(os.Getenv("TWINLAP_FAULT_TRIALS"), "1"))
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	s := site{t: t, project: filepath.Join(t.TempDir(), "my project"), cache: t.TempDir(), temp: t.TempDir(), url: server.URL}
	runTwinlap(t, ".", "new", s.project).wantCode(t, 0)
	commit := exec.Command("sh", "-c", "git init -q && git add . && git commit -qm first")
	commit.Dir, commit.Env = s.project, slices.Concat(os.Environ(), sharedEnv)
	runCommand(t, commit).wantCode(t, 0)

	for trial := range trials {
		try(s, rand.New(rand.NewPCG(uint64(trial), uint64(len(t.Name())))))
		s.checkClean()
	}
}

func (s site) command(args ...string) *exec.Cmd {
	cmd := twinlapCommand(s.t, args...)
	cmd.Dir, cmd.Env = s.project, slices.Concat(cmd.Env, cacheEnv(s.cache), []string{"TMPDIR=" + s.temp, "FAULT_SITE=" + s.temp})
	return cmd
}

// processes lists those that were started from this site, frozen ones included.
func (s site) processes() (found []string) {
	environs, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environs {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte("FAULT_SITE="+s.temp+"\x00")) {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func (s site) glob(elem ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(elem...))
	return paths
}

// checkClean wants no process and no scratch file left, and every saved run readable.
func (s site) checkClean() {
	s.t.Helper()
	eventually(s.t, "every process has ended", func() bool { return len(s.processes()) == 0 })
	work := filepath.Join(s.cache, "twinlap", "work")
	if left := slices.Concat(s.glob(s.temp, "*"), s.glob(work, "*", "*")); len(left) > 0 {
		s.t.Fatalf("left behind: %q", left)
	}
	for _, saved := range s.glob(s.cache, "twinlap", "runs", "*", "run.json") {
		runCommand(s.t, s.command("report", saved)).wantCode(s.t, 0)
		_ = os.RemoveAll(filepath.Dir(saved))
	}
	status := exec.Command("git", "status", "--porcelain", "--ignored")
	status.Dir = s.project
	if o := runCommand(s.t, status).wantCode(s.t, 0); o.stdout != "" {
		s.t.Fatalf("the project changed:\n%s", o.stdout)
	}
}

func TestFaultSignals(t *testing.T) {
	t.Parallel()
	// No margin this narrow is ever met, so each command is still at work.
	commands := map[string]string{
		"bench": "bench --base HEAD --measure-all --margin 0.0001% --json",
		"http":  "http --server . --base HEAD /plus -c 4 --margin 0.0001% --json",
		"study": "study . --margin 0.0001% --json",
		"load":  "load URL -r 500 -d 5m --json",
		"serve": "serve . --port 0",
	}
	for name, line := range commands {
		t.Run(name, func(t *testing.T) {
			eachTrial(t, func(s site, rng *rand.Rand) {
				for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
					s.interrupt(strings.Fields(strings.ReplaceAll(line, "URL", s.url)), signal, time.Duration(rng.Int64N(int64(2500*time.Millisecond))))
					s.checkClean()
				}
			})
		})
	}
}

func (s site) interrupt(args []string, signal syscall.Signal, after time.Duration) {
	runs := func() int { return len(s.glob(s.cache, "twinlap", "runs", "*")) }
	cmd, before := s.command(args...), runs()
	_, wait := startCommand(s.t, cmd)
	eventually(s.t, "it has begun", func() bool { return runs() > before || len(s.processes()) > 1 })
	time.Sleep(after)
	target := cmd.Process.Pid
	if signal == syscall.SIGINT {
		target = -target // as a terminal sends it
	}
	if err := syscall.Kill(target, signal); err != nil {
		s.t.Fatalf("%v after %v: %v\n%s", signal, after, err, wait().stderr)
	}
	o := wait()
	if signal == syscall.SIGKILL {
		return
	}
	o.wantCode(s.t, 130)
	if slices.Contains(args, "--json") && !decodeJSON[result.Run](s.t, o).Interrupted {
		s.t.Errorf("after %v the result does not say that it was interrupted", signal)
	}
}

// brief are commands that end by themselves after a round or so.
func (s site) brief() [][]string {
	return [][]string{
		{"bench", "--base", "HEAD", "--measure-all", "--bench", "List/lines=1$/plus", "--benchtime", "1ms", "--budget", "1ms"},
		{"load", s.url, "-n", "20", "-c", "2"},
	}
}

func TestFaultClosedOutput(t *testing.T) {
	eachTrial(t, func(s site, _ *rand.Rand) {
		for i, args := range s.brief() {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			_ = r.Close()
			cmd := s.command(args...)
			cmd.Stdout, cmd.Stderr = w, w
			err = cmd.Run()
			_ = w.Close()
			if saved := s.glob(s.cache, "twinlap", "runs", "*", "report.html"); err != nil || len(saved) != i+1 {
				t.Fatalf("%s ended with %v, and saved %q", args[0], err, saved)
			}
		}
	})
}

func TestFaultTwoRunsAtOnce(t *testing.T) {
	eachTrial(t, func(s site, _ *rand.Rand) {
		out := t.TempDir()
		var waits []func() outcome
		for _, args := range slices.Repeat(s.brief(), 2) {
			_, wait := startCommand(t, s.command(append(args, "--out", out)...))
			waits = append(waits, wait)
		}
		for _, wait := range waits {
			wait().wantCode(t, 0)
		}
		saved := s.glob(out, "*.json")
		if len(saved) != len(waits) {
			t.Fatalf("%d runs saved %q", len(waits), saved)
		}
		for _, path := range saved {
			runCommand(t, s.command("report", path)).wantCode(t, 0)
		}
	})
}

func TestFaultFullDisk(t *testing.T) {
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk in a namespace of its own: %v %s", err, out)
	}
	eachTrial(t, func(s site, rng *rand.Rand) {
		for _, args := range s.brief() {
			// The cache is on a disk that no executable and no HTML report fits on.
			// Whatever was saved there is read before the disk goes.
			script := fmt.Sprintf(`mount -t tmpfs -o size=%dk none "$XDG_CACHE_HOME" || exit 99
				"$@"; code=$?
				for run in "$XDG_CACHE_HOME"/twinlap/runs/*/run.json; do
					[ ! -e "$run" ] || "$1" report "$run" >/dev/null || exit 98
				done
				exit $code`, 4*(1+rng.IntN(3)))
			inner := s.command(args...)
			cmd := exec.Command("unshare", append([]string{"-rm", "sh", "-c", script, "sh"}, inner.Args...)...)
			cmd.Dir, cmd.Env = inner.Dir, inner.Env
			o := runCommand(t, cmd)
			if args[0] == "load" && !strings.Contains(o.wantCode(t, 0).stdout, "20") {
				t.Errorf("the result was lost:\n%s", o.stdout)
			}
			if args[0] == "bench" {
				o.wantCode(t, 1)
			}
			if !strings.Contains(strings.ToLower(o.stdout+o.stderr), "no space left") {
				t.Errorf("%s does not name the cause:\n%s", args[0], o.stderr)
			}
		}
	})
}

func TestFaultHang(t *testing.T) {
	project := writeFiles(t, `
-- go.mod --
module hang
-- hang_test.go --
package hang

import (
	"os"
	"testing"
	"time"
)

func BenchmarkHang(b *testing.B) {
	for i := 0; i < b.N; i++ {
		for os.Getenv("HANG") != "" && i > 0 {
			time.Sleep(time.Hour)
		}
	}
}
`)
	eachTrial(t, func(s site, _ *rand.Rand) {
		o := runCommand(t, s.commandIn(project, "bench", "--variant", "a=", "--variant", "b=HANG=1", "--budget", "1s", "--json"))
		if c := decodeJSON[result.Run](t, o.wantCode(t, 1)).Comparisons[0]; c.Verdict != result.Invalid || !strings.Contains(c.Reason, "b: no progress") {
			t.Errorf("%s: %s", c.Verdict, c.Reason)
		}
	})
}

func (s site) commandIn(dir string, args ...string) *exec.Cmd {
	cmd := s.command(args...)
	cmd.Dir = dir
	return cmd
}
