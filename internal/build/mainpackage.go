package build

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/usage"
)

// MainPackage finds the one program that pattern names. role is what errors call the pattern.
func (s *Side) MainPackage(ctx context.Context, role, pattern string) (Package, error) {
	packages, err := s.Packages(ctx, []string{pattern})
	if err != nil && !usage.Is(err) {
		return Package{}, err
	}
	// Go has a cmd/api of its own, which holds only tests.
	packages = slices.DeleteFunc(packages, func(p Package) bool { return p.Name != "main" || len(p.GoFiles) == 0 })
	if len(packages) == 1 {
		return packages[0], nil
	}
	if info, statErr := os.Stat(filepath.Join(s.Dir, pattern)); statErr == nil && info.IsDir() && !strings.HasPrefix(pattern, ".") {
		return Package{}, usage.Errorf("%s %s is read as an import path; for the folder, write ./%[2]s", role, pattern)
	}
	return Package{}, cmp.Or(err,
		s.Blame(usage.Errorf("%s %s matches %d main packages in %s; name exactly one, such as ./cmd/NAME", role, pattern, len(packages), s.Name)))
}
