package proc

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// TempDir makes a private folder in parent, or in the system's temporary folder
// if parent is empty. It goes when remove is called or this program ends. Names
// with the same prefix have the same length.
func TempDir(parent, prefix string) (dir string, remove func(), err error) {
	dir, err = filepath.Abs(filepath.Join(cmp.Or(parent, os.TempDir()), fmt.Sprintf("%s%012x", prefix, rand.Uint64()>>16)))
	if err != nil {
		return "", nil, err
	}
	remove, err = OwnDir(dir)
	return dir, remove, err
}

// OwnDir is TempDir for an absolute path that the caller has chosen, which must
// not exist and which no other program may be about to make.
func OwnDir(dir string) (remove func(), err error) {
	if err := guard.start(); err != nil {
		return nil, err
	}
	// Tell the watchdog first, so that a crash right after Mkdir leaves nothing behind.
	guard.tell(addDir, dir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		guard.tell(dropDir, dir)
		return nil, err
	}
	return sync.OnceFunc(func() {
		if RemoveAll(dir) == nil {
			guard.tell(dropDir, dir)
		}
	}), nil
}

// RemoveAll is os.RemoveAll for a folder that children have worked in: they may
// have made parts of it read-only, and may go on writing for a moment after
// they were killed.
func RemoveAll(dir string) error {
	err := os.RemoveAll(dir)
	for pause := 10 * time.Millisecond; err != nil && pause < 2*time.Second; pause *= 2 {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		time.Sleep(pause)
		err = os.RemoveAll(dir)
	}
	return err
}
