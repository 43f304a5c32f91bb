package gobench

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/build"
)

// suite is one package, as each side has it.
type suite struct {
	importPath string
	// folder names it as a command line would, as in "./parser".
	folder string
	// among is true when there are other packages, whose benchmarks may have the same names.
	among bool
	// copies has one element for each side; it is nil where there is nothing to run.
	copies []*suiteCopy
}

type suiteCopy struct {
	label  string
	pkg    build.Package
	source testSource
}

func (p *planner) patterns() []string {
	if len(p.Packages) == 0 {
		return []string{"."}
	}
	return p.Packages
}

// suites lists the packages that may hold a wanted benchmark on some side.
func (p *planner) suites(ctx context.Context) ([]suite, error) {
	listed := make([][]build.Package, len(p.sides))
	g, ctx := errgroup.WithContext(ctx)
	for i, side := range p.sides {
		g.Go(func() (err error) {
			listed[i], err = side.Packages(ctx, p.patterns())
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}

	// A pattern without slashes is about top-level names alone, which the source shows.
	match := func(string) bool { return true }
	if !strings.Contains(p.Bench, "/") {
		match = regexp.MustCompile(p.Bench).MatchString
	}
	var suites []suite
	for i, packages := range listed {
		for _, pkg := range packages {
			source := parseTests(pkg)
			if !source.mayHold(match) {
				continue
			}
			at := slices.IndexFunc(suites, func(s suite) bool { return s.importPath == pkg.ImportPath })
			if at < 0 {
				at = len(suites)
				suites = append(suites, suite{importPath: pkg.ImportPath, copies: make([]*suiteCopy, len(p.sides))})
			}
			suites[at].copies[i] = &suiteCopy{label: p.sides[i].Name, pkg: pkg, source: source}
		}
	}
	for i := range suites {
		suites[i].among = len(suites) > 1
	}
	return suites, nil
}
