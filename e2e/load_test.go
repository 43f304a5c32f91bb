package e2e

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// loadServer answers /fail with 503, /slow late, and anything else with the request's body.
func loadServer(t *testing.T) (url string, served *atomic.Int64) {
	t.Helper()
	served = new(atomic.Int64)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		switch r.URL.Path {
		case "/fail":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/slow":
			time.Sleep(20 * time.Millisecond)
		}
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(s.Close)
	return s.URL, served
}

func TestLoad(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	dir := writeFiles(t, "-- targets.txt --\nGET "+url+"/a\nPOST "+url+"/b\n@body.txt\n")
	runScripts(t, "load", "TARGETS="+filepath.Join(dir, "targets.txt"), "URL="+url, "HOST="+strings.TrimPrefix(url, "http://"))
}

func TestLoadInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no signals")
	}
	t.Parallel()
	url, served := loadServer(t)
	cmd := twinlapCommand(t, "load", "-c", "2", "-d", "600", "-t", "600", "--json", "--fail-on", "p99>1h", url+"/slow")
	_, wait := startCommand(t, cmd)
	eventually(t, "requests arrive", func() bool { return served.Load() > 10 })
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	run := decodeJSON[result.Run](t, wait().wantCode(t, 130))
	if r := run.Requests; !run.Interrupted || run.Checks[0].Passed || r.OK < 8 || r.Unfinished != 2 || r.Sent != r.OK+2 {
		t.Errorf("interrupted %t, checks %+v, requests %+v", run.Interrupted, run.Checks, r)
	}
}

func TestLoadNamesTheFileLimit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no limit on open files")
	}
	t.Parallel()
	url, served := loadServer(t)
	cmd := exec.Command("sh", "-c", `ulimit -n 64 && exec "$0" load -c 200 -n 200 "$1"`, twinlapPath, url)
	cmd.Env = twinlapCommand(t).Env
	o := runCommand(t, cmd).wantCode(t, 1)
	if !strings.Contains(o.stderr, "200 connections") || !strings.Contains(o.stderr, "limit is 64") || served.Load() != 0 {
		t.Errorf("after %d requests: %s", served.Load(), o.stderr)
	}
}

func TestLoadReadsACertificateSavedOnWindows(t *testing.T) {
	t.Parallel()
	s := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer s.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	text := append([]byte("\ufeff"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})...)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	runCommand(t, twinlapCommand(t, "load", "-c", "1", "-n", "1", "-t", "600", "--cacert", file, s.URL)).wantCode(t, 0)
}

func TestVegetaReadsTheLog(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("vegeta")
	skipWithout(t, err)
	url, _ := loadServer(t)
	log := filepath.Join(t.TempDir(), "log.json")
	cmd := twinlapCommand(t, "load", "-c", "8", "-n", "400", "-t", "600", "--json", "--log", log)
	cmd.Stdin = strings.NewReader("GET " + url + "/\nGET " + url + "/fail")
	run := decodeJSON[result.Run](t, runCommand(t, cmd).wantCode(t, 0))
	got := decodeJSON[struct {
		Requests  int
		Success   float64
		Latencies struct{ Max time.Duration }
	}](t, runCommand(t, exec.Command("vegeta", "report", "-type=json", log)).wantCode(t, 0))
	if got.Requests != 400 || got.Success != 0.5 || got.Latencies.Max.Seconds() != max(*run.Latency.Max, *run.FailureLatency.Max) {
		t.Errorf("vegeta read %+v", got)
	}
	runCommand(t, exec.Command("vegeta", "plot", log)).wantCode(t, 0)
}
