package build

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// amount measures a set of files.
type amount struct{ files, bytes int64 }

var unlimited = amount{math.MaxInt64, math.MaxInt64}

func (a amount) plus(b amount) amount { return amount{a.files + b.files, a.bytes + b.bytes} }

func (a amount) exceeds(limit amount) bool { return a.files > limit.files || a.bytes > limit.bytes }

// unreadable reports whether a file has gone, or belongs to another user, as a
// container's volume does. The user's own programs do without it too.
func unreadable(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// listFiles names the file or the folder top and all in it, relative to root. It
// passes over any .git and the folders in skip, and stops once past the limit.
func listFiles(ctx context.Context, root, top string, skip []string, limit amount) (names []string, size amount, err error) {
	err = filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
		if unreadable(err) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if entry.Name() == ".git" || slices.Contains(skip, path) {
			if entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		name, _ := within(root, path)
		names = append(names, name)
		size.files++
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			size.bytes += info.Size()
		}
		if size.exceeds(limit) {
			return filepath.SkipAll
		}
		return nil
	})
	return names, size, err
}

// copyFrom copies the named files, links and empty folders from under root. What
// the source has already stays as it is.
func (s *source) copyFrom(ctx context.Context, root string, names []string) error {
	group, needed := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	byFolder := make(map[string][]string)
	for _, name := range names {
		byFolder[filepath.Dir(name)] = append(byFolder[filepath.Dir(name)], name)
	}
	for dir, names := range byFolder {
		group.Go(func() error {
			if made, err := s.makeFolder(dir); !made {
				return err
			}
			for _, name := range names {
				if err := needed.Err(); err != nil {
					return err
				}
				if err := s.copyEntry(root, name); err != nil && !errors.Is(err, fs.ErrExist) && !unreadable(err) {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// makeFolder is false if a file is in the way, or a link, which may lead anywhere.
func (s *source) makeFolder(dir string) (bool, error) {
	if dir == "." {
		return true, nil
	}
	if made, err := s.makeFolder(filepath.Dir(dir)); !made {
		return false, err
	}
	path := filepath.Join(s.root, dir)
	if err := os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
		return err == nil, err
	}
	info, err := os.Lstat(path)
	return err == nil && info.IsDir(), err
}

// copyEntry leaves out sockets and the like.
func (s *source) copyEntry(root, name string) error {
	src, dst := filepath.Join(root, name), filepath.Join(s.root, name)
	info, err := os.Lstat(src)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(dst, 0o700)
	case info.Mode().IsRegular():
		return CopyFile(src, dst, info)
	case info.Mode()&fs.ModeSymlink == 0:
		return nil
	}
	target, err := os.Readlink(src)
	if err != nil {
		return err
	}
	return os.Symlink(s.linkTarget(name, target), dst)
}

// linkTarget is what a symbolic link must say in a copy. One into the repository
// leads into the copy, and one out of it leads where it did.
func (s *source) linkTarget(name, target string) string {
	dir := filepath.Dir(name)
	if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(dir, target)) {
		return target
	}
	dir = filepath.Join(s.originRoot, dir)
	target = from(dir, target)
	if _, inside := within(s.originRoot, resolved(target)); inside {
		target, _ = filepath.Rel(dir, resolved(target))
	}
	return target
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
