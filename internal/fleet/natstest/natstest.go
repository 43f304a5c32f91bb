// Package natstest runs a real NATS server for tests. The server is built from the
// module in the folder server, which keeps it out of twinlap's own requirements.
package natstest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// patience is far more than a start or a stop takes.
const patience = time.Minute

// programs builds the module's tools, and returns their folder.
var programs = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	root, err := proc.Run(ctx, exec.Command("go", "env", "GOMOD"))
	if err != nil {
		return "", err
	}
	module := filepath.Join(filepath.Dir(strings.TrimSpace(string(root))), "internal", "fleet", "natstest", "server")
	// `go test` notes what a test opens, and so runs it again for another release.
	if _, err := os.ReadFile(filepath.Join(module, "go.mod")); err != nil {
		return "", err
	}
	dir, _, err := proc.TempDir("", "twinlap-nats-")
	if err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "tool")
	build.Dir, build.Env = module, append(os.Environ(), "GOWORK=off")
	_, err = proc.Run(ctx, build)
	return dir, err
})

func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	dir, err := programs()
	if err != nil {
		t.Fatal(err)
	}
	return exec.Command(filepath.Join(dir, program), args...)
}

// Server listens on the loopback interface until it is stopped or its test ends.
type Server struct {
	// URL is what clients connect to, and Address the host and port in it.
	URL, Address string

	t       *testing.T
	config  string
	process *proc.Process
}

// Start runs a server on a free port. config is in the format of nats-server's file.
func Start(t *testing.T, config string) *Server {
	t.Helper()
	s := &Server{t: t, config: config}
	s.start("-1")
	return s
}

// Stop ends the server.
func (s *Server) Stop() { s.process.Stop(patience) }

// Restart replaces the server with a new one on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	_, port, _ := strings.Cut(s.Address, ":")
	s.start(port)
}

func (s *Server) start(port string) {
	s.t.Helper()
	dir := s.t.TempDir()
	config := filepath.Join(dir, "nats.conf")
	err := os.WriteFile(config, []byte("host: 127.0.0.1\n"+s.config+"\n"), 0o600)
	if err == nil {
		s.process, err = proc.Start(command(s.t, "nats-server", "--config", config, "--port", port, "--ports_file_dir", dir))
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(s.process.Kill)

	// The server writes this file once it listens.
	file := filepath.Join(dir, fmt.Sprintf("nats-server_%d.ports", s.process.Pid()))
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && s.process.Err() == nil; time.Sleep(5 * time.Millisecond) {
		var ports struct{ NATS []string }
		if text, _ := os.ReadFile(file); json.Unmarshal(text, &ports) == nil && len(ports.NATS) > 0 {
			s.URL = ports.NATS[0]
			_, s.Address, _ = strings.Cut(s.URL, "://")
			return
		}
	}
	s.t.Fatalf("NATS did not start:\n%s", s.process.Output())
}

// Credentials makes a user who may publish and subscribe to these subjects only.
// It returns the configuration of a server that knows the user, and the user's file.
func Credentials(t *testing.T, publish, subscribe []string) (config string, file []byte) {
	t.Helper()
	var made struct{ Config, File string }
	out, err := proc.Run(t.Context(), command(t, "credentials", strings.Join(publish, " "), strings.Join(subscribe, " ")))
	if err == nil {
		err = json.Unmarshal(out, &made)
	}
	if err != nil {
		t.Fatal(err)
	}
	return made.Config, []byte(made.File)
}
