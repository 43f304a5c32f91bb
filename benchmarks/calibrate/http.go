package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	httpServer   = "github.com/twinlap/twinlap/benchmarks/calibrate/httpserver"
	byBombardier = "bombardier"
	byPlainLoad  = "plain load"
)

// httpCase is two ways to start the server.
type httpCase struct {
	name              string
	baseline, variant string
	// truth is the change in the handler. The cost of HTTP itself, which is the
	// same on both sides, makes that of a request a little smaller.
	truth float64
	// rate is empty for a closed loop.
	rate           string
	runs, peerRuns int
}

func httpExperiments() []experiment {
	const work = "-work=100000"
	var experiments []experiment
	for _, c := range []httpCase{
		{"http identical", work, work, 0, "", 100, 10},
		{"http work 5%", work, "-work=105000", 0.05, "", 10, 10},
		{"http batches 50%", work, "-work=75000 -later=75000", 0.5, "", 5, 5},
		{"http waiting 10%", "-wait=100ms", "-wait=110ms", 0.1, "", 5, 3},
		// The p99 goes from about a millisecond to the length of the pause.
		{"http rare pause", "-wait=1ms", "-wait=1ms -pause=20ms", 9, "2000", 5, 3},
	} {
		experiments = append(experiments,
			experiment{c.name, byTwinlap, c.truth, c.runs, c.twinlap},
			experiment{c.name, byBombardier, c.truth, c.peerRuns, singly(c.plain(c.bombardier))},
			experiment{c.name, byPlainLoad, c.truth, c.peerRuns, singly(c.plain(c.load))})
	}
	return experiments
}

func (c httpCase) pace() []string {
	if c.rate == "" {
		return nil
	}
	return []string{"--rate", c.rate}
}

// serverBinary also warms Go's build cache, as it is for somebody who works on the code.
func serverBinary(ctx context.Context, l *lab) (string, error) {
	return l.fixture("httpserver.exe", func(path string) error {
		_, err := runIn(ctx, "", "go", "build", "-o", path, httpServer)
		return err
	})
}

func (c httpCase) twinlap(ctx context.Context, l *lab, _ int) (trials, error) {
	if _, err := serverBinary(ctx, l); err != nil {
		return nil, err
	}
	args := []string{"http", "--server", httpServer, "--variant", "old=-- " + c.baseline, "--variant", "new=-- " + c.variant}
	return l.compare(ctx, "", append(args, c.pace()...)...)
}

func startServer(ctx context.Context, binary, flags string) (*proc.Process, string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	address := free.Addr().String()
	free.Close()
	cmd := exec.Command(binary, strings.Fields(flags)...)
	cmd.Env = append(os.Environ(), "PORT="+strings.TrimPrefix(address, "127.0.0.1:"))
	server, err := proc.Start(cmd)
	for err == nil {
		select {
		case <-server.Done():
			return nil, "", fmt.Errorf("%s exited:\n%s", filepath.Base(binary), server.Output())
		case <-time.After(50 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			return server, address, conn.Close()
		}
		err = ctx.Err()
	}
	return nil, "", err
}
