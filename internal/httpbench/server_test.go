package httpbench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
)

func TestAnswersThatAreNotFaster(t *testing.T) {
	t.Parallel()
	for path, words := range map[string][]string{
		"/broken": {"answered 500", "--expect-status", "the database is gone"},
		"/flaky":  {"requests failed", "500 (", "the database is gone"},
		"/moved":  {"redirects", "302", "baseline answers 200"},
		"/page":   {"Content-Type is text/html", "baseline's is text/plain", "--any-size"},
		"/empty":  {"0 bytes", "--any-size"},
	} {
		t.Run(path[1:], func(t *testing.T) { wantFault(t, specOf(unruly, "/", path), 1, words...) })
	}
	wantFault(t, specOf(unruly, "/broken", "/broken", "/broken"), 0, "answered 500")
}

func TestNothingButRedirects(t *testing.T) {
	t.Parallel()
	spec := specOf(unruly, "/moved", "/moved")
	wantFault(t, spec, 0, "every answer is a redirect (302)", "--expect-status")
	spec.Load.ExpectStatus = "302"
	mustRound(t, subjectOf(t, spec))
}

func TestFailedStartQuotesTheLogWithoutCredentials(t *testing.T) {
	t.Parallel()
	spec := specOf(unruly, "", "-fail")
	spec.Server.Env = []string{"DB_URL=postgres://app:opensesame@db.test/app"}
	reason := wantFault(t, spec, 1, "exited before it was ready", "exit status 1", "cannot reach REDACTED")
	if strings.Contains(reason, "opensesame") || strings.Contains(reason, "hunter2") {
		t.Errorf("a password is quoted:\n%s", reason)
	}
}

func TestServerThatNeverListens(t *testing.T) {
	t.Parallel()
	for flag, words := range map[string][]string{
		"-mute":               {"does not listen", "$PORT", "--start-timeout", "still thinking"},
		"-listen=127.0.0.1:0": {"listens on port", "{port}"},
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			spec := specOf(unruly, flag, "")
			spec.Server.StartTimeout = 5 * time.Second
			wantFault(t, spec, 0, words...)
		})
	}
}

func TestServerOnAnotherPortIsNotAwaitedForLong(t *testing.T) {
	t.Parallel()
	wantFault(t, specOf(unruly, "-listen=127.0.0.1:0", ""), 0, "listens on port", "give --start-timeout")
}

func TestCrashInMidRun(t *testing.T) {
	t.Parallel()
	wantFault(t, specOf(unruly, "", "-crash=20"), 1, "exited while in use", "panic: out of luck")
}

func TestSlowStartChattyLogAndFreshData(t *testing.T) {
	t.Parallel()
	data, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "state")
	if err := os.WriteFile(elsewhere, []byte("fresh"), 0o600); err != nil {
		t.Fatal(err)
	}
	// A link in the copy would let the server write to the original.
	if err := os.Symlink(elsewhere, filepath.Join(data, "state")); err != nil {
		t.Skip(err)
	}
	spec := specOf(unruly, "-data={dir} -listen=127.0.0.1:{port}", "-data=. -chatty")
	spec.Server.Args, spec.Server.Ready, spec.Server.Data = []string{"-delay=200ms"}, "/health", data
	s := subjectOf(t, spec)
	mustRound(t, s)
	for _, v := range s.variants {
		if v.total.Failed > 0 {
			t.Errorf("%s was loaded before it was ready: %v", v.Name, v.total.Status)
		}
	}
	if state, _ := os.ReadFile(elsewhere); string(state) != "fresh" {
		t.Errorf("the original data now says %q", state)
	}
}

func TestSetup(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are those of a Unix shell")
	}
	t.Parallel()
	const login = `test -n "$URL" && printf '\357\273\277Authorization: Bearer %s\r\n\r\nlogged in\r\n' kq7zt3vw9m`
	spec := specOf(unruly, "-token=kq7zt3vw9m", "-token=kq7zt3vw9m")
	spec.Server.Setup = login
	mustRound(t, subjectOf(t, spec))

	spec = specOf(unruly, "", "-token=another")
	spec.Server.Setup = login
	reasons := wantFault(t, spec, 1, "401", "refused")
	spec.Server.Setup = login + "; echo no such user, kq7zt3vw9m >&2; exit 7"
	if reasons += wantFault(t, spec, 0, "--setup failed", "exit status 7", "no such user"); strings.Contains(reasons, "kq7zt3vw9m") {
		t.Errorf("the token is quoted:\n%s", reasons)
	}
}

func TestServerThatIgnoresSIGTERM(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	t.Parallel()
	s := subjectOf(t, specOf(unruly, "", "-deaf"))
	in, err := s.open(t.Context(), s.variants[1], 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	in.close()
	if err := in.server.Err(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the server ended with %v", err)
	}
	if !in.deaf.Load() {
		t.Error("every round would wait for it again")
	}
	if _, err := os.Stat(in.server.dir); err == nil {
		t.Error("its folder is still there")
	}
}

func TestServersThatCannotRunTwice(t *testing.T) {
	t.Parallel()
	// The port is free between rounds, so it must lie below those that the system hands out.
	port := 20000 + os.Getpid()%10000
	for _, err := freePort(port); err != nil; _, err = freePort(port) {
		port++
	}
	spec := specOf(unruly, "", "")
	spec.Server.Args = []string{fmt.Sprintf("-admin=127.0.0.1:%d", port)}
	// Plain runs this short could overturn the rounds by chance, and hide how they were made.
	c := judge(t, spec, time.Second, func(c *compare.Case) { c.Vouched = true })
	wantWords(t, c.Mode+c.ModeReason+c.Reason, "whole runs", "same time")
}

func TestStolenPortGetsNoRequest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	told := filepath.Join(dir, "told")
	spec := specOf(unruly, "-tell="+told, "")
	spec.Server.Ready = "/"
	s := subjectOf(t, spec)

	var requests atomic.Int64
	thief := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) })}
	defer thief.Close()
	stolen := make(chan int, 1)
	go func() {
		var port int
		for port == 0 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
			text, _ := os.ReadFile(told)
			_, _ = fmt.Sscan(string(text), &port)
		}
		l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		_ = os.WriteFile(filepath.Join(dir, "go"), nil, 0o600)
		if stolen <- port; err == nil {
			_ = thief.Serve(l)
		}
	}()

	in, err := s.open(t.Context(), s.variants[0], 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	if err := in.send(t.Context(), load.Pace{Requests: 10}); err != nil || in.last.OK != 10 {
		t.Errorf("%d requests succeeded: %v", in.last.OK, err)
	}
	if port := <-stolen; port == in.server.port || requests.Load() > 0 {
		t.Errorf("the server has port %d; the thief has %d, and got %d requests", in.server.port, port, requests.Load())
	}
}

func TestProbeOpensNoPortAndBinaryIsNotTemporary(t *testing.T) {
	t.Parallel()
	spec := specOf(unruly, "", "")
	spec.Server.Package = "main.go" // the probe must get into a list of files too
	s := subjectOf(t, spec)
	in, err := s.open(t.Context(), s.variants[0], 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	if ports, err := in.server.probe.Ports(t.Context()); err != nil || len(ports) != 1 || ports[0] != in.server.port {
		t.Errorf("bound ports are %v (%v), want only %d", ports, err, in.server.port)
	}
	if cache, _ := os.UserCacheDir(); !strings.HasPrefix(cache, os.TempDir()) && strings.HasPrefix(in.path, os.TempDir()) {
		t.Errorf("%s is in the temporary folder, where some servers turn on a debug mode", in.path)
	}
}
