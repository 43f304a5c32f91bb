package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// finish copies the compiled files that --prepare has not made, and warns of all
// that a revision got from the working tree.
func (sh *ignoredShare) finish(ctx context.Context) error {
	var names, lent []string
	head := compiledFiles{root: sh.sources[len(sh.sources)-1].root, embeds: map[string][]string{}}
	for _, entry := range sh.generated {
		if sh.prepared {
			// By listing, since the names of bundles change with their content.
			made, _, err := listFiles(ctx, head.root, entry.name, nil, unlimited)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(made, head.includes) {
				continue
			}
		}
		names = append(names, entry.files...)
		if slices.ContainsFunc(sh.sources, func(s *source) bool { return s.checkedOut && slices.ContainsFunc(entry.files, s.lacks) }) {
			lent = append(lent, entry.name)
		}
	}
	for _, list := range sh.vendorLists {
		if now, err := os.Stat(list.path); err == nil && now.ModTime().Equal(list.copied) {
			lent = append(lent, list.folder)
		}
	}
	if len(lent) > 0 {
		slices.Sort(lent)
		sh.sources[0].warnings = append(sh.sources[0].warnings, fmt.Sprintf(
			"every side is built with your %s, which git ignores, so a change there cannot show; make each revision's own with --prepare",
			nameSome(slices.Compact(lent))))
	}
	_, err := sh.copy(ctx, sh.sources, names)
	return err
}

// vendorList is a revision's copy of a modules.txt, whose time shows whether
// --prepare has vendored again.
type vendorList struct {
	folder, path string
	copied       time.Time
}

var vendoredFolder = regexp.MustCompile(`(?m)^# .* => ([./\\]|\w:)`)

// copyVendor does not mix the user's vendor folder with a revision's own. The go
// command checks its versions against go.mod, but not what came from a folder.
func (sh *ignoredShare) copyVendor(ctx context.Context, entry ignoredEntry) error {
	list := filepath.Join(entry.name, "modules.txt")
	lacking := slices.DeleteFunc(slices.Clone(sh.sources), func(s *source) bool { return !s.lacks(list) })
	if _, err := sh.copy(ctx, lacking, entry.files); err != nil {
		return err
	}
	for _, s := range lacking {
		path := filepath.Join(s.root, list)
		text, _ := os.ReadFile(path)
		if info, err := os.Stat(path); err == nil && s.checkedOut && vendoredFolder.Match(text) {
			sh.vendorLists = append(sh.vendorLists, vendorList{entry.name, path, info.ModTime()})
		}
	}
	return nil
}
