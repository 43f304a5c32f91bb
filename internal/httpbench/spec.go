// Package httpbench makes a server under load into a variant that compare can
// measure. It builds and starts the server, or uses one that already runs.
package httpbench

import (
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/grpc"
	"github.com/twinlap/twinlap/internal/provision"
)

// Spec describes one case: a workload and the variants that meet it.
//
// When Source names several revisions or settings, those are the variants, and
// each of Variants is a case of its own.
type Spec struct {
	// Name is the name of the case. It may end in "/key=value" elements.
	Name   string
	Source build.Selection
	// Server says what to build and start. Unless it is Started, the
	// targets hold the full URLs of servers that already run.
	Server   Server
	Variants []Variant

	// Load holds the connections, rate, shared headers and the like. Its
	// targets, duration and request count are not used.
	Load load.Plan
	// Call, if given, makes the targets gRPC calls. Each variant's server may have its own schema.
	Call grpc.Call
	// Bystander, when set, is what is measured, at Load.Rate. Each variant's own
	// targets are then sent beside it at BackgroundRate, and are not measured.
	Bystander      []load.Target
	BackgroundRate float64
	// AnySize lets a variant answer a much smaller body than the baseline, or
	// another Content-Type.
	AnySize bool

	// Slice and Warmup, when not zero, replace the lengths that a pilot chooses.
	Slice, Warmup time.Duration

	// Primary and Margin are sec/op and 2% when zero, or p99-sec and 10% with a rate.
	Primary string
	Margin  float64

	// Sent, if set, is shown each slice of load once it is over, warm-ups too.
	Sent func(caseName, variant string, slice *load.Tally)
}

// Server is a main package or a command, and the way to run it. In Args and Env, {port} is
// replaced by a free port, which is also in $PORT, and {dir} by the copy of Data.
type Server struct {
	// Package is an import path, or a path relative to Source.Dir.
	Package string
	// Commands are shell lines. Where there are several, or a Package too, they are the variants.
	Commands []string
	Args     []string
	// Env holds NAME=value pairs. They are never saved, and their values are
	// blanked in whatever is quoted from the server's log.
	Env []string
	// Data is a folder that is copied afresh for every process.
	Data string
	// Provision is what each process needs set up, such as a database.
	Provision provision.Spec
	// Ready is a path that answers 2xx once the server is ready.
	Ready string
	// Setup is a shell command that runs once each process is ready, with its
	// address in $URL. Header lines that it prints are sent with every request.
	Setup string
	// StartTimeout bounds the wait for readiness; it is 30 s when zero.
	StartTimeout time.Duration
	// CPUs is how many cores the server gets to itself; zero chooses.
	CPUs int
}

// Started reports whether twinlap starts the server.
func (s Server) Started() bool { return s.programs() > 0 }

func (s Server) programs() int {
	if s.Package != "" {
		return 1 + len(s.Commands)
	}
	return len(s.Commands)
}

// Variant is one way to use the server. The first is the baseline.
type Variant struct {
	Name string
	// Targets are sent in turn. Repeat one to give it more weight in a mix. For
	// a server that is built here, their URLs are paths.
	Targets []load.Target
	// Args and Env are added to the server's.
	Args, Env []string
	// Debug is the URL under which a running server has vars and pprof.
	Debug string
}
