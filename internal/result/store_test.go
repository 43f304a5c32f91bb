package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// useCache gives the test a cache of its own, and returns its folder of runs.
func useCache(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
	return must(cacheDir())(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, file, text string) string {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func newRun(command string) *Run {
	return &Run{Format: Format, Command: command, Method: Method{Started: time.Now()}}
}

func saved(t *testing.T, dir, command string) *Folder {
	t.Helper()
	f := must(NewFolder(dir, newRun(command)))(t)
	t.Cleanup(f.Close)
	if err := f.Save(newRun(command)); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAFolderKeepsItsOtherFiles(t *testing.T) {
	useCache(t)
	dir := t.TempDir()
	theirs := []string{"run.json", "report.html", "report-2.html", "cpu.pprof"}
	for _, name := range theirs {
		write(t, filepath.Join(dir, name), "theirs")
	}
	first, second := saved(t, dir, "first"), saved(t, dir, "second")
	got := []string{
		filepath.Base(first.Path()), filepath.Base(second.Path()),
		filepath.Base(must(first.AddReport(nil))(t)), filepath.Base(must(second.AddReport(nil))(t)),
		must(first.AddFile("cpu.pprof", nil))(t),
	}
	if want := []string{"run-2.json", "run-3.json", "report-2-2.html", "report-3.html", "cpu-2.pprof"}; !slices.Equal(got, want) {
		t.Errorf("saved as %q, want %q", got, want)
	}
	must(NewFolder(dir, newRun("abandoned")))(t).Remove()
	for _, name := range theirs {
		if text := must(os.ReadFile(filepath.Join(dir, name)))(t); string(text) != "theirs" {
			t.Errorf("%s now holds %q", name, text)
		}
	}
	if run := must(Read(must(Find(dir))(t)))(t); run.Command != "second" {
		t.Errorf("the folder's last run is %q, want second", run.Command)
	}
}

func TestAddedFilesStayInTheFolder(t *testing.T) {
	useCache(t)
	dir := t.TempDir()
	f := saved(t, dir, "bench")
	for _, name := range []string{"../up.pprof", "/root.pprof", `a\..\b:c*.pprof`, "profiles/" + strings.Repeat("long", 200) + ".pprof"} {
		got := must(f.AddFile(name, []byte(name)))(t)
		if !filepath.IsLocal(got) || filepath.Ext(got) != ".pprof" || string(must(os.ReadFile(filepath.Join(dir, got)))(t)) != name {
			t.Errorf("%q was saved as %q", name, got)
		}
	}
}

func TestRemoveLeavesNoFolderThatItMade(t *testing.T) {
	cache, parent := useCache(t), t.TempDir()
	must(NewFolder(filepath.Join(parent, "a", "b"), newRun("bench")))(t).Remove()
	must(NewFolder("", newRun("bench")))(t).Remove()
	for _, dir := range []string{parent, cache} {
		if left := must(os.ReadDir(dir))(t); len(left) > 0 {
			t.Errorf("%s still holds %v", dir, left)
		}
	}
}

func TestRunsAtOnceGetAPlaceEach(t *testing.T) {
	useCache(t)
	for _, dir := range []string{"", t.TempDir()} {
		run, files := newRun("bench"), make([]string, 20)
		var wg sync.WaitGroup
		for i := range files {
			wg.Go(func() {
				f, err := NewFolder(dir, run)
				if err != nil {
					t.Error(err)
					return
				}
				defer f.Close()
				files[i] = f.Path()
			})
		}
		wg.Wait()
		if distinct := slices.Compact(slices.Sorted(slices.Values(files))); len(distinct) != len(files) {
			t.Errorf("%d runs share %d files", len(files), len(distinct))
		}
	}
}

func TestTheCacheIsBoundedButKeepsRunsInProgress(t *testing.T) {
	cache := useCache(t)
	running, finished := saved(t, "", "running"), saved(t, "", "finished")
	finished.Close()
	foreign := filepath.Join(cache, "0-kept-by-hand")
	if err := os.Mkdir(foreign, 0o700); err != nil {
		t.Fatal(err)
	}
	for range keptRuns + 5 {
		saved(t, "", "bench").Close()
	}
	if n := len(cachedRuns(cache)); n != keptRuns+1 {
		t.Errorf("the cache holds %d runs, want %d and the one in progress", n, keptRuns)
	}
	for file, want := range map[string]bool{running.Path(): true, foreign: true, finished.Path(): false} {
		if _, err := os.Stat(file); (err == nil) != want {
			t.Errorf("%s: kept is %t, want %t", file, err == nil, want)
		}
	}
}

func TestLatest(t *testing.T) {
	useCache(t)
	if _, err := Latest(); err == nil {
		t.Error("an empty cache has a latest run")
	}
	cached, outside := saved(t, "", "cached"), saved(t, t.TempDir(), "outside")
	if got := must(Latest())(t); got != outside.Path() {
		t.Errorf("latest is %s, want %s", got, outside.Path())
	}
	outside.Remove()
	if got := must(Latest())(t); got != cached.Path() {
		t.Errorf("after a deletion latest is %s, want %s", got, cached.Path())
	}
}

func TestAReaderNeverMeetsHalfARun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not replace a file while it is being read")
	}
	useCache(t)
	f, run := saved(t, t.TempDir(), "bench"), newRun("bench")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range 200 {
			run.Comparisons = append(run.Comparisons, Comparison{Case: fmt.Sprint(i), Reason: strings.Repeat("x", 500)})
			if err := f.Save(run); err != nil {
				t.Error(err)
			}
		}
	}()
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		default:
		}
		if got, err := Read(f.Path()); err != nil || finished && len(got.Comparisons) != 200 {
			t.Errorf("read failed or fell short: %v", err)
			<-done
			return
		}
	}
}

func TestReadExplainsWhatItRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"comparisons": {"new": "shape"}, "format": 2}`: "install a newer twinlap",
		`{"format": 1, "comparisons": [{"case": "cut`:    "is damaged",
		``:                       "is damaged",
		`{"name": "some other"}`: "is not a saved run",
		`<!doctype html>`:        "is not a saved run",
	} {
		if _, err := Read(write(t, filepath.Join(t.TempDir(), "run.json"), text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
	huge := write(t, filepath.Join(t.TempDir(), "run.json"), "")
	if err := os.Truncate(huge, maxRunBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(huge); err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Errorf("a file past the limit: %v", err)
	}
}

func TestReadTakesWhatAShellRedirected(t *testing.T) {
	text := strings.ReplaceAll(string(must(json.MarshalIndent(newRun("bénch"), "", " "))(t)), "\n", "\r\n")
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))(t)
	for _, text := range []string{text, "\uFEFF" + text, utf16} {
		if run := must(Read(write(t, filepath.Join(t.TempDir(), "out.json"), text)))(t); run.Command != "bénch" {
			t.Errorf("read the command as %q", run.Command)
		}
	}
}
