package build

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Differences lists, by paths with slashes, the files that differ between the copies
// of two revisions, those that only one of them has, and the head's symbolic links.
func Differences(ctx context.Context, base, head *Side) (edited, unpaired, links []string, err error) {
	roots := [2]string{base.source.root, head.source.root}
	var names []string
	for _, root := range roots {
		own, _, err := listFiles(ctx, root, ".", nil, unlimited)
		if err != nil {
			return nil, nil, nil, err
		}
		names = append(names, own...)
	}
	slices.Sort(names)
	for _, name := range append(slices.Compact(names), filepath.Join(".git", "HEAD")) {
		a, errA := os.Lstat(filepath.Join(roots[0], name))
		b, errB := os.Lstat(filepath.Join(roots[1], name))
		switch slashed := filepath.ToSlash(name); {
		case errA != nil || errB != nil:
			unpaired = append(unpaired, slashed)
		case !sameFile(filepath.Join(roots[0], name), filepath.Join(roots[1], name), a, b):
			edited = append(edited, slashed)
		case b.Mode()&fs.ModeSymlink != 0:
			links = append(links, slashed)
		}
	}
	return edited, unpaired, links, ctx.Err()
}

func sameFile(pathA, pathB string, a, b fs.FileInfo) bool {
	// Copies of one file keep its time. A file that git has just written has a new one.
	const large = 16 << 20
	switch {
	case a.Mode().Type() != b.Mode().Type():
		return false
	case a.IsDir():
		return true
	case a.Size() != b.Size(), a.Mode()&0o100 != b.Mode()&0o100:
		return false
	case !a.Mode().IsRegular():
		targetA, _ := os.Readlink(pathA)
		targetB, _ := os.Readlink(pathB)
		return targetA == targetB
	case a.Size() > large && a.ModTime().Equal(b.ModTime()) && time.Since(a.ModTime()) > time.Hour:
		return true
	}
	sumA, errA := digest(pathA)
	sumB, errB := digest(pathB)
	return errA == nil && errB == nil && sumA == sumB
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}
