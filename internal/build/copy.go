package build

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// copyTree copies a file or a folder, without any .git in it. Symbolic links
// stay links, and sockets and the like are left out.
func copyTree(ctx context.Context, src, dst string) error {
	return filepath.WalkDir(src, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		rel, _ := within(src, path)
		target := filepath.Join(dst, rel)
		switch {
		case entry.IsDir() && (entry.Name() == ".git" || path == dst):
			return filepath.SkipDir
		case entry.Name() == ".git":
			return nil
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		return copyEntry(path, target)
	})
}

func copyEntry(src, dst string) error {
	info, err := os.Lstat(src)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(src)
		if err != nil {
			return err
		}
		return os.Symlink(target, dst)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	return CopyFile(src, dst, info)
}

// CopyFile makes a writable copy of the regular file that info describes. It
// keeps the permissions and the time, by which make decides what to generate
// again and servers set Last-Modified.
func CopyFile(src, dst string, info fs.FileInfo) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	// O_EXCL, so as never to write through a link into the user's files.
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(dst, info.ModTime(), info.ModTime()))
}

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
	for _, name := range names {
		dir := filepath.Dir(name)
		_, inside := within(base.root, resolved(filepath.Join(base.root, dir)))
		// The tests of a package that is new in the head cannot compile in the base.
		if !inside || hasCode(head.root, dir) && !hasCode(base.root, dir) {
			continue
		}
		if err := copyTree(ctx, filepath.Join(head.root, name), filepath.Join(base.root, name)); err != nil {
			return err
		}
	}
	return nil
}

// tests lists the source's test files and testdata folders, relative to its root.
func (s *source) tests() (names []string, err error) {
	dir := resolved(s.dir)
	err = filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return filepath.SkipDir // such as a container's volume
		}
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
