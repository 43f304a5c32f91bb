package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/mod/modfile"
)

// vendoredFolder finds in modules.txt a module that is replaced by a folder. The
// go command checks versions against go.mod, but not the content of those.
var vendoredFolder = regexp.MustCompile(`(?m)^# .* => ([./\\]|\w:)`)

// copyVendor gives an ignored vendor folder to the sources that have none of
// their own, provided that it suits them all.
func (sh *ignoredShare) copyVendor(ctx context.Context, entry ignoredEntry) error {
	list, mod := filepath.Join(entry.name, "modules.txt"), filepath.Join(filepath.Dir(entry.name), "go.mod")
	text, err := os.ReadFile(filepath.Join(sh.user.root, list))
	if err != nil {
		return err
	}
	lacking := slices.DeleteFunc(slices.Clone(sh.sources), func(s *source) bool { return !s.lacks(list) })
	differs := slices.ContainsFunc(lacking, func(s *source) bool {
		return exists(s.root, mod) && !slices.Equal(requirements(s.root, mod), requirements(sh.user.root, mod))
	})
	switch hasFolder := vendoredFolder.Match(text); {
	case sh.prepared && (differs || hasFolder):
		return nil
	case differs:
		sh.warn("the sides are built without %s, which git ignores, since they require different modules", filepath.ToSlash(entry.name))
		return nil
	case hasFolder && slices.ContainsFunc(lacking, func(s *source) bool { return s.checkedOut }):
		sh.lentVendors = append(sh.lentVendors, entry.name)
	}
	_, err = sh.copy(ctx, lacking, entry.files)
	return err
}

// requirements lists what of a go.mod file a vendor folder must match. The go
// command reports a file that cannot be read.
func requirements(root, name string) (all []string) {
	data, _ := os.ReadFile(filepath.Join(root, name))
	mod, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil
	}
	for _, r := range mod.Require {
		all = append(all, r.Mod.String())
	}
	for _, r := range mod.Replace {
		all = append(all, fmt.Sprint(r.Old, " => ", r.New))
	}
	slices.Sort(all)
	return all
}
