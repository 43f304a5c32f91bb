package httpbench

import (
	"context"
	"fmt"
	"io"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/usage"
)

// Serving says how a server is offered to other clients.
type Serving struct {
	// Port is on loopback; zero takes a free one.
	Port int
	// Log receives the server's output.
	Log io.Writer
	// Ready is called with the server's address once it answers.
	Ready func(url string)
}

// Serve builds a server and runs it, on all cores and unmeasured, until ctx or
// the server ends.
func Serve(ctx context.Context, b *build.Builder, source build.Selection, server Server, opts Serving) error {
	if _, err := freePort(opts.Port); err != nil {
		return usage.Errorf("%w; choose another with --port", err)
	}
	spec := Spec{Source: source, Server: server}
	var provider provision.Provider
	defer provider.Close()
	programs, err := programsOf(ctx, b, &provider, spec)
	if err != nil {
		return err
	}
	v := &variant{program: programs[0]}
	s := newSubject(spec, []*variant{v})
	s.place, s.port, s.log = proc.Placement{}, opts.Port, opts.Log
	if _, err := s.Link(ctx, 0, []int{0}); err != nil {
		return err
	}
	srv, err := s.startServer(ctx, v, 0)
	if err != nil {
		return err
	}
	defer srv.stop(stopGrace)

	opts.Ready(srv.url)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-srv.Done():
		return fmt.Errorf("%w (%s)", errExited, srv.status())
	}
}
