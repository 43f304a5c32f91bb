package study

import (
	"context"
	"io"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/usage"
)

// Service is what a study's server offers to other clients.
type Service struct {
	// Port is where it listens unless told otherwise; zero is any free port.
	Port int
	// Options maps the names of its flags to their help.
	Options map[string]string
	// Routes holds a method and a path for each request that the study sends.
	Routes [][2]string

	server httpbench.Server
}

// Service describes the study's server, if it has one.
func (f *File) Service() (Service, error) {
	s := f.service
	if s.server.Package == "" {
		return s, usage.Errorf("study %s has no server, only benchmarks; 'twinlap study' runs those", f.Name)
	}
	for _, part := range f.parts() {
		if part.HTTP == nil {
			continue
		}
		for _, v := range part.HTTP.Variants {
			s.Routes = appendNew(s.Routes, [][2]string{{v.Targets[0].Method, v.Targets[0].URL}})
		}
	}
	return s, nil
}

// Serve runs the study's server, with args after its own, until ctx ends.
func (f *File) Serve(ctx context.Context, args []string, opts httpbench.Serving) error {
	b, err := build.New(0)
	if err != nil {
		return err
	}
	defer b.Close()
	server := f.service.server
	server.Args = slices.Concat(server.Args, args)
	if f.needsPostgres() && f.MissingPostgres() == nil {
		server.Provision.Postgres = true
	}
	server.Provision.Log = opts.Log
	log := &flagWatch{Writer: opts.Log}
	ready := opts.Ready
	opts.Log, opts.Ready = log, func(url string) {
		log.serving.Store(true)
		ready(url)
	}
	err = httpbench.Serve(ctx, b, build.Selection{Dir: f.Dir, Variants: f.builds}, server, opts)
	if log.refused.Load() && !log.serving.Load() {
		return usage.Errorf("the server of %s refused an argument; its own message is above", f.Name)
	}
	return err
}

// flagWatch passes a server's log on, and notes a complaint of package flag or
// pflag. The exit status cannot tell: theirs is 2, but so is that of a panic.
type flagWatch struct {
	io.Writer
	serving, refused atomic.Bool
}

func (w *flagWatch) Write(data []byte) (int, error) {
	if !w.serving.Load() && flagComplaint.Match(data) {
		w.refused.Store(true)
	}
	return w.Writer.Write(data)
}

var flagComplaint = regexp.MustCompile(`(?m)^(invalid (boolean )?(value|argument) ".*" for |flag provided but not defined|flag needs an argument|unknown flag)`)
