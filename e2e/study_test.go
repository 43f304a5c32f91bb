package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/postgres"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

func TestStudyScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "study")
}

// At 100 lines, adding strings takes several times as long as a strings.Builder.
func TestStarterRunsAsItIsAndGetsAnAnswer(t *testing.T) {
	dir := t.TempDir()
	runTwinlap(t, dir, "new", "mine").wantCode(t, 0)
	run := decodeJSON[result.Run](t, runTwinlap(t, dir, "study", "mine", "--json", "--margin", "40%", "--budget", "15s").wantCode(t, 0))
	if len(run.Studies) != 1 || len(run.Comparisons) != 3 {
		t.Fatalf("got %+v", run)
	}
	answer := run.Studies[0].Answer
	if r := answer.Rankings[1]; r.Case != "List/lines=100" || r.Places[0].Variant != "builder" || r.Places[1].Rank != 2 {
		t.Errorf("ranking: %+v", r)
	}
	if len(answer.Sweeps) != 1 || len(answer.Carryovers) != 1 || len(answer.Causes) != 1 {
		t.Errorf("answer: %+v", answer)
	}
	if len(answer.Reasons) != 1 || len(answer.Claims) != 1 || answer.Claims[0].Outcome != result.Holds {
		t.Errorf("reasons %+v, claims %+v", answer.Reasons, answer.Claims)
	}
}

func TestManualShowsTheStarter(t *testing.T) {
	starter, noStarter := os.ReadFile(filepath.Join("..", "studies", "starter", "study.yaml"))
	manual, noManual := os.ReadFile(filepath.Join("..", "docs", "study.md"))
	if err := errors.Join(noStarter, noManual); err != nil || !strings.Contains(string(manual), string(starter)) {
		t.Errorf("docs/study.md does not quote the starter's study file (error: %v)", err)
	}
}

// startPostgres returns the address of a cluster that lasts as long as the test.
func startPostgres(t *testing.T) string {
	t.Helper()
	cluster, err := postgres.Start(t.Context())
	if errors.Is(err, postgres.ErrNotInstalled) {
		skipWithout(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster.URL
}

// served is a running `twinlap serve`.
type served struct {
	*proc.Process
	cmd *exec.Cmd
	url string
}

func serveStudy(t *testing.T, env []string, args ...string) served {
	t.Helper()
	cmd := twinlapCommand(t, slices.Concat([]string{"serve"}, args, []string{"--port", "0"})...)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	cmd.Dir, cmd.Stdout, cmd.Env = t.TempDir(), writer, slices.Concat(cmd.Env, []string{"DB_URL="}, env)
	p, err := proc.Start(cmd)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Stop(patience) })

	_ = reader.SetReadDeadline(time.Now().Add(patience))
	line, err := bufio.NewReader(reader).ReadString('\n')
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	if url == "" {
		t.Fatalf("it printed %q (%v)\n%s", line, err, p.Output())
	}
	return served{p, cmd, url}
}

// want checks a route's status, and its body against a pattern.
func (s served) want(t *testing.T, method, path string, status int, pattern string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader("body"))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !regexp.MustCompile(`^`+pattern+`$`).Match(body) {
		t.Errorf("%s %s: status %d, error %v, body %.300q", method, path, response.StatusCode, err, body)
	}
}

func TestServeAnswersEveryRoute(t *testing.T) {
	t.Parallel()
	for _, study := range []struct {
		args                 []string
		method, routes, body string
	}{
		{[]string{"returns", "--count", "3"}, "GET", "/users-structure /users-pointer-structure /users-separate-pointers /users-tuned", `(First.*\n){3}`},
		{[]string{"pools"}, "POST", "/basic-handler /object-pool-handler /bounded-pool-handler /tuned-handler", ``},
		{[]string{"memstats", "--size=2"}, "GET", "/readMem0/ /readMem1/ /readMem2/ /readMem3/ /readMem4/ /tuned/", `\[[^,]+,[^,]+\]\n`},
	} {
		s := serveStudy(t, nil, study.args...)
		for route := range strings.FieldsSeq(study.routes) {
			s.want(t, study.method, route, http.StatusOK, study.body)
		}
	}
}

func TestServeWithoutPostgres(t *testing.T) {
	t.Parallel()
	s := serveStudy(t, []string{"TWINLAP_POSTGRES_BIN=" + t.TempDir()}, "endpoints")
	s.want(t, "GET", "/text", http.StatusOK, "Hello world")
	s.want(t, "GET", "/sql1", http.StatusServiceUnavailable, ".*")
	if !strings.Contains(s.Output(), "install postgresql") {
		t.Errorf("it does not say how to get PostgreSQL:\n%s", s.Output())
	}

	_, port, _ := strings.Cut(strings.TrimPrefix(s.url, "http://"), ":")
	if o := runTwinlap(t, t.TempDir(), "serve", "pools", "--port", port).wantCode(t, 2); !strings.Contains(o.stderr, "choose another with --port") {
		t.Errorf("on a port that is taken: %s", o.stderr)
	}
}

func TestServeRemovesItsClusterOnInterrupt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a child cannot be sent an interrupt")
	}
	s := serveStudy(t, nil, "endpoints", "--store", "tuned", "--http", "fasthttp")
	if strings.Contains(s.Output(), postgres.ErrNotInstalled.Error()) {
		skipWithout(t, postgres.ErrNotInstalled)
	}
	s.want(t, "GET", "/sql1", http.StatusOK, `\{"message":"Hello world","ts":"2.*"\}`)
	s.want(t, "GET", "/sql2?queries=2", http.StatusOK, `\[(\{"id":\d+,"randomNumber":\d+\},?){2}\]`)

	dir := "/tmp/" + regexp.MustCompile(`twinlap-postgres-\w+`).FindString(s.Output())
	if _, err := os.Stat(filepath.Join(dir, "data")); err != nil {
		t.Fatal(err)
	}
	if err := s.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	<-s.Done()
	if _, err := os.Stat(dir); err == nil || s.cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%s, and of its cluster's folder: %v", s.cmd.ProcessState, err)
	}
}

// The second study cannot be decided, so the first can only be printed while it runs.
func TestAStudyIsPrintedWhenItEnds(t *testing.T) {
	t.Parallel()
	const study = "format: 1\nquestion: Which is %s?\nvariants: [{name: a}, {name: b}]\nbench: [{name: X, by: v, package: ..}]\n%s"
	dir := writeFiles(t, `
-- go.mod --
module m
-- m_test.go --
package m

import "testing"

var sink int

func BenchmarkX(b *testing.B) {
	for _, name := range []string{"v=a", "v=b"} {
		b.Run(name, func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				sink = sink*31 + 1
			}
		})
	}
}
-- brief/study.yaml --
`+fmt.Sprintf(study, "first", "budget: 1ms\n")+"-- endless/study.yaml --\n"+fmt.Sprintf(study, "second", "budget: 5m\nmargin: 0.0001%\n"))
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	cmd := twinlapCommand(t, "study", "brief", "endless", "--explain=false")
	cmd.Dir, cmd.Stdout = dir, stdout
	p, err := proc.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop(patience)
	var text []byte
	eventually(t, "the first answer is printed", func() bool {
		text, _ = os.ReadFile(stdout.Name())
		return strings.Contains(string(text), "Which is first?")
	})
	if strings.Contains(string(text), "Which is second?") || strings.Contains(p.Output(), "inconclusive") {
		t.Errorf("it waited for the second study, or said in its progress what is no news:\n%s\n%s", text, p.Output())
	}
}
