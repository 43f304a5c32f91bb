package settings

import (
	"context"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/grpc"
	"github.com/twinlap/twinlap/internal/usage"
)

// grpcCall is --grpc and what goes with it.
type grpcCall struct {
	grpc.Call    // set by prepare
	set          *Set
	method       string
	protos, dirs []string
}

func (g *grpcCall) declare(s *Set) {
	g.set = s
	s.StringVar(&g.method, "grpc", "", "call this gRPC `METHOD`, written pkg.Service/Method; the body is its message in JSON")
	s.mark(name, "grpc")
	s.StringArrayVar(&g.protos, "proto", nil, "take the schema from this .proto `FILE` or descriptor set (repeatable; default: ask the server)")
	s.StringArrayVar(&g.dirs, "proto-path", nil, "look for imports in this `DIR` first (repeatable)")
	s.mark(path, "proto", "proto-path")
}

// prepare sets g.Call if --grpc was given, and switches p to HTTP/2.
func (g *grpcCall) prepare(p *load.Plan, r *request) (err error) {
	switch {
	case len(g.protos) == 0 && len(g.dirs) > 0:
		return usage.Errorf("--proto-path needs --proto, the file that defines the service")
	case g.method == "" && len(g.protos) > 0:
		return usage.Errorf("--proto needs --grpc, the method to call")
	case g.method == "":
		return nil
	case r.targetsFile != "" || g.set.Changed("journey"):
		return usage.Errorf("--grpc takes a server's address, as in localhost:50051, and no list of requests or journey")
	case r.method != "" && r.method != "POST":
		return usage.Errorf("a --grpc call is always a POST: leave out --method")
	case slices.ContainsFunc(p.Headers, func(h load.Header) bool {
		return strings.EqualFold(h.Name, "Content-Type") || strings.EqualFold(h.Name, "TE")
	}):
		return usage.Errorf("--grpc sets Content-Type and TE itself: leave out that header")
	}
	p.HTTP2 = true
	if g.Call, err = grpc.NewCall(g.method, r.content); err != nil || len(g.protos) == 0 {
		return err
	}
	return g.UseFiles(context.Background(), g.protos, g.dirs) // local files, which take no time to speak of
}
