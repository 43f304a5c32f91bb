package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/usage"
)

// Package is a Go package as one side has it.
type Package struct {
	ImportPath, Name, Dir string
	// GoFiles and TestFiles are names within Dir. They include cgo files and
	// external tests, and leave out what build constraints exclude.
	GoFiles, TestFiles []string
	// Folder names it as a command line would, as in "./parser" or ".". Outside
	// the repository it is the import path.
	Folder string

	// side is set for a package of another module than the side's own.
	side *Side
	// err is why the package cannot be built, if that is known already.
	err error
}

// listing is the answer of `go list`.
type listing struct {
	packages []Package
	// missing holds, by pattern, why it names no package.
	missing map[string]string
	// passedOver is true if the patterns reach only modules without benchmarks.
	passedOver bool
}

// listed is what `go list` prints of one package.
type listed struct {
	ImportPath, Name, Dir                        string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Match                                        []string
	DepOnly, Standard                            bool
	Error                                        *struct{ Err string }
}

const listedFields = "ImportPath,Name,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Match,DepOnly,Standard,Error"

// Packages returns the packages that the patterns match, as `go test` reads
// them, and those of other modules that a path leads into. A path that ends in
// "/..." also covers the modules below it that have benchmarks.
// What only other sides have is left out; what none has is an error.
func (s *Side) Packages(ctx context.Context, patterns []string) ([]Package, error) {
	own, err := s.list(ctx, patterns)
	if err != nil {
		return nil, err
	}
	if len(own.missing) == 0 && len(own.packages) > 0 {
		return slices.Clone(own.packages), nil
	}
	missing, found := maps.Clone(own.missing), false
	for _, sibling := range s.siblings {
		if sibling.omitted {
			continue
		}
		other, err := sibling.list(ctx, patterns)
		if err != nil {
			return nil, err
		}
		found = found || len(other.packages) > 0
		for pattern := range missing {
			// Keep the last side's message, which names the user's own paths.
			if missing[pattern] = other.missing[pattern]; missing[pattern] == "" {
				delete(missing, pattern)
			}
		}
	}
	if len(missing) > 0 {
		return nil, usage.Errorf("%s", strings.Join(slices.Sorted(maps.Values(missing)), "\n"))
	}
	if !found && !own.passedOver {
		return nil, usage.Errorf("%s matches no Go package; run twinlap where `go list` finds one", strings.Join(patterns, " "))
	}
	return slices.Clone(own.packages), nil
}

// list asks each module that the patterns reach.
func (s *Side) list(ctx context.Context, patterns []string) (*listing, error) {
	queries, missing := s.route(patterns)
	answers := make([]*listing, len(queries))
	group, needed := errgroup.WithContext(ctx)
	for i, q := range queries {
		group.Go(func() error {
			return s.builder.job(needed, func() (err error) {
				answers[i], err = s.answer(needed, q)
				if err != nil && q.benchmarkFiles != nil && needed.Err() == nil {
					answers[i], err = &listing{packages: []Package{s.unlisted(q, err)}}, nil
				}
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, s.failed(err)
	}
	all := &listing{missing: missing, passedOver: len(queries) == 0}
	seen := make(map[string]bool)
	for _, answer := range answers {
		maps.Copy(all.missing, answer.missing)
		for _, pkg := range answer.packages {
			// In a workspace, an import path and a folder may name the same package.
			if !seen[pkg.Dir] {
				all.packages, seen[pkg.Dir] = append(all.packages, pkg), true
			}
		}
	}
	return all, nil
}

func (s *Side) answer(ctx context.Context, q *query) (*listing, error) {
	if q.module == "" {
		return s.goList(ctx, q.patterns)
	}
	m, err := s.inModule(ctx, q.module)
	var found *listing
	if err == nil {
		found, err = m.goList(ctx, q.patterns)
	}
	if err != nil {
		return nil, fmt.Errorf("module %s: %w", dotted(s.Dir, q.module), err)
	}
	// Sides that build alike share what was found, but not their environments.
	l := &listing{packages: slices.Clone(found.packages), missing: make(map[string]string)}
	for i := range l.packages {
		l.packages[i].side = m
	}
	for pattern, why := range found.missing {
		l.missing[dotted(s.Dir, filepath.Join(q.module, pattern))] = why
	}
	return l, nil
}

func (s *Side) goList(ctx context.Context, patterns []string) (*listing, error) {
	args := slices.Concat([]string{"list", "-e", "-buildvcs=false", "-json=" + listedFields}, s.Flags, []string{"-pgo=off"})
	if s.source.copied() {
		args = append(args, "-deps") // to see that none of them leads back to the original
	}
	args = slices.Concat(args, []string{"--"}, patterns)
	return s.builder.listings.get(fmt.Sprintf("%s %q %q", s.inputs(), s.Dir, args), func() (*listing, error) {
		out, err := proc.Run(ctx, s.tool.command(args...))
		if err != nil {
			return nil, err
		}
		return s.readListing(out)
	})
}

func (s *Side) readListing(out []byte) (*listing, error) {
	l := &listing{missing: make(map[string]string)}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		if s.leaks(p) {
			return nil, fmt.Errorf("package %s would be built from %s, not from this side's own files; "+
				"look for a go.work file or a replace directive that leads there, or set GOWORK=off", p.ImportPath, p.Dir)
		}
		pkg := Package{
			ImportPath: p.ImportPath, Name: p.Name, Dir: p.Dir,
			GoFiles: slices.Concat(p.GoFiles, p.CgoFiles), TestFiles: slices.Concat(p.TestGoFiles, p.XTestGoFiles),
		}
		switch {
		case p.DepOnly:
		case p.Error != nil && len(pkg.GoFiles)+len(pkg.TestFiles) == 0:
			l.missing[strings.Join(p.Match, " ")] = strings.ReplaceAll(p.Error.Err, s.source.root, s.source.originRoot)
		default:
			// Any other error is left for the compiler, which explains it better.
			pkg.Folder = s.folder(p)
			l.packages = append(l.packages, pkg)
		}
	}
	return l, nil
}

func (s *Side) folder(p listed) string {
	dir := resolved(p.Dir)
	rel, inside := within(s.source.root, dir)
	if _, cached := within(resolved(s.tool.settings["GOMODCACHE"]), dir); !inside || cached || p.Standard || hasElement(rel, "vendor") {
		return p.ImportPath
	}
	return dotted(resolved(s.Dir), dir)
}

// leaks reports whether a copy of the source takes p from the original. Both
// sides would then run the same code, and seem equally fast.
func (s *Side) leaks(p listed) bool {
	if !s.source.copied() || p.Dir == "" || p.Standard && p.DepOnly {
		return false
	}
	dir := resolved(p.Dir)
	// Some CI systems want caches to lie inside the repository.
	for _, cache := range []string{s.builder.dir, resolved(s.tool.settings["GOMODCACHE"])} {
		if _, cached := within(cache, dir); cached {
			return false
		}
	}
	_, original := within(s.source.originRoot, dir)
	return original
}

// arguments names the package on the go command's line.
func (p Package) arguments(test bool) []string {
	if p.ImportPath != "command-line-arguments" {
		return []string{p.ImportPath}
	}
	files := slices.Clone(p.GoFiles)
	if test {
		files = append(files, p.TestFiles...)
	}
	for i, name := range files {
		files[i] = filepath.Join(p.Dir, name)
	}
	return files
}
