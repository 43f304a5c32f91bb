package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Selection says what is to be compared: two revisions, or variants of the
// working tree. With Base, one variant may be given, and applies to both sides.
type Selection struct {
	// Dir is where the go command would be run; empty is the working directory.
	Dir string
	// Base and Head are git revisions. An empty Head is the working tree.
	Base, Head string
	// Prepare is a shell command, run in a copy of each source before it is built.
	Prepare string
	// TestsFromHead gives Base the test files and testdata of Head.
	TestsFromHead bool
	// Carry, unless zero, is given to every revision.
	Carry TestFile
	// Series, unless nil, lists all the revisions from Base to Head, and Omit those of
	// them that are to have no side. An error of one revision is Blamed on it.
	Series, Omit []string
	Variants     []Variant
	// Copy asks for a copy of the working tree even without Base or Prepare.
	Copy bool
	// Remember notes the working tree for SaveLast.
	Remember bool
}

// WorkingTree names the side that holds the user's own files.
const WorkingTree = "working tree"

// Side is one revision under one variant's settings.
type Side struct {
	Variant
	// Dir is this side's counterpart of Selection.Dir.
	Dir string
	// GOROOT is the path under which the toolchain's files can be overlaid.
	GOROOT string
	Record result.Build
	// Warnings is what a reader of the results should know of the build.
	Warnings []string

	builder *Builder
	source  *source
	tool    *toolchain
	// moduleEnv is set on the sides that inModule makes.
	moduleEnv []string
	linker    string  // unless empty, stands in for the toolchain's
	siblings  []*Side // all sides of the selection, this one too
	omitted   bool    // by Selection.Omit
}

func (sel Selection) check() error {
	switch {
	case sel.Base == "" && sel.Head != "":
		return usage.Errorf("--head needs --base, the revision to compare it with")
	case sel.Base == "" && (sel.TestsFromHead || sel.Carry != TestFile{}):
		return usage.Errorf("--bench-from needs --base, the revision to run the newer tests against")
	case sel.Base != "" && len(sel.Variants) > 1:
		return usage.Errorf("--base takes one --variant at most, whose settings apply to both revisions; compare revisions and variants in separate runs")
	}
	named := make(map[string]bool)
	for _, v := range sel.Variants {
		if named[v.Name] {
			return usage.Errorf("two variants are named %q; give each its own name", v.Name)
		}
		named[v.Name] = true
		// They would share one copy, whose paths are mended for one workspace.
		if (sel.Prepare != "" || sel.Copy) && lookupEnv(v.Env, "GOWORK") != lookupEnv(sel.Variants[0].Env, "GOWORK") {
			return usage.Errorf("--prepare and --test cannot be used with variants that differ in GOWORK; run the command or the tests yourself first")
		}
	}
	return nil
}

// Sides returns one side for each revision or variant, the baseline first, or a
// single side if the selection names none.
func (b *Builder) Sides(ctx context.Context, sel Selection) ([]*Side, error) {
	err := sel.check()
	if err != nil {
		return nil, err
	}
	// Symbolic links stay in Dir, so that the go command sees what the user's does.
	if sel.Dir, err = filepath.Abs(sel.Dir); err != nil {
		return nil, err
	}
	if _, err := os.Stat(sel.Dir); err != nil {
		return nil, usage.Mark(err)
	}
	omit := sel.Omit
	sel.Omit = nil
	sides, err := b.sides.get(fmt.Sprintf("%#v", sel), func() ([]*Side, error) { return b.newSides(ctx, sel) })
	if err != nil || sel.Series == nil {
		return sides, err
	}
	return without(sides, omit)
}

func (b *Builder) newSides(ctx context.Context, sel Selection) ([]*Side, error) {
	if len(sel.Variants) == 0 {
		sel.Variants = []Variant{{Name: WorkingTree}}
	}
	sources, err := b.sources(ctx, sel)
	if err != nil {
		return nil, err
	}
	var sides []*Side
	for _, src := range sources {
		for _, v := range sel.Variants {
			if sel.Base != "" {
				v.Name = src.name
			}
			sides = append(sides, &Side{Variant: v, Dir: src.dir, Warnings: slices.Clone(src.warnings), builder: b, source: src})
		}
	}
	group, needed := errgroup.WithContext(ctx)
	for _, s := range sides {
		s.siblings = sides
		group.Go(func() error {
			if err := s.findToolchain(needed, s.Dir); err != nil {
				return s.source.excuse(sel, s.failed(err))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if ready := slices.DeleteFunc(slices.Clone(sides), func(s *Side) bool { return s.source.failure != nil }); len(ready) > 0 {
		b.pairLayouts(ctx, ready)
	}
	return sides, ctx.Err()
}

func (s *Side) findToolchain(ctx context.Context, dir string) (err error) {
	env := slices.Concat(s.buildEnv(), s.source.env, s.moduleEnv)
	s.tool, err = s.builder.toolchains.get(fmt.Sprintf("%q %q", dir, env), func() (*toolchain, error) {
		return s.builder.newToolchain(ctx, dir, env)
	})
	if err != nil {
		return err
	}
	s.GOROOT = s.tool.settings["GOROOT"]
	s.Record = result.Build{
		Variant:  s.Name,
		Go:       s.tool.settings["GOVERSION"],
		Revision: s.source.commit,
		Dirty:    s.source.dirty,
		Subject:  redact.Known(s.source.subject),
		Settings: s.SavedSettings(),
	}
	return nil
}

// failed says which side an error belongs to, where there is a choice.
func (s *Side) failed(err error) error {
	err = s.source.inUserPaths(err)
	if len(s.siblings) == 1 {
		return err
	}
	return s.Blame(fmt.Errorf("%s: %w", s.Name, err))
}

// inputs is equal for sides that build the same binaries.
func (s *Side) inputs() string { return fmt.Sprintf("%p %q", s.tool, s.Flags) }

// Environ is the environment in which to run the side's binaries.
func (s *Side) Environ() []string {
	env := os.Environ()
	if s.source.copied() {
		env = gitEnviron()
	}
	return slices.Concat(withoutEnv(env, "PWD"), tempEnv(s.builder.temp), s.Env, s.source.env, s.moduleEnv)
}
