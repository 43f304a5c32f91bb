package e2e

import (
	"expvar"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// debugServer has Go's own debug pages, and notes whether it was sent credentials.
func debugServer(t *testing.T) (url string, authorized *atomic.Bool) {
	t.Helper()
	mux, authorized := http.NewServeMux(), new(atomic.Bool)
	mux.Handle("/debug/vars", expvar.Handler())
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorized.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL, authorized
}

// startWithMetrics returns once the command's metrics match every pattern, and gives that page.
func startWithMetrics(t *testing.T, args []string, patterns ...string) (p *proc.Process, page string) {
	t.Helper()
	p = orPanic(proc.Start(twinlapCommand(t, append(args, "--prometheus", "0")...)))
	t.Cleanup(p.Kill)
	eventually(t, fmt.Sprintf("the metrics hold %q", patterns), func() bool {
		select {
		case <-p.Done():
			t.Fatalf("it ended:\n%s\n%s", p.Output(), page)
		default:
		}
		url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(p.Output())
		resp, err := http.Get(url)
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		page = string(body)
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(page) })
	})
	return p, page
}

func TestSoakCanBeWatchedAndOutlivesAKill(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	debug, authorized := debugServer(t)
	dir := writeFiles(t, "-- targets.txt --\n"+url+"/a?token=hunter2hunter2\n"+url+"/fail\n")
	p, page := startWithMetrics(t, []string{
		"load", "-c", "2", "--rate", "40", "-d", "10m", "-H", "Authorization: Bearer hunter2hunter2", "--targets", filepath.Join(dir, "targets.txt"),
		"--debug", debug, "--out", dir,
	}, `twinlap_responses_total\{status="503"\} [1-9]`, `/a\?token=REDACTED",outcome="ok"\} [1-9]`, `twinlap_server_goroutines [1-9]`)
	file := filepath.Join(dir, "run.json")
	eventually(t, "the run is saved", func() bool { return orPanic(result.Read(file)).Load != nil })

	report := func(args ...string) outcome {
		return runTwinlap(t, dir, append([]string{"report", "."}, args...)...).wantCode(t, 0)
	}
	run := decodeJSON[result.Run](t, report("--json"))
	if !run.Running || run.Killed || run.Requests.Sent == 0 || run.Server.Heap.Readings == 0 || *run.Timeline[0].Goroutines < 2 {
		t.Errorf("while it goes:\n%s", report("--json").stdout)
	}
	html := report("--format", "html").stdout
	for _, want := range []string{"Still running", "heap, over time", "goroutines, over time"} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(page+html+string(orPanic(os.ReadFile(file))), "hunter2") || authorized.Load() {
		t.Errorf("a secret got out; to the debug address: %t", authorized.Load())
	}

	p.Kill()
	<-p.Done()
	if run := decodeJSON[result.Run](t, report("--json")); run.Running || !run.Killed || !run.Interrupted || run.Requests.Sent == 0 {
		t.Errorf("after a kill:\n%s", report("--json").stdout)
	}
	if text := report().stdout; !strings.Contains(text, "twinlap was killed") {
		t.Errorf("the killed run reads:\n%s", text)
	}
}

func TestSoakOnAgentsCanBeWatched(t *testing.T) {
	t.Parallel()
	pool := newAgentPool(t, "")
	pool.addAgent()
	pool.addAgent()
	debug, _ := debugServer(t)
	dir := t.TempDir()
	startWithMetrics(t, pool.load("/", "--rate", "40", "-d", "10m", "--debug", debug, "--out", dir).Args[1:],
		`twinlap_requests_total\{outcome="ok"\} [1-9]`, `twinlap_server_heap_bytes [1-9]`)
	eventually(t, "the run is saved with its readings", func() bool {
		run := orPanic(result.Read(filepath.Join(dir, "run.json")))
		return run.Running && run.Load != nil && run.Requests.OK > 0 && run.Server.Heap.Readings > 1
	})
}

func TestComparisonServesMetricsByVariant(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	startWithMetrics(t, []string{"http", "-c", "2", "--rate", "100", url + "/a?token=hunter2hunter2", url + "/slow"},
		`twinlap_sent_total\{case="URLs",variant="[^"]*/a\?token=REDACTED"\} [1-9]`, `twinlap_sent_total\{case="URLs",variant="[^"]*/slow"\} [1-9]`)
}

func TestSoakMistakes(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	dir := t.TempDir()
	o := runTwinlap(t, dir, "load", "-c", "1", "-n", "5", "--json", "--out", ".", "--debug", "/fail", url).wantCode(t, 0)
	run := decodeJSON[result.Run](t, o)
	if run.Running || run.Requests.OK != 5 || !strings.Contains(strings.Join(run.Warnings, " "), "not that of package expvar") {
		t.Errorf("without debug pages:\n%s", o.stdout)
	}
	if left := orPanic(os.ReadDir(dir)); len(left) != 2 {
		t.Errorf("a finished run left %v", left)
	}
	for want, flags := range map[string][]string{
		"name a free port": {"--prometheus", strings.TrimPrefix(url, "http://")},
		"write a port":     {"--prometheus", "everywhere"},
		"--debug: URL":     {"--debug", "ftp://localhost"},
	} {
		if o := runTwinlap(t, dir, append([]string{"load", "-n", "1", url}, flags...)...).wantCode(t, 2); !strings.Contains(o.stderr, want) {
			t.Errorf("%q: %s", flags, o.stderr)
		}
	}
}
