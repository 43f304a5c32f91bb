package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

func sampleRuns(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join("..", "internal", "report", "testdata", "format1"))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func okServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestReport(t *testing.T) {
	t.Parallel()
	runScripts(t, "report", "SAMPLES="+sampleRuns(t), "URL="+okServer(t))
}

func TestReportIsSavedThoughOutputFails(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	reader, closedPipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closedPipe.Close()
	fullDisk, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer fullDisk.Close()

	for stdout, want := range map[*os.File]int{closedPipe: 0, fullDisk: 1} {
		dir := t.TempDir()
		cmd := twinlapCommand(t, "load", "-c", "1", "-n", "5", "--out", dir, okServer(t))
		cmd.Stdout, cmd.Stderr = stdout, closedPipe
		_ = cmd.Run()
		run, err := result.Read(filepath.Join(dir, "run.json"))
		if code := cmd.ProcessState.ExitCode(); code != want || err != nil || run.Interrupted || run.Requests.OK != 5 {
			t.Errorf("printing to %s: exit code %d, want %d; saved %+v, %v", stdout.Name(), code, want, run, err)
		}
	}
}

func TestReportIsPrintedThoughSavingFails(t *testing.T) {
	t.Parallel()
	// The folder can be claimed, and is gone by the time there is a result.
	dir := filepath.Join(t.TempDir(), "out")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { _ = os.RemoveAll(dir) }))
	defer server.Close()
	o := runTwinlap(t, "", "load", "-c", "1", "-n", "5", "--json", "--out", dir, server.URL).wantCode(t, 1)
	if run := decodeJSON[result.Run](t, o); run.Requests.OK != 5 || !strings.Contains(o.stderr, "saving the run") {
		t.Errorf("stdout:\n%s\nstderr:\n%s", o.stdout, o.stderr)
	}
}

// inspection is what a script finds on a page.
type inspection struct {
	// Charts names the kind of each chart that takes up room and has marks in it.
	Charts     []string
	Overflow   int
	Background string
	Injected   int
}

const inspectPage = `({
	Charts: [...document.querySelectorAll("[data-chart]")]
		.filter(c => c.getBoundingClientRect().width > 50 && [...c.querySelectorAll("path, circle, rect")].some(m => m.getBBox().width > 0))
		.map(c => c.dataset.chart),
	Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
	Background: getComputedStyle(document.body).backgroundColor,
	Injected: document.querySelectorAll("b, img, script").length,
})`

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)

	// The checks below mean something only if a faulty page would fail them.
	found, events := b.open(t, `<img src="missing.png" width="999"><svg><circle r="oops"/></svg>`, 360, "light")
	if seen := strings.Join(events, "\n"); !strings.Contains(seen, "request: ") || !strings.Contains(seen, "console: ") || found.Injected != 1 || found.Overflow <= 0 {
		t.Fatalf("a faulty page went unnoticed: %+v, %q", found, events)
	}

	save := func(run *result.Run) string {
		data, err := json.Marshal(run)
		if err != nil {
			t.Fatal(err)
		}
		return writeFiles(t, "-- run.json --\n"+string(data))
	}
	hostile := reporttest.Heavy(4)
	for i := range hostile.Comparisons {
		c := &hostile.Comparisons[i]
		c.Baseline, c.Variant = "<b>x</b>", `"><img src="x.png">`+strings.Repeat("long", 20)
	}
	for run, charts := range map[string][]string{
		filepath.Join(sampleRuns(t), "study.json"): {"interval", "sweep", "percentiles", "flame"},
		filepath.Join(sampleRuns(t), "http.json"):  {"interval", "percentiles"},
		filepath.Join(sampleRuns(t), "load.json"):  {"percentiles", "histogram", "rate", "latency", "bytes"},
		save(reporttest.Suite(200)):                {"interval", "sweep"},
		save(reporttest.Hour()):                    {"find-max", "rate"},
		save(hostile):                              {"interval", "sweep", "flame"},
	} {
		page := runTwinlap(t, "", "report", run, "--format", "html").wantCode(t, 0).stdout
		for scheme, width := range map[string]int64{"light": 1200, "dark": 360} {
			found, events := b.open(t, page, width, scheme)
			for _, chart := range charts {
				if !slices.Contains(found.Charts, chart) {
					t.Errorf("%s at %d pixels shows no %s chart", run, width, chart)
				}
			}
			if white := found.Background == "rgb(255, 255, 255)"; len(events) > 0 || found.Overflow > 0 || found.Injected > 0 || white != (scheme == "light") {
				t.Errorf("%s, %s at %d pixels: %q, %d pixels too wide, %d elements injected, background %s",
					run, scheme, width, events, found.Overflow, found.Injected, found.Background)
			}
		}
	}
}

func TestReportDocumentedJobGatesAPullRequest(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("bash")
	skipWithout(t, err)
	page, err := os.ReadFile(filepath.Join("..", "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, step, _ := strings.Cut(string(page), "run: |")
	step, _, _ = strings.Cut(step, "- uses:")

	repo, temp := writeFiles(t, `
-- go.mod --
module example.com/sum
-- sum.go --
package sum

const terms = 1000
-- sum_test.go --
package sum

import "testing"

var sink uint64

func BenchmarkSum(b *testing.B) {
	for i := 0; i < b.N*terms; i++ {
		sink = sink*31 + 1
	}
}
`), t.TempDir()
	cmd := exec.Command("bash", "-ec", `
		git init -q && git add . && git commit -qm target
		printf 'package sum\n\nconst terms = 10000\n' > sum.go && git commit -qam merge`+step)
	cmd.Dir, cmd.Env = repo, twinlapCommand(t).Env
	cmd.Env = append(cmd.Env, "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary.md"))
	runCommand(t, cmd).wantCode(t, 3)
	summary, _ := os.ReadFile(filepath.Join(temp, "summary.md"))
	_, err = os.Stat(filepath.Join(temp, "twinlap", "report.html"))
	if !strings.Contains(string(summary), "**Gate failed") || !strings.Contains(string(summary), "x slower**") || err != nil {
		t.Errorf("the report is missing (%v), or the summary is:\n%s", err, summary)
	}
}
