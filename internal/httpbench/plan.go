package httpbench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Tail latency is far noisier than throughput, so its margin is wider.
const (
	closedMargin = 0.02
	openMargin   = 0.10
)

// Plan builds the servers and lists the cases. It measures nothing.
func Plan(ctx context.Context, b *build.Builder, provider *provision.Provider, spec Spec, status func(string)) (compare.Plan, error) {
	if spec.open() {
		spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.P99), cmp.Or(spec.Margin, openMargin)
	}
	spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.SecPerOp), cmp.Or(spec.Margin, closedMargin)
	if err := spec.check(); err != nil {
		return compare.Plan{}, err
	}
	if spec.Server.Package == "" {
		c := newCase(spec, "", cmp.Or(spec.Name, "URLs"), variantsOf(spec, program{}))
		return compare.Plan{Cases: []compare.Case{c}}, nil
	}

	status("building " + spec.Server.Package)
	programs, err := buildPrograms(ctx, b, spec)
	if err != nil {
		return compare.Plan{}, err
	}
	var plan compare.Plan
	for _, p := range programs {
		plan.Builds = append(plan.Builds, p.side.Record)
		plan.Warnings = append(plan.Warnings, p.side.Warnings...)
	}
	pkg := programs[len(programs)-1].importPath
	if len(programs) == 1 {
		plan.Cases = []compare.Case{newCase(spec, pkg, cmp.Or(spec.Name, path.Base(pkg)), variantsOf(spec, programs[0]))}
		return plan, nil
	}
	for _, v := range spec.Variants {
		var variants []*variant
		for _, p := range programs {
			side := &variant{Variant: v, program: p}
			side.Name = p.side.Name
			variants = append(variants, side)
		}
		name := strings.TrimSpace(spec.Name + " " + v.Name)
		if len(spec.Variants) == 1 {
			name = cmp.Or(spec.Name, v.Name)
		}
		plan.Cases = append(plan.Cases, newCase(spec, pkg, name, variants))
	}
	return plan, nil
}

// program is a server's main package as one side has built it.
type program struct {
	importPath string
	side       *build.Side
	binary     *build.Binary
}

func buildPrograms(ctx context.Context, b *build.Builder, spec Spec) ([]program, error) {
	sides, err := b.Sides(ctx, spec.Source)
	if err != nil {
		return nil, err
	}
	programs := make([]program, len(sides))
	for i, side := range sides {
		pkg, err := mainPackage(ctx, side, spec.Server.Package)
		if err != nil {
			return nil, err
		}
		// A package that is named by its files is built from those alone.
		pkg.GoFiles = append(slices.Clip(pkg.GoFiles), probe.ServerFile)
		overlay := map[string][]byte{filepath.Join(pkg.Dir, probe.ServerFile): probe.ServerSource}
		binary, err := side.Build(ctx, build.Target{Package: pkg, Overlay: overlay})
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(spec.Server.Package, ".go") {
			pkg.ImportPath = filepath.ToSlash(spec.Server.Package)
		}
		programs[i] = program{pkg.ImportPath, side, binary}
	}
	return programs, nil
}

func mainPackage(ctx context.Context, side *build.Side, pattern string) (build.Package, error) {
	packages, err := side.Packages(ctx, []string{pattern})
	if err != nil && !usage.Is(err) {
		return build.Package{}, err
	}
	// Go has a cmd/api of its own, which holds only tests.
	packages = slices.DeleteFunc(packages, func(p build.Package) bool { return p.Name != "main" || len(p.GoFiles) == 0 })
	if len(packages) == 1 {
		return packages[0], nil
	}
	if info, statErr := os.Stat(filepath.Join(side.Dir, pattern)); statErr == nil && info.IsDir() && !strings.HasPrefix(pattern, ".") {
		return build.Package{}, usage.Errorf("server %s is read as an import path; for the folder, write ./%[1]s", pattern)
	}
	return build.Package{}, cmp.Or(err,
		usage.Errorf("server %s matches %d main packages in %s; name exactly one, such as ./cmd/server", pattern, len(packages), side.Name))
}

func variantsOf(spec Spec, p program) []*variant {
	variants := make([]*variant, len(spec.Variants))
	for i, v := range spec.Variants {
		variants[i] = &variant{Variant: v, program: p}
	}
	return variants
}

func newCase(spec Spec, pkg, name string, variants []*variant) compare.Case {
	c := compare.Case{Level: result.HTTP, Package: pkg, Name: name, Primary: spec.Primary, Margin: spec.Margin, Vouched: spec.Slice > 0}
	uses := map[string]int{}
	for i, v := range variants {
		// Naming one URL twice is how a user checks the method.
		if uses[v.Name]++; uses[v.Name] > 1 {
			v.Name = fmt.Sprintf("%s (%d)", v.Name, uses[v.Name])
		}
		v.index = i
		c.Variants = append(c.Variants, v.Name)
	}
	c.Subject = newSubject(spec, variants)
	return c
}

func (s Spec) open() bool { return s.Load.Rate.Mean() > 0 }

func (s Spec) connections() int { return cmp.Or(s.Load.Connections, load.DefaultConnections) }

// check finds the mistakes that can be seen without building anything.
func (s Spec) check() error {
	built := s.Server.Package != ""
	bySource := s.Source.Base != "" || len(s.Source.Variants) > 1
	switch {
	case !built && (bySource || len(s.Source.Variants) > 0 || s.Source.Head != "" || s.Source.Prepare != ""):
		return usage.Errorf("--base, --head, --variant and --prepare need --server, the main package to build")
	case len(s.Variants) == 0, len(s.Variants) == 1 && !bySource:
		return usage.Errorf("nothing to compare: give two URLs, or --server with two paths, with --base or with two --variant; to load one URL, use twinlap load")
	case s.Load.Rate.From != s.Load.Rate.To:
		return usage.Errorf("variants are compared at one steady rate; give --rate a single number")
	case s.open() && s.Primary == result.SecPerOp:
		return usage.Errorf("at a fixed rate all variants have the same %s; leave out the rate, or compare %s or %s", result.SecPerOp, result.P99, result.CPUPerOp)
	case !slices.Contains(units, s.Primary):
		return usage.Errorf("servers report no %q; --metric must be one of %s", s.Primary, strings.Join(units, ", "))
	case len(s.Bystander) > 0 && (!s.open() || s.BackgroundRate <= 0):
		return usage.Errorf("bystander requests need a rate of their own and one for the variants' requests")
	case built && s.Load.UnixSocket != "":
		return usage.Errorf("a --server is reached on $PORT; to use --unix-socket, start the server yourself and give URLs")
	case s.Server.Ready != "" && !strings.HasPrefix(s.Server.Ready, "/"):
		return usage.Errorf("--ready takes a path, such as /healthz")
	}
	if s.Server.Data != "" {
		if err := checkData(s.Server.Data); err != nil {
			return usage.Errorf("--data: %w", err)
		}
	}
	return s.CheckRequests()
}

// CheckRequests finds the mistakes in what is to be sent.
func (s Spec) CheckRequests() (err error) {
	for _, v := range s.Variants {
		plan := s.Load
		plan.Targets = slices.Concat(v.Targets, s.Bystander)
		if s.Server.Package != "" {
			if plan, err = plan.At("http://" + loopback); err != nil {
				return err
			}
		}
		if err := plan.Check(); err != nil {
			return err
		}
	}
	return nil
}
