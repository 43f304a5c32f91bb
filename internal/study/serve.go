package study

import (
	"context"
	"slices"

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
}

// Service describes the study's server, if it has one.
func (f *File) Service() (Service, error) {
	if !f.Server.Package.given() {
		return Service{}, usage.Errorf("study %s has no server, only benchmarks; 'twinlap study' runs those", f.Name)
	}
	s := Service{Port: f.Server.Port, Options: make(map[string]string)}
	for name, help := range f.Server.Options {
		s.Options[name] = help.text
	}
	for _, spec := range f.Study(nil).HTTP {
		for _, v := range spec.Variants {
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
	server := f.server()
	server.Args = slices.Concat(server.Args, args)
	return httpbench.Serve(ctx, b, f.code, server, opts)
}
