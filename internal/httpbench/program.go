package httpbench

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
)

// program is a server as one side starts it: a main package that was built, or a command line.
type program struct {
	// title is the package's import path, or the line as it may be saved.
	title  string
	side   *build.Side
	binary *build.Binary
	line   string
	source *provision.Source
}

// programsOf returns one program for each side, or one for each way to start a server.
func programsOf(ctx context.Context, b *build.Builder, provider *provision.Provider, spec Spec) (programs []program, err error) {
	sides, err := b.Sides(ctx, spec.Source)
	if err != nil {
		return nil, err
	}
	for _, side := range sides {
		source, err := provider.For(ctx, spec.Server.Provision, side)
		if err != nil {
			return nil, err
		}
		if spec.Server.Package != "" {
			p := program{side: side, source: source}
			if err := p.build(ctx, spec.Server.Package); err != nil {
				return nil, err
			}
			programs = append(programs, p)
		}
		for _, line := range spec.Server.Commands {
			programs = append(programs, program{title: redact.Command(line), side: side, line: line, source: source})
		}
	}
	return programs, nil
}

func (p *program) build(ctx context.Context, pattern string) error {
	pkg, err := p.side.MainPackage(ctx, "server", pattern)
	if err != nil {
		return err
	}
	if p.title = pkg.ImportPath; strings.HasSuffix(pattern, ".go") {
		p.title = filepath.ToSlash(pattern)
	}
	// A package that is named by its files is built from those alone.
	pkg.GoFiles = append(slices.Clip(pkg.GoFiles), probe.ServerFile)
	overlay := map[string][]byte{filepath.Join(pkg.Dir, probe.ServerFile): probe.ServerSource}
	p.binary, err = p.side.Build(ctx, build.Target{Package: pkg, Overlay: overlay})
	return err
}
