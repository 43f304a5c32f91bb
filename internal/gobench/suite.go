package gobench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/redact"
)

// buildAll builds every suite. It returns, by suite and side, the template for its
// benchmarks' entries, and by suite any error.
func (p *planner) buildAll(ctx context.Context, suites []suite) ([][]entry, []error) {
	templates, errs := make([][]entry, len(suites)), make([]error, len(suites))
	p.compileTogether(ctx, suites)
	var all errgroup.Group
	all.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range suites {
		templates[i] = make([]entry, len(p.sides))
		all.Go(func() error {
			p.status("building " + s.importPath)
			g, building := errgroup.WithContext(ctx)
			for side, c := range s.copies {
				if c != nil {
					g.Go(func() (err error) {
						templates[i][side], err = p.build(building, p.sides[side].For(c.pkg), c.pkg)
						templates[i][side].command.supply = p.supplies[p.sides[side]]
						return err
					})
				}
			}
			errs[i] = g.Wait()
			return nil
		})
		if i == 0 {
			_ = all.Wait() // the rest then find most of what they need in Go's cache
		}
	}
	_ = all.Wait() // none fails
	return templates, errs
}

// compileTogether compiles all the suites of each side and module at once.
func (p *planner) compileTogether(ctx context.Context, suites []suite) {
	packages := map[*build.Side][]build.Package{}
	for _, s := range suites {
		for i, c := range s.copies {
			if c != nil {
				side := p.sides[i].For(c.pkg)
				packages[side] = append(packages[side], c.pkg)
			}
		}
	}
	p.status("building")
	var compiling sync.WaitGroup
	for side, list := range packages {
		if overlay, err := probe.Bench(side.GOROOT, runtime.GOOS); err == nil {
			compiling.Go(func() { side.CompileTests(ctx, list, overlay) })
		}
	}
	compiling.Wait()
}

// explore returns each side's benchmarks.
func (p *planner) explore(ctx context.Context, s suite, templates []entry) (_ [][]item, err error) {
	items := make([][]item, len(p.sides))
	for i, e := range templates {
		if e.binary == nil {
			continue
		}
		if e.command.path, err = e.binary.Link(ctx, 0); err != nil {
			return nil, err
		}
		find := discover
		if e.unprobed != "" {
			find = discoverUnprobed
		}
		benchmarks, err := find(ctx, e.command, cmp.Or(p.Bench, "."), p.status)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.TrimSpace(s.importPath+" "+p.sides[i].Name), err)
		}
		for n := range benchmarks {
			e.found, e.earlier = benchmarks[n], benchmarks[:n]
			if len(p.CPU) == 0 {
				items[i] = append(items[i], item{caseName(e.name), e})
			}
			for _, e.procs = range p.CPU {
				items[i] = append(items[i], item{fmt.Sprintf("%s/cpu=%d", caseName(e.name), e.procs), e})
			}
		}
		if items[i], err = p.keepOnly(items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// build builds a package's test binary on one side, and returns the template for
// its benchmarks' entries.
func (p *planner) build(ctx context.Context, side *build.Side, pkg build.Package) (entry, error) {
	var e entry
	var path string
	link := func(overlay map[string][]byte) (err error) {
		if e.binary, err = side.Build(ctx, build.Target{Package: pkg, Test: true, Overlay: overlay}); err == nil {
			path, err = e.binary.Link(ctx, 0)
		}
		return err
	}
	overlay, err := probe.Bench(side.GOROOT, runtime.GOOS)
	if err == nil {
		err = link(overlay)
	}
	// If it builds without the probe, the probe was at fault. If not, show that error.
	if err != nil {
		if err := link(nil); err != nil {
			return entry{}, err
		}
		e.unprobed = "twinlap's probe does not fit " + side.Record.Go
	}
	// Even under a tiny budget, a busy machine must be able to start a process.
	const leastPatience = 10 * time.Second
	e.command = command{
		path: path, dir: pkg.Dir, env: side.Environ(), args: slices.Concat(p.Args, side.Args),
		patience: max(p.Patience, leastPatience),
	}
	redact.Args(p.Args)
	return e, nil
}

// warnOfEdits marks the variants whose benchmark is not the baseline's: a change
// in its time may then be a change in what it does.
func (s suite) warnOfEdits(g *group) {
	text := func(e *entry) string {
		at := slices.IndexFunc(s.copies, func(c *suiteCopy) bool { return c != nil && c.label == e.label })
		return s.copies[at].source.text(e.name)
	}
	baseline := text(g.entries[0])
	for _, e := range g.entries[1:] {
		if text(e) != baseline {
			e.warning = "the benchmark's own source changed, so the two sides may do different work; " +
				"--bench-from head runs the newer test files on both"
		}
	}
}
