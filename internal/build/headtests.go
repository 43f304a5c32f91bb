package build

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// copyTests replaces the test files and testdata of base by those of head.
func copyTests(ctx context.Context, head, base *source) error {
	old, err := base.tests()
	if err != nil {
		return err
	}
	for _, name := range old {
		// Testdata that the head lacks stays, as the base's own code may embed it.
		if filepath.Base(name) != "testdata" || exists(head.root, name) {
			if err := os.RemoveAll(filepath.Join(base.root, name)); err != nil {
				return err
			}
		}
	}
	names, err := head.tests()
	if err != nil {
		return err
	}
	var files []string
	for _, name := range names {
		dir := filepath.Dir(name)
		// The tests of a package that is new in the head cannot compile in the base.
		if hasCode(head.root, dir) && !hasCode(base.root, dir) {
			continue
		}
		found, _, err := listFiles(ctx, head.root, name, nil, unlimited)
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	return base.copyFrom(ctx, head.root, files)
}

// tests lists the source's test files and testdata folders, relative to its root.
func (s *source) tests() (names []string, err error) {
	dir := resolved(s.dir)
	err = filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// What is being compared may itself lie in a testdata or hidden folder.
		if _, onTheWay := within(path, dir); onTheWay {
			return nil
		}
		name := entry.Name()
		if name == "testdata" || strings.HasSuffix(name, "_test.go") {
			rel, _ := within(s.root, path)
			names = append(names, rel)
		}
		if entry.IsDir() && (name[0] == '.' || name == "testdata" || name == "vendor" || name == "node_modules") {
			return filepath.SkipDir
		}
		return nil
	})
	return names, err
}

// hasCode reports whether a folder holds Go files other than tests.
func hasCode(root, dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(root, dir))
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), ".go") && !strings.HasSuffix(entry.Name(), "_test.go")
	})
}
