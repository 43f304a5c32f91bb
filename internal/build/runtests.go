package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/proc"
)

// Tests are packages whose test binaries take the same arguments.
type Tests struct {
	Packages []Package
	Args     []string
	// Env is added to the side's own settings.
	Env []string
}

// RunTests runs go test, and then puts the side's copy back as it was, so that
// no benchmark reads what a test has written. Nothing else may use the copy meanwhile.
func (s *Side) RunTests(ctx context.Context, all ...Tests) error {
	restore, err := s.source.backUp(ctx)
	if err != nil {
		return s.failed(fmt.Errorf("copy the source for its tests: %w", err))
	}
	var failures []error
	for _, tests := range all {
		var modules []*Side
		names := make(map[*Side][]string)
		for _, pkg := range tests.Packages {
			switch m := s.For(pkg); {
			case pkg.err != nil:
				failures = append(failures, pkg.err)
			case len(pkg.TestFiles) > 0:
				if names[m] == nil {
					modules = append(modules, m)
				}
				names[m] = append(names[m], pkg.arguments(true)...)
			}
		}
		for _, m := range modules {
			failures = append(failures, m.goTest(ctx, names[m], tests.Args, tests.Env))
		}
	}
	if err := restore(); err != nil {
		return s.failed(fmt.Errorf("restore the source after its tests: %w", err))
	}
	if err := errors.Join(failures...); err != nil {
		return s.source.broken(s.source.inUserPaths(fmt.Errorf("the tests of %s fail: %w", s.Name, err)))
	}
	return nil
}

var passedPackage = regexp.MustCompile(`(?m)^ok  \t.*\n?`)

func (s *Side) goTest(ctx context.Context, packages, args, env []string) error {
	dir, err := s.builder.mkdir("build", strconv.FormatInt(s.builder.builds.Add(1), 10))
	if err != nil {
		return err
	}
	overlay, err := s.overlayFlag(dir, nil)
	if err != nil {
		return err
	}
	cmd := s.tool.command(slices.Concat([]string{"test", "-vet=off", "-buildvcs=false"}, s.Flags, []string{overlay},
		packages, []string{"-args"}, args)...)
	// The toolchain's settings come last, as they hold the paths of this copy.
	cmd.Env = slices.Concat(withoutEnv(cmd.Env, gitVariables...), s.Env, env, s.tool.own)
	_, err = proc.Run(ctx, cmd)
	if failure, ok := errors.AsType[*proc.Error](err); ok && failure.Output != "" {
		return errors.New("\n" + passedPackage.ReplaceAllString(failure.Output, ""))
	}
	return err
}

// backUp returns a function that undoes all changes to a copy. Tests run at the
// copy's own path, so that they and the benchmarks share what Go has compiled.
func (s *source) backUp(ctx context.Context) (restore func() error, err error) {
	if !s.copied() {
		return func() error { return nil }, nil
	}
	backup := &source{originRoot: s.originRoot, root: s.root + ".backup"}
	names, _, err := listFiles(ctx, s.root, ".", nil, unlimited)
	if err == nil {
		err = os.Mkdir(backup.root, 0o700)
	}
	if err == nil {
		err = backup.copyFrom(ctx, s.root, names)
	}
	return func() error {
		_ = os.Rename(filepath.Join(s.root, ".git"), filepath.Join(backup.root, ".git")) // not every copy has one
		if err := proc.RemoveAll(s.root); err != nil {
			return err
		}
		return os.Rename(backup.root, s.root)
	}, err
}
