package httpbench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/twinlap/twinlap/internal/build"
)

// The data folder is copied for every process, dozens of times in a comparison.
const (
	maxDataBytes = 4 << 30
	maxDataFiles = 200_000
)

// walkData visits the folders and regular files under root, parents first. It
// follows symbolic links: a link in the copy would lead the server back to the
// original. Sockets, pipes and dangling links are left out.
func walkData(root, rel string, parents []fs.FileInfo, visit func(rel string, info fs.FileInfo) error) error {
	path := filepath.Join(root, rel)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(parents) > 0:
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular() && len(parents) > 0:
		return visit(rel, info)
	case !info.IsDir() && len(parents) > 0:
		return nil
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", path)
	case slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return fmt.Errorf("%s links to a folder that contains it", path)
	}
	if err := visit(rel, info); err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	parents = append(parents, info)
	for _, entry := range entries {
		if err := walkData(root, filepath.Join(rel, entry.Name()), parents, visit); err != nil {
			return err
		}
	}
	return nil
}

func checkData(dir string) error {
	var files, size int64
	return walkData(dir, ".", nil, func(_ string, info fs.FileInfo) error {
		files, size = files+1, size+info.Size()
		if files > maxDataFiles || size > maxDataBytes {
			return fmt.Errorf("%s holds more than %d GiB or %d files, and is copied for every server process; give a smaller sample",
				dir, maxDataBytes>>30, maxDataFiles)
		}
		return nil
	})
}

// copyData fills the empty folder to.
func copyData(ctx context.Context, from, to string) error {
	return walkData(from, ".", nil, func(rel string, info fs.FileInfo) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if info.IsDir() {
			return os.MkdirAll(filepath.Join(to, rel), info.Mode().Perm()|0o700)
		}
		return build.CopyFile(filepath.Join(from, rel), filepath.Join(to, rel), info)
	})
}
