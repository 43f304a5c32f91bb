// Package build turns revisions and variants into binaries, each in as many
// link layouts as are asked for. It never writes to the user's repository.
package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/twinlap/twinlap/internal/proc"
)

// Builder owns the checkouts and binaries of one run. It is safe for concurrent
// use, as is everything that it returns.
type Builder struct {
	seed int64
	// dir lies in the user's cache. Its content lasts for one run, but its path
	// comes back in the next, so that Go's build cache knows the checkouts in it.
	dir string
	// temp is the temporary folder of the programs that are measured, which are
	// often killed before they can tidy up.
	temp    string
	release []func()

	// leftOut holds the folders that LeaveOut was given.
	leftOut []string
	// ignoredLimit bounds the ignored files in each copy.
	ignoredLimit amount

	// jobs bounds the go commands and linkers that run at once.
	jobs   *semaphore.Weighted
	linked linkCache

	sides      memo[[]*Side]
	modules    memo[*Side]
	toolchains memo[*toolchain]
	goroots    memo[string]
	linkers    memo[string]
	listings   memo[*listing]
	binaries   memo[*Binary]

	seen atomic.Pointer[seenTree]

	checkouts, builds atomic.Int64 // how many there have been, to name the next
}

// New returns a builder whose link layouts follow from seed.
func New(seed int64) (*Builder, error) {
	b := &Builder{seed: seed, jobs: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))}
	b.linked.limit, b.ignoredLimit = linkedBytes, amount{ignoredFiles, ignoredBytes}
	if err := b.claimDir(); err != nil {
		return nil, fmt.Errorf("make a folder for builds in the user's cache: %w", err)
	}
	temp, remove, err := proc.TempDir("", "twinlap-")
	if err != nil {
		b.Close()
		return nil, err
	}
	b.temp, b.release = temp, append(b.release, remove)
	return b, nil
}

// LeaveOut keeps the untracked files of a folder, such as the one that results are
// saved in, out of all copies. Call it before any other method.
func (b *Builder) LeaveOut(dir string) {
	if dir, err := filepath.Abs(dir); err == nil {
		b.leftOut = append(b.leftOut, dir)
	}
}

// Close removes every checkout and binary.
func (b *Builder) Close() {
	for _, release := range b.release {
		release()
	}
}

// claimDir takes the lowest-numbered folder that no other run holds.
func (b *Builder) claimDir() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	parent := filepath.Join(cache, "twinlap", "work")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	parent = resolved(parent)
	for n := 0; ; n++ {
		dir := filepath.Join(parent, strconv.Itoa(n))
		lock := flock.New(dir + ".lock")
		free, err := lock.TryLock()
		if err != nil {
			return err
		}
		if !free {
			continue
		}
		unlock := func() { _ = lock.Unlock() }
		if _, err := os.Lstat(dir); err == nil {
			// Its run was killed. That run's watchdog may still be removing it, so
			// it is not safe to use yet; after a power cut, nobody else removes it.
			_ = proc.RemoveAll(dir)
			unlock()
			continue
		}
		remove, err := proc.OwnDir(dir)
		if err != nil {
			unlock()
			return err
		}
		b.dir, b.release = dir, []func(){remove, unlock}
		return nil
	}
}

// cacheDir is twinlap's folder in the user's cache.
func (b *Builder) cacheDir() string { return filepath.Dir(filepath.Dir(b.dir)) }

// mkdir makes a folder under the builder's own.
func (b *Builder) mkdir(elem ...string) (string, error) {
	dir := filepath.Join(b.dir, filepath.Join(elem...))
	return dir, os.MkdirAll(dir, 0o700)
}

// job runs work once a CPU is free for it.
func (b *Builder) job(ctx context.Context, work func() error) error {
	if err := b.jobs.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.jobs.Release(1)
	return work()
}

// memo computes the value of each key once. Failures are not remembered.
type memo[T any] struct{ entries sync.Map }

type memoEntry[T any] struct {
	sync.Mutex
	value T
	known bool
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	stored, _ := m.entries.LoadOrStore(key, new(memoEntry[T]))
	entry := stored.(*memoEntry[T])
	entry.Lock()
	defer entry.Unlock()
	var err error
	if !entry.known {
		entry.value, err = compute()
		entry.known = err == nil
	}
	return entry.value, err
}

// resolved is path without symbolic links, as far as it exists.
func resolved(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target
	}
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// within reports whether path is dir or lies under it, and where.
func within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// from resolves path as a program that runs in dir would.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// findUp returns the nearest file of that name in dir or above, or "".
func findUp(dir, name string) string {
	for !exists(dir, name) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
	return filepath.Join(dir, name)
}
