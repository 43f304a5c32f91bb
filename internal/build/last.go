package build

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// Last names the working tree as the previous run saw it, unless git knows the name.
	Last = "last"
	// lastLifetime keeps the snapshots of repositories that are gone from piling up.
	lastLifetime = 30 * 24 * time.Hour
)

// seenTree is the working tree as this run found it, or why that is unknown.
type seenTree struct {
	repo     *repository
	snapshot *snapshot
	err      error
}

// lastFile is where the snapshot of one worktree is kept.
func (b *Builder) lastFile(repo *repository) string {
	return filepath.Join(b.cacheDir(), "last", fmt.Sprintf("%.12x", sha256.Sum256([]byte(repo.root))))
}

// see notes the working tree for SaveLast. A failure is no reason to stop the run.
func (b *Builder) see(ctx context.Context, sel Selection, repo *repository, tree *workingTree) {
	seen := &seenTree{repo: repo}
	if tree == nil {
		tree, seen.err = b.scan(ctx, sel, repo, repo.root)
	}
	if seen.err == nil {
		commit, _ := repo.commit(ctx, "HEAD")
		seen.snapshot, seen.err = tree.snapshot(ctx, commit, snapshotBytes)
	}
	b.seen.Store(seen)
}

// SaveLast makes the working tree, as a Selection with Remember found it, what
// Last means to later runs.
func (b *Builder) SaveLast() error {
	seen := b.seen.Swap(nil)
	if seen == nil {
		return nil
	}
	name := b.lastFile(seen.repo)
	err := seen.err
	if err == nil {
		err = b.writeLast(name, seen.snapshot)
	}
	if err != nil {
		_ = os.Remove(name) // or an older run would pass for this one
		return err
	}
	others, _ := os.ReadDir(filepath.Dir(name))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > lastLifetime {
			_ = os.Remove(filepath.Join(filepath.Dir(name), other.Name()))
		}
	}
	return nil
}

// writeLast renames the file into place, so that a concurrent run never reads half of it.
func (b *Builder) writeLast(name string, snap *snapshot) error {
	file, err := os.CreateTemp(b.dir, Last)
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(snap), file.Close(), os.MkdirAll(filepath.Dir(name), 0o700)); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func (b *Builder) readLast(ctx context.Context, repo *repository) (*snapshot, error) {
	const next = "run once with another base, such as --base HEAD"
	file, err := os.Open(b.lastFile(repo))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usage.Errorf("%q is the working tree of the previous run, and there has been none in this repository; %s", Last, next)
	}
	snap := new(snapshot)
	if err == nil {
		defer file.Close()
		err = gob.NewDecoder(file).Decode(snap)
	}
	if err != nil {
		return nil, fmt.Errorf("read the working tree of the previous run: %w; %s", err, next)
	}
	if commit, _ := repo.commit(ctx, snap.Commit); commit != snap.Commit {
		return nil, usage.Errorf("the previous run was at commit %.12s, which the repository no longer has; %s", snap.Commit, next)
	}
	return snap, nil
}

// brokenTree marks an error as the working tree's.
type brokenTree struct{ error }

func (e brokenTree) Unwrap() error { return e.error }

// TreeIsBroken reports whether err says that the working tree does not build or
// fails its tests, which makes it useless as the base of the next run.
func TreeIsBroken(err error) bool { return errors.As(err, new(brokenTree)) }

func (s *source) broken(err error) error {
	if s.checkedOut {
		return err
	}
	return brokenTree{err}
}
