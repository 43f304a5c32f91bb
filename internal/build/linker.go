package build

import (
	"context"
	"fmt"
	"go/version"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
)

// shuffled reports whether the linkers of all sides have -randlayout. Shuffling
// has a cost of its own, which must not fall on some sides only.
func (s *Side) shuffled() bool {
	return !slices.ContainsFunc(s.siblings, func(side *Side) bool {
		release, _, _ := strings.Cut(side.Record.Go, " ")
		return version.IsValid(release) && version.Compare(release, "go1.23") < 0
	})
}

// pairLayouts gives sides that build different binaries a linker under which one
// seed places their common functions alike, so that the layout's effect cancels.
// Go's own is as right, but takes more layouts to average it out. All sides get
// the same kind, since a difference between the kinds would not average out.
func (b *Builder) pairLayouts(ctx context.Context, sides []*Side) {
	differs := func(s *Side) bool { return s.inputs() != sides[0].inputs() }
	if proc.Portable() || !sides[0].shuffled() || !slices.ContainsFunc(sides, differs) {
		return
	}
	linkers := make([]string, len(sides))
	for i, s := range sides {
		var err error
		linkers[i], err = b.linkers.get(s.GOROOT, func() (string, error) { return b.buildLinker(ctx, s.tool) })
		if err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf(
				"answers may take longer, since the linker of %s could not be rebuilt to give all sides the same layouts: %v", s.Record.Go, err))
			return
		}
	}
	for i, s := range sides {
		s.linker = linkers[i]
	}
}

// buildLinker returns the path of the toolchain's linker with probe.Linker in it.
func (b *Builder) buildLinker(ctx context.Context, t *toolchain) (string, error) {
	root := t.settings["GOROOT"]
	files, err := probe.Linker(root)
	if err != nil {
		return "", err
	}
	dir, err := b.mkdir("build", strconv.FormatInt(b.builds.Add(1), 10))
	if err != nil {
		return "", err
	}
	overlay, err := overlay{}.save(dir, files)
	if err != nil {
		return "", err
	}
	// go run, unlike go build, keeps the executable in Go's cache. A -toolexec
	// wrapper knows the linker by its name.
	linker := filepath.Join(dir, "link")
	cmd := exec.Command(filepath.Join(root, "bin", "go"), "run", "-overlay="+overlay, "-exec=cp", "cmd/link", linker)
	// The user's module, flags and target are for their program. An empty GOFLAGS
	// would not override the one that `go env -w` has saved.
	cmd.Dir, cmd.Env = dir, slices.Concat(t.env, []string{
		"PWD=" + dir, "GOROOT=" + root, "GOTOOLCHAIN=local", "GOWORK=off", "GOFLAGS=-buildvcs=false",
		"GOOS=" + t.settings["GOHOSTOS"], "GOARCH=" + t.settings["GOHOSTARCH"],
	})
	_, err = proc.Run(ctx, cmd)
	return linker, err
}
