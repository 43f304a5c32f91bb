package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

func TestHTTP(t *testing.T) {
	t.Parallel()
	runScripts(t, "http")
}

func TestHTTPComparesRunningServers(t *testing.T) {
	t.Parallel()
	var urls []string
	for _, delay := range []time.Duration{2 * time.Millisecond, 25 * time.Millisecond} {
		server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(delay) }))
		defer server.Close()
		urls = append(urls, server.URL)
	}
	o := runTwinlap(t, t.TempDir(), "http", "-k", "-c", "4", "--rate", "100", "--metric", "p50-sec",
		"--slice", "50ms", "--budget", "4s", "--json", urls[0], urls[1]).wantCode(t, 0)
	c := decodeJSON[result.Run](t, o).Comparisons[0]
	if p50 := c.Metrics[result.P50]; c.Variant != urls[1] || p50.Variant < 0.025 || c.Verdict == result.Faster || c.Latency == nil {
		t.Errorf("got %s", o.stdout)
	}
}

func TestHTTPLeavesNoServerBehind(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there are no such signals")
	}
	dir := writeFiles(t, `
-- go.mod --
module example.com/api
go 1.22
-- main.go --
package main

import ("fmt"; "net/http"; "os"; "os/signal"; "syscall"; "time")

func main() {
	signal.Ignore(syscall.SIGTERM)
	address := "127.0.0.1:" + os.Getenv("PORT")
	f, _ := os.OpenFile(os.Args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		fmt.Fprintln(f, address, os.Args[2])
		time.Sleep(time.Hour)
	}))
}
`)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		seen := filepath.Join(t.TempDir(), "seen")
		cmd := twinlapCommand(t, "http", "--server", ".", "--arg", seen, "--arg", "{dir}", "-c", "1", "-t", "1h", "--json", "/a", "/b")
		cmd.Dir = dir
		_, wait := startCommand(t, cmd)
		var address, data string
		eventually(t, "a server has a request", func() bool {
			text, _ := os.ReadFile(seen)
			_, err := fmt.Sscan(string(text), &address, &data)
			return err == nil && strings.HasSuffix(string(text), "\n")
		})
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if o := wait(); signal == syscall.SIGINT && !decodeJSON[result.Run](t, o.wantCode(t, 130)).Interrupted {
			t.Errorf("the run is not marked as interrupted:\n%s", o.stdout)
		}
		eventually(t, "the server and its folder are gone", func() bool {
			conn, err := net.Dial("tcp", address)
			if err == nil {
				conn.Close()
				return false
			}
			_, err = os.Stat(data)
			return os.IsNotExist(err)
		})
	}
}
