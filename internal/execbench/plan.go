package execbench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// side is where commands run, and what was built there.
type side struct {
	*build.Side
	env    []string
	source *provision.Source
	// pkg and binary are zero unless a program is built.
	pkg    build.Package
	binary *build.Binary
}

// Plan builds the program, if any, and lists the cases. It measures nothing.
func Plan(ctx context.Context, b *build.Builder, provider *provision.Provider, spec Spec, status func(string)) (plan compare.Plan, err error) {
	spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.SecPerOp), cmp.Or(spec.Margin, defaultMargin)
	if !slices.Contains(spec.units(), spec.Primary) {
		return plan, usage.Errorf("these commands report no %q; --metric must be one of %s", spec.Primary, strings.Join(spec.units(), ", "))
	}
	sides, err := findSides(ctx, b, spec)
	if err != nil {
		return plan, err
	}
	for _, s := range sides {
		if spec.needsSides() {
			plan.Builds, plan.Warnings = append(plan.Builds, s.Record), append(plan.Warnings, s.Warnings...)
		}
		if spec.Package != "" {
			status("building " + spec.Package)
			warnings, err := s.buildProgram(ctx, spec.Package)
			if plan.Warnings = append(plan.Warnings, warnings...); err != nil {
				return plan, err
			}
		}
		if s.source, err = provider.For(ctx, spec.Provision, s.Side); err != nil {
			return plan, err
		}
	}
	plan.Cases = cases(spec, sides)
	return plan, nil
}

func findSides(ctx context.Context, b *build.Builder, spec Spec) (sides []*side, err error) {
	if !spec.needsSides() {
		dir, err := filepath.Abs(spec.Source.Dir)
		here := &build.Side{Variant: build.Variant{Name: build.WorkingTree}, Dir: dir}
		return []*side{{Side: here, env: os.Environ()}}, err
	}
	found, err := b.Sides(ctx, spec.Source)
	for _, s := range found {
		if spec.Package == "" && len(s.Flags) > 0 {
			return nil, usage.Errorf("variant %q has build flags, which need --build; a command's own arguments go after --", s.Name)
		}
		sides = append(sides, &side{Side: s, env: s.Environ()})
	}
	return sides, err
}

func (s *side) buildProgram(ctx context.Context, pattern string) (warnings []string, err error) {
	if s.pkg, err = s.MainPackage(ctx, "--build", pattern); err != nil {
		return nil, err
	}
	target, unfit := s.probed(probe.CountFile)
	if unfit != nil {
		target, warnings = build.Target{Package: s.pkg}, []string{"allocations are not counted: " + unfit.Error()}
	}
	s.binary, err = s.Build(ctx, target)
	return warnings, err
}

// probed is the program with one of the probe's files.
func (s *side) probed(file string) (build.Target, error) {
	pkg := s.pkg
	// A package that is named by its files is built from those alone.
	pkg.GoFiles = append(slices.Clip(pkg.GoFiles), file)
	overlay, err := probe.Program(s.For(pkg).GOROOT, pkg.Dir, file)
	return build.Target{Package: pkg, Overlay: overlay}, err
}

func cases(spec Spec, sides []*side) (all []compare.Case) {
	names := commandNames(spec.Commands)
	newCase := func(name string, variants []*variant) compare.Case {
		c := compare.Case{Level: result.Exec, Package: sides[len(sides)-1].pkg.ImportPath, Name: name, Primary: spec.Primary, Margin: spec.Margin}
		if strings.HasSuffix(spec.Package, ".go") {
			c.Package = filepath.ToSlash(spec.Package)
		}
		for i, v := range variants {
			v.index, c.Variants = i, append(c.Variants, v.name)
		}
		c.Subject = &subject{spec: spec, variants: variants}
		return c
	}
	var variants []*variant
	for i, line := range spec.Commands {
		if len(sides) == 1 {
			variants = append(variants, newVariant(names[i], line, sides[0]))
			continue
		}
		var bySide []*variant
		for _, s := range sides {
			bySide = append(bySide, newVariant(s.Name, line, s))
		}
		all = append(all, newCase(names[i], bySide))
	}
	if len(sides) == 1 {
		all = append(all, newCase("commands", variants))
	}
	return all
}

// commandNames numbers those that would look alike: giving one command twice is how a
// user checks the method, and two may differ only in what is hidden.
func commandNames(lines []string) (names []string) {
	for _, line := range lines {
		shown := redact.Command(strings.TrimSpace(line))
		name := shown
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s (%d)", shown, n)
		}
		names = append(names, name)
	}
	return names
}
