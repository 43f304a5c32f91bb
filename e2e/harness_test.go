// Package e2e tests the twinlap binary as its users run it.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"github.com/twinlap/twinlap/internal/proc"
)

// patience bounds any one wait. It is far more than any takes, so that a busy
// machine fails no test.
const patience = 5 * time.Minute

// leastParallel is how many tests run at once on a machine with fewer cores, since
// most of them mostly wait. A test that depends on how fast code runs does not call
// t.Parallel, and so has ended before these begin.
const leastParallel = 6

var (
	// twinlapPath is the binary under test.
	twinlapPath string
	// sharedEnv keeps runs out of the user's own cache and configuration, but
	// lets them use Go's build and module caches.
	sharedEnv []string
)

func TestMain(m *testing.M) {
	defer proc.Shutdown()
	if err := setUp(); err != nil {
		panic(err)
	}
	m.Run()
}

func setUp() error {
	// This is only the default: the command line is parsed later.
	if err := flag.Set("test.parallel", strconv.Itoa(max(leastParallel, runtime.GOMAXPROCS(0)))); err != nil {
		return err
	}
	dir, _, err := proc.TempDir("", "twinlap-e2e-")
	if err != nil {
		return err
	}
	twinlapPath = filepath.Join(dir, "twinlap")
	if runtime.GOOS == "windows" {
		twinlapPath += ".exe"
	}
	ctx := context.Background()
	if _, err := proc.Run(ctx, exec.Command("go", "build", "-o", twinlapPath, "..")); err != nil {
		return err
	}
	out, err := proc.Run(ctx, exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOSUMDB", "GOENV", "GOTOOLCHAIN"))
	if err != nil {
		return err
	}
	var settings map[string]string
	if err := json.Unmarshal(out, &settings); err != nil {
		return err
	}
	for key, value := range settings {
		sharedEnv = append(sharedEnv, key+"="+value)
	}
	sharedEnv = append(sharedEnv,
		"PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return nil
}

// watchSources lists the program's files. `go test` notes what a running test
// opens, and would otherwise answer from its cache after they have changed.
var watchSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir("..", func(_ string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
})

// cacheEnv makes dir the place of os.UserCacheDir, on any system.
func cacheEnv(dir string) []string {
	env := []string{"XDG_CACHE_HOME=" + dir, "LocalAppData=" + dir}
	if runtime.GOOS == "darwin" {
		env = append(env, "HOME="+dir)
	}
	return env
}

// twinlapCommand returns the binary's command, with a cache folder of its own.
// Set its Dir, or append to its Env, and pass it to runCommand or proc.Start.
func twinlapCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	watchSources()
	cmd := exec.Command(twinlapPath, args...)
	cmd.Env = slices.Concat(os.Environ(), sharedEnv, cacheEnv(t.TempDir()))
	return cmd
}

// goCommand returns the go command for a module other than twinlap's.
func goCommand(dir string, args ...string) *exec.Cmd {
	watchSources()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	return cmd
}

// outcome is how a run of the binary ended.
type outcome struct {
	code           int
	stdout, stderr string
}

// runTwinlap runs the binary in dir to its end.
func runTwinlap(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	cmd := twinlapCommand(t, args...)
	cmd.Dir = dir
	return runCommand(t, cmd)
}

func runCommand(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	_, wait := startCommand(t, cmd)
	return wait()
}

// startCommand starts cmd, which is killed when the test ends. Signals can be
// sent to cmd.Process.
func startCommand(t *testing.T, cmd *exec.Cmd) (p *proc.Process, wait func() outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p, err := proc.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p, func() outcome {
		t.Helper()
		select {
		case <-p.Done():
		case <-time.After(patience):
			p.Kill()
			t.Fatalf("%v did not end\n%s%s", cmd.Args, &stdout, &stderr)
		}
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

// wantCode ends the test unless the exit code is one of those given.
func (o outcome) wantCode(t *testing.T, codes ...int) outcome {
	t.Helper()
	if !slices.Contains(codes, o.code) {
		t.Fatalf("exit code %d, want %v\nstdout:\n%s\nstderr:\n%s", o.code, codes, o.stdout, o.stderr)
	}
	return o
}

// decodeJSON reads a run's standard output, as a result.Run for instance.
func decodeJSON[T any](t *testing.T, o outcome) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &value); err != nil {
		t.Fatalf("%v\nstdout:\n%s\nstderr:\n%s", err, o.stdout, o.stderr)
	}
	return value
}

// writeFiles unpacks a txtar archive into a new folder.
func writeFiles(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// skipWithout skips a test whose tool could not be found or started, except
// where every tool is meant to be installed.
func skipWithout(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("TWINLAP_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
}

// runScripts runs the testscript files in testdata/AREA, in parallel, with env
// added to their environment. Beside testscript's own commands they have:
//
//	exits CODE[,CODE...] PROGRAM ARG...    run it and check its exit code
//	[!] json FILE PATH OP VALUE            check a field; FILE may be stdout
//
// A PATH is like comparisons.0.metrics.sec/op.baseline, or in quotes
// 'comparisons.#' for a length. OP is ==, ~ (a regular expression), < or >. A
// missing field fails the check, and a null one reads as null.
func runScripts(t *testing.T, area string, env ...string) {
	t.Helper()
	watchSources()
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join("testdata", area),
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "json": scriptJSON},
		Setup: func(e *testscript.Env) error {
			// The go command may need the machine's proxy and certificate settings.
			inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
				key, _, _ := strings.Cut(pair, "=")
				return e.Getenv(key) != ""
			})
			e.Vars = slices.Concat(inherited, e.Vars, sharedEnv, cacheEnv(filepath.Join(e.WorkDir, ".cache")), env)
			return nil
		},
	})
}

func scriptExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE[,CODE...] PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if !slices.Contains(strings.Split(args[0], ","), strconv.Itoa(code)) {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 4 {
		ts.Fatalf("usage: json FILE PATH OP VALUE")
	}
	path, op, want := args[1], args[2], args[3]
	var document json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	got, found := jsonField(document, path)
	var holds bool
	switch op {
	case "==":
		holds = got == want
	case "~":
		pattern, err := regexp.Compile(want)
		ts.Check(err)
		holds = pattern.MatchString(got)
	case "<", ">":
		bound, err := strconv.ParseFloat(want, 64)
		ts.Check(err)
		number, err := strconv.ParseFloat(got, 64)
		holds = err == nil && (op == "<" && number < bound || op == ">" && number > bound)
	default:
		ts.Fatalf("unknown operator %q", op)
	}
	if (found && holds) == negated {
		ts.Fatalf("%s is %s (found: %t)", path, got, found)
	}
}

// jsonField returns a string without its quotes, and anything else as written.
func jsonField(value json.RawMessage, path string) (string, bool) {
	if path == "" {
		var text string
		if value[0] == '"' && json.Unmarshal(value, &text) == nil {
			return text, true
		}
		return string(value), true
	}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && items != nil {
		fields = make(map[string]json.RawMessage)
		for i, item := range items {
			fields[strconv.Itoa(i)] = item
		}
	} else if json.Unmarshal(value, &fields) != nil {
		return "", false
	}
	if path == "#" {
		return strconv.Itoa(len(fields)), true
	}
	// A key may have dots of its own, as p99.9 has.
	for key, field := range fields {
		if rest, found := strings.CutPrefix(path+".", key+"."); found {
			if text, found := jsonField(field, strings.TrimSuffix(rest, ".")); found {
				return text, true
			}
		}
	}
	return "", false
}
