package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/usage"
)

// Target is a program to build.
type Target struct {
	Package Package
	// Test asks for the package's test binary.
	Test bool
	// Overlay adds or replaces source files, by absolute path. Paths start with
	// the Dir of one of the side's packages, or with its GOROOT.
	Overlay map[string][]byte
}

func (t Target) key() string {
	hash := sha256.New()
	for _, file := range slices.Sorted(maps.Keys(t.Overlay)) {
		fmt.Fprintf(hash, "%q %x\n", file, sha256.Sum256(t.Overlay[file]))
	}
	return fmt.Sprintf("%q %q %t %x", t.Package.Dir, t.Package.arguments(t.Test), t.Test, hash.Sum(nil))
}

// Build compiles a target, and leaves linking to the Binary. Sides that differ
// only in how they are run get the same Binary, as does a second call.
func (s *Side) Build(ctx context.Context, t Target) (*Binary, error) {
	s = s.For(t.Package)
	bin, err := s.builder.binaries.get(s.binaryKey(t), func() (bin *Binary, err error) {
		err = s.builder.job(ctx, func() error {
			bin, err = s.compile(ctx, t)
			return err
		})
		return bin, err
	})
	if err != nil {
		return nil, s.source.broken(s.failed(fmt.Errorf("build %s: %w%s", t.Package.ImportPath, err, s.source.advice)))
	}
	return bin, nil
}

func (s *Side) binaryKey(t Target) string {
	return fmt.Sprint(s.inputs(), s.linker, s.shuffled(), t.key())
}

// compile has the go command compile everything and show its link command,
// which is all that a further layout needs: no package is loaded again.
func (s *Side) compile(ctx context.Context, t Target) (*Binary, error) {
	switch {
	case t.Package.err != nil:
		return nil, t.Package.err
	case t.Test && len(t.Package.TestFiles) == 0:
		return nil, errors.New("it has no test files")
	case !t.Test && t.Package.Name != "main":
		return nil, usage.Errorf("it is not a main package")
	}
	bin, err := s.newBinary(t)
	if err != nil {
		return nil, err
	}
	unused := filepath.Join(bin.dir, bin.name)
	defer os.Remove(unused)
	args, err := s.compileArguments(t, bin.dir, unused)
	if err != nil {
		return nil, err
	}
	packages := t.Package.arguments(t.Test)
	if links := s.traceLinks(ctx, args, packages); len(links) > 0 {
		bin.link = links[0]
		return bin, nil
	}
	// A second run, mostly from the cache, gives the errors without the trace.
	if _, err := proc.Run(ctx, s.tool.command(slices.Concat(args, packages)...)); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s did not show how it links; unset any -json, -n or -compiler in GOFLAGS", s.Record.Go)
}

// newBinary returns a Binary that lacks only its link command.
func (s *Side) newBinary(t Target) (_ *Binary, err error) {
	bin := &Binary{builder: s.builder, id: s.builder.builds.Add(1), name: path.Base(t.Package.ImportPath), shuffled: s.shuffled(), side: s, target: t}
	if t.Test {
		bin.name += ".test"
	}
	bin.name += s.tool.settings["GOEXE"]
	bin.dir, err = s.builder.mkdir("build", strconv.FormatInt(bin.id, 10))
	return bin, err
}

// traceLinks runs the go command, and returns a link command for each program that has compiled.
func (s *Side) traceLinks(ctx context.Context, args, packages []string) []linkCommand {
	trace := []string{"-x", "-work"}
	if _, given := s.flag("ldflags"); !given {
		// The linker stops at this flag, which saves a link that nobody would run.
		// It would override the user's -ldflags, so with those the link runs.
		trace = append(trace, "-ldflags="+stopLinker)
	}
	var script bytes.Buffer
	cmd := s.tool.command(slices.Concat(args, trace, packages)...)
	cmd.Stderr = &script
	_, _ = proc.Run(ctx, cmd) // it has done its part if it got as far as the linker
	if ctx.Err() != nil {
		return nil
	}
	links := findLinks(script.String())
	for i, link := range links {
		if links[i] = link.within(s.tool); s.linker != "" {
			links[i].program[len(link.program)-1] = s.linker
		}
	}
	return links
}

// compileArguments is the go command's line up to the packages. It saves the overlay in dir.
func (s *Side) compileArguments(t Target, dir, output string) ([]string, error) {
	overlay, err := s.overlayFlag(dir, t.Overlay)
	if err != nil {
		return nil, err
	}
	args := []string{"build"}
	if t.Test {
		args = []string{"test", "-c", "-vet=off"}
	}
	return slices.Concat(args, []string{"-buildvcs=false"}, s.Flags, []string{overlay, "-o=" + output}), nil
}

// flag returns the value that the user gave a build flag, in the variant or in GOFLAGS.
func (s *Side) flag(name string) (string, bool) {
	if values := s.flagValues(name); len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// flagValues returns every value of a build flag, the last first.
func (s *Side) flagValues(name string) (values []string) {
	// The go command rejects a GOFLAGS that cannot be split. Unlike a shell, it
	// takes backslashes as they are.
	goflags, _ := shellquote.Split(strings.ReplaceAll(s.tool.settings["GOFLAGS"], `\`, `\\`))
	for _, word := range slices.Backward(slices.Concat(goflags, s.Flags)) {
		if flag, value, _ := cutFlag(word); flag == name {
			values = append(values, value)
		}
	}
	return values
}
