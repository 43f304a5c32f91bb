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
	// oneOfMany is true when there are other packages, whose benchmarks may have the same names.
	oneOfMany bool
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
		var copies []*suiteCopy
		for _, pkg := range packages {
			if source := parseTests(pkg); source.mayHold(match) {
				copies = append(copies, &suiteCopy{label: p.sides[i].Name, pkg: pkg, source: source})
			}
		}
		// Match by folder first, which survives a renamed module, and then by import
		// path, which survives a moved one.
		copies = pair(suites, i, copies, func(s suite, pkg build.Package) bool { return s.folder == pkg.Folder })
		copies = pair(suites, i, copies, func(s suite, pkg build.Package) bool { return s.importPath == pkg.ImportPath })
		for _, c := range copies {
			s := suite{copies: make([]*suiteCopy, len(p.sides))}
			s.add(i, c)
			suites = append(suites, s)
		}
	}
	for i := range suites {
		suites[i].oneOfMany = len(suites) > 1
	}
	return suites, nil
}

// pair adds a side's copies to the suites that they match, and returns the rest.
func pair(suites []suite, side int, copies []*suiteCopy, matches func(suite, build.Package) bool) (rest []*suiteCopy) {
	for _, c := range copies {
		if at := slices.IndexFunc(suites, func(s suite) bool { return s.copies[side] == nil && matches(s, c.pkg) }); at >= 0 {
			suites[at].add(side, c)
		} else {
			rest = append(rest, c)
		}
	}
	return rest
}

// add stores a side's copy and takes its names, so that the last side names the suite.
func (s *suite) add(side int, c *suiteCopy) {
	s.copies[side], s.importPath, s.folder = c, c.pkg.ImportPath, c.pkg.Folder
}
