package build

import (
	"context"
	"os"
	"slices"
	"strconv"
)

// mostInBatch keeps the command line within what Windows allows.
const mostInBatch = 200

// perPackageFlags act on the packages that the command line names, and so on more in a batch.
var perPackageFlags = []string{"gcflags", "asmflags", "ldflags", "cover", "covermode", "coverpkg"}

// CompileTests compiles the test binaries of many packages in one go command, for Build to
// find. Loading the packages, which takes as long as a link, is then done only once. What
// does not compile is left to Build, which says why. s must be what For gives for each package.
func (s *Side) CompileTests(ctx context.Context, packages []Package, overlay map[string][]byte) {
	if len(packages) < 2 || slices.ContainsFunc(perPackageFlags, func(flag string) bool { return s.flagValues(flag) != nil }) {
		return
	}
	targets, names := map[string]Target{}, []string(nil)
	for _, pkg := range packages {
		if pkg.err == nil {
			targets[pkg.ImportPath+".test"], names = Target{Package: pkg, Test: true, Overlay: overlay}, append(names, pkg.ImportPath)
		}
	}
	_ = s.builder.job(ctx, func() error {
		dir, err := s.builder.mkdir("build", strconv.FormatInt(s.builder.builds.Add(1), 10))
		if err != nil {
			return err
		}
		args, err := s.compileArguments(Target{Test: true, Overlay: overlay}, dir, os.DevNull)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(names, mostInBatch) {
			for _, link := range s.traceLinks(ctx, args, batch) {
				if t, known := targets[link.mainPackage()]; known {
					s.keep(t, link)
				}
			}
		}
		return nil
	})
}

// keep makes link the way to build t, unless one is known.
func (s *Side) keep(t Target, link linkCommand) {
	_, _ = s.builder.binaries.get(s.binaryKey(t), func() (*Binary, error) {
		bin, err := s.newBinary(t)
		bin.link = link
		return bin, err
	})
}
