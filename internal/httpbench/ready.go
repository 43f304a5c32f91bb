package httpbench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/twinlap/twinlap/internal/load/grpc"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// DefaultStartTimeout is the wait for a server to be ready, and again for --setup.
	DefaultStartTimeout = 30 * time.Second
	// wrongPortTimeout cuts that wait short for a server that listens elsewhere,
	// which is the commonest mistake.
	wrongPortTimeout = 5 * time.Second
	portAdvice       = "it must listen on $PORT, or on {port} in an --arg or --server-command"
)

var errNotReady = errors.New("not ready")

// prepare takes a process from its start to where it can be loaded.
func (s *subject) prepare(ctx context.Context, srv *server, patience time.Duration) error {
	limit := cmp.Or(s.spec.Server.StartTimeout, DefaultStartTimeout)
	wait := min(limit, cmp.Or(patience, limit))
	starting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err := s.awaitReady(starting, srv)
	if err != nil && starting.Err() != nil {
		return fmt.Errorf("%w after %v: %w; if it needs longer, raise --start-timeout", errNotReady, wait.Round(time.Millisecond), err)
	}
	if err != nil || s.spec.Server.Setup == "" {
		return err
	}
	settingUp, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return s.setUp(settingUp, srv)
}

func (s *subject) awaitReady(ctx context.Context, srv *server) error {
	if srv.probe != nil {
		if err := srv.probe.Handshake(ctx); err != nil {
			return fmt.Errorf("its main package did not start: %w", err)
		}
	}
	if cpus := s.place.Server; cpus != nil {
		if err := srv.Pin(cpus); err != nil {
			return err
		}
	}
	var elsewhere time.Time
	err := srv.poll(ctx, func() (final bool, err error) {
		ports, err := srv.findPort(ctx)
		if srv.url != "" || err != nil {
			return true, err
		}
		if len(ports) == 0 {
			return false, errors.New("the server does not listen; " + portAdvice)
		}
		if elsewhere.IsZero() {
			elsewhere = time.Now()
		}
		err = fmt.Errorf("the server listens on port %s, not on %d; %s", strings.Trim(fmt.Sprint(ports), "[]"), srv.port, portAdvice)
		if s.spec.Server.StartTimeout == 0 && time.Since(elsewhere) > wrongPortTimeout {
			return true, fmt.Errorf("%w; if it opens that one over %v later, give --start-timeout", err, wrongPortTimeout)
		}
		return false, err
	})
	if err != nil {
		return err
	}
	return srv.poll(ctx, func() (bool, error) {
		err := s.askReady(ctx, srv)
		return err == nil, err
	})
}

// askReady asks a server that listens whether it is ready, where there is a way to.
func (s *subject) askReady(ctx context.Context, srv *server) (err error) {
	path, isGRPC := s.spec.Server.Ready, s.spec.Call.Given()
	if isGRPC && (path == "" || path == grpc.HealthPath) {
		return grpc.NotReady(ctx, s.spec.Load, srv.url)
	}
	if path != "" {
		_, err = s.client.Get(ctx, srv.url+path, s.spec.Load.Headers)
	}
	if err != nil && isGRPC {
		err = fmt.Errorf("%w; --ready is an HTTP/1.1 GET, so leave it out for a server that speaks only gRPC", err)
	}
	return err
}

// poll calls try until it is final, and returns its last error.
func (srv *server) poll(ctx context.Context, try func() (final bool, err error)) error {
	var last error
	for {
		final, err := try()
		if ctx.Err() != nil {
			return cmp.Or(last, ctx.Err())
		}
		if final {
			return err
		}
		last = err
		// A quick start is seen quickly, and a slow one is not pestered.
		if srv.exited(time.Millisecond + time.Since(srv.started)/20) {
			return errExited
		}
	}
}

// findPort sets the server's URL if it listens on its port. Otherwise it returns
// the other ports that it has bound. The socket must be its own, so that
// no request goes to a program that took the port first.
func (srv *server) findPort(ctx context.Context) ([]int, error) {
	for _, host := range []string{loopback, "::1"} {
		address := net.JoinHostPort(host, strconv.Itoa(srv.port))
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			continue
		}
		_ = conn.Close()
		ports, err := srv.ports(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ports, srv.port) {
			return nil, fmt.Errorf("port %d is held by another process; if the server listens in a child, use --server-command; if in a container, start it yourself and compare URLs", srv.port)
		}
		srv.url = "http://" + address
		return nil, nil
	}
	// Most servers listen within 100 ms, so do not look for other ports before then.
	if time.Since(srv.started) < 100*time.Millisecond {
		return nil, nil
	}
	ports, err := srv.ports(ctx)
	return slices.DeleteFunc(ports, func(port int) bool { return port == srv.port }), err
}

// setUp runs --setup, and keeps the header lines that it prints.
func (s *subject) setUp(ctx context.Context, srv *server) error {
	var stdout bytes.Buffer // not quoted in errors: it is where the credentials are
	cmd := proc.Shell(s.spec.Server.Setup)
	cmd.Dir, cmd.Stdout = s.spec.Source.Dir, &stdout
	cmd.Env = append(os.Environ(), "URL="+srv.url, "DATA="+srv.dir)
	cmd.Env = append(cmd.Env, srv.lease.Env...)
	_, err := proc.Run(ctx, cmd)

	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), stdout.String())
	for line := range strings.Lines(text) {
		if h, err := targets.ParseHeader(strings.TrimSpace(line)); err == nil {
			srv.headers = append(srv.headers, h)
			redact.Header(h.Name, h.Value)
		}
	}
	var failed *proc.Error
	switch {
	case errors.As(err, &failed):
		return errors.New(strings.TrimSpace(fmt.Sprintf("--setup failed: %v\n%s", failed.Err, proc.Quote(redact.Known(failed.Output)))))
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("--setup did not end in time; if it needs longer, raise --start-timeout")
	}
	return err
}
