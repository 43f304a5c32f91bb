package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/proc"
)

// startGRPC runs the program in grpcserver until the test ends, and returns its address.
func startGRPC(t *testing.T, program string, env ...string) string {
	t.Helper()
	cmd := exec.Command(program)
	cmd.Env = env
	orPanic(cmd.StdinPipe()) // it ends with its input
	out := orPanic(cmd.StdoutPipe())
	t.Cleanup(orPanic(proc.Start(cmd)).Kill)
	var url string
	if err := json.NewDecoder(out).Decode(&url); err != nil {
		t.Fatal(err)
	}
	return strings.Trim(strings.TrimPrefix(url, "http:"), "/")
}

func TestGRPC(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "grpcserver.exe")
	runCommand(t, goCommand("grpcserver", "build", "-ldflags=-s -w", "-o", program, ".")).wantCode(t, 0)
	address := startGRPC(t, program)

	web := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	web.Config.Protocols = new(http.Protocols)
	web.Config.Protocols.SetUnencryptedHTTP2(true)
	web.Start()
	t.Cleanup(web.Close)

	pool := newAgentPool(t, "")
	pool.addAgent("--allow", address)
	runScripts(t, "grpc", "SERVER="+program, "ADDRESS="+address, "MUTE="+startGRPC(t, program, "REFLECTION=off"),
		"WEB="+web.URL, "NATS="+pool.nats.URL, "SERVICE=grpc.testing.TestService")
}
