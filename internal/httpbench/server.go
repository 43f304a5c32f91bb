package httpbench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
)

const (
	loopback = "127.0.0.1"
	// portTries bounds the starts that lose their port to another program.
	portTries = 3
	// stopGrace is how long a server may take to end after SIGTERM.
	stopGrace = 3 * time.Second
	// exitNotice is how long after its sockets close a process is seen to be gone.
	exitNotice = 500 * time.Millisecond
)

// server is one process of a variant, from its start to its end.
type server struct {
	*proc.Process
	variant *variant
	// probe is nil for a command.
	probe   *probe.Server
	lease   *provision.Lease
	started time.Time
	port    int
	// url is set once the process is known to listen, and headers by --setup.
	url     string
	headers []load.Header
	// dir is the process's own folder.
	dir       string
	removeDir func()
}

// startServer returns a process that is ready for load. If patience is not
// zero, it shortens the wait for that.
func (s *subject) startServer(ctx context.Context, v *variant, patience time.Duration) (*server, error) {
	for try := 1; ; try++ {
		srv, err := s.spawn(ctx, v)
		if err != nil {
			return nil, err
		}
		if err = s.prepare(ctx, srv, patience); err == nil {
			v.startup = max(v.startup, time.Since(srv.started))
			return srv, nil
		}
		err = s.withLog(srv, err)
		srv.stop(0)
		// A port is free when it is chosen, but anyone may take it before the server does.
		if try == portTries || ctx.Err() != nil || srv.url != "" || !srv.lostPort() {
			return nil, err
		}
	}
}

func (s *subject) spawn(ctx context.Context, v *variant) (_ *server, err error) {
	srv := &server{variant: v}
	if srv.dir, srv.removeDir, err = proc.TempDir("", "twinlap-data-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			srv.release()
		}
	}()
	if data := s.spec.Server.Data; data != "" {
		if err := copyData(ctx, data, srv.dir); err != nil {
			return nil, fmt.Errorf("copy --data: %w", err)
		}
	}
	if srv.port, err = freePort(s.port); err != nil {
		return nil, err
	}
	cmd, err := s.command(ctx, srv)
	if err == nil && v.binary != nil {
		srv.probe, err = probe.AttachServer(cmd)
	}
	if err != nil {
		return nil, err
	}
	srv.started = time.Now()
	if srv.Process, err = proc.Start(cmd); err != nil {
		return nil, err
	}
	return srv, nil
}

// release frees what the process was given.
func (srv *server) release() {
	if srv.probe != nil {
		srv.probe.Close()
	}
	srv.lease.Release()
	srv.removeDir()
}

// command builds the server's command line and environment, and sets srv.lease.
func (s *subject) command(ctx context.Context, srv *server) (cmd *exec.Cmd, err error) {
	v, port := srv.variant, strconv.Itoa(srv.port)
	args := slices.Concat(s.spec.Server.Args, v.side.Args, v.Args)
	own := slices.Concat(s.spec.Server.Env, v.side.Env, v.Env)
	dir := v.side.Dir
	namesCopy := slices.ContainsFunc(slices.Concat(args, own, []string{v.line}), func(word string) bool { return strings.Contains(word, "{dir}") })
	if s.spec.Server.Data != "" && !namesCopy {
		dir = srv.dir
	}
	env, given := v.side.Environ(), []string{"PORT=" + port, "PWD=" + dir}
	if srv.lease, err = v.source.Lease(ctx, dir, slices.Concat(env, own, given), "{port}", port, "{dir}", srv.dir); err != nil {
		return nil, err
	}
	for _, words := range [][]string{args, own} {
		for i := range words {
			words[i] = srv.lease.Fill.Replace(words[i])
		}
	}

	if cmd = exec.Command(v.path, args...); v.binary == nil {
		cmd = srv.lease.Shell(strings.TrimSpace(v.line), args...)
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, s.log, s.log
	// The runtime counts its cores before the process can be pinned, and older
	// releases ignore a quota.
	if cores := s.place.Cores; cores > 0 && cores < runtime.NumCPU() && os.Getenv("GOMAXPROCS") == "" {
		env = append(env, "GOMAXPROCS="+strconv.Itoa(cores))
	}
	cmd.Env = slices.Concat(env, own, given, srv.lease.Env)
	return cmd, nil
}

// freePort checks that a port can be bound, or with zero finds one that can.
func freePort(port int) (int, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback), Port: port})
	if err != nil {
		return 0, err
	}
	address, _ := l.Addr().(*net.TCPAddr)
	return address.Port, l.Close()
}

// lostPort reports whether a server that has ended never got its port.
func (srv *server) lostPort() bool {
	_, err := freePort(srv.port)
	// The other program may have let go of it again.
	return err != nil || strings.Contains(srv.Output(), strconv.Itoa(srv.port)+": bind:")
}

// cpu is the processor time that the process and its children have used, or zero where that
// cannot be seen.
func (srv *server) cpu() time.Duration {
	if srv == nil {
		return 0
	}
	used, _ := srv.TreeCPU()
	return used
}

// helped reports whether other processes may be working for the server.
func (srv *server) helped(ctx context.Context) (bool, error) {
	if srv.probe != nil {
		return srv.probe.Helped(ctx)
	}
	sockets, seen := srv.Sockets()
	return !seen || len(sockets.Peers) > 0 || len(srv.TreePids()) > 1, nil
}

// ports lists the ports on which the server listens. If that cannot be seen, it
// assumes the assigned port.
func (srv *server) ports(ctx context.Context) ([]int, error) {
	if srv.probe != nil {
		return srv.probe.Ports(ctx)
	}
	if sockets, seen := srv.Sockets(); seen {
		return sockets.Ports, nil
	}
	return []int{srv.port}, nil
}

func (srv *server) exited(within time.Duration) bool {
	select {
	case <-srv.Done():
	case <-time.After(within):
	}
	select {
	case <-srv.Done():
		return true
	default:
		return false
	}
}

// stop ends the process, and returns the CPU time that it used to shut down.
func (srv *server) stop(grace time.Duration) time.Duration {
	before, seen := srv.TreeCPU()
	srv.Stop(grace)
	srv.release()
	if !seen {
		return 0
	}
	return max(0, srv.cpu()-before)
}

var errExited = errors.New("the server exited")

// withLog says what became of a server that caused err, and quotes its output.
func (s *subject) withLog(srv *server, err error) error {
	if srv.exited(exitNotice) {
		when := "before it was ready"
		if srv.url != "" {
			when = "while in use"
		}
		err = fmt.Errorf("%w %s (%s)", errExited, when, srv.status())
	}
	return s.quoteLog(srv, err)
}

func (s *subject) quoteLog(srv *server, err error) error {
	if log := proc.Quote(srv.Output()); log != "" {
		if s.spec.Load.Journey != nil { // any generated word may be a captured token
			log = redact.Response(log)
		}
		err = fmt.Errorf("%w\nThe server's output:\n%s", err, log)
	}
	return err
}

func (srv *server) status() string {
	if err := srv.Err(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}
