package build

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// snapshotBytes bounds the content that a snapshot holds.
const snapshotBytes = 32 << 20

// snapshot is a working tree, as its differences from a commit. It holds plain
// bytes, since making git objects would run the user's filters and touch theirs.
type snapshot struct {
	// Commit is empty in a repository that has none yet.
	Commit  string
	Deleted []string
	Files   []snapshotFile
}

type snapshotFile struct {
	Name    string
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	// Data is the content, or the target of a link. A file that did not fit is
	// Borrowed: it comes from the working tree, for as long as it is the same there.
	Data     []byte
	Borrowed bool
}

// snapshot reads only the files that differ from the commit, the smallest first.
func (w *workingTree) snapshot(ctx context.Context, commit string, limit int64) (*snapshot, error) {
	committed := make(map[string]treeEntry)
	if commit != "" {
		if err := w.addCommitted(ctx, committed, ".", commit); err != nil {
			return nil, err
		}
	}
	snap := &snapshot{Commit: commit}
	for _, name := range w.files {
		entry, tracked := committed[name]
		if file := w.unedited[name]; tracked && file.mode == entry.mode && file.object == entry.object {
			delete(committed, name)
		} else if info, err := os.Lstat(filepath.Join(w.root, name)); err == nil && info.Mode().Type()&^fs.ModeSymlink == 0 {
			delete(committed, name)
			snap.Files = append(snap.Files, snapshotFile{Name: name, Mode: info.Mode(), Size: info.Size(), ModTime: info.ModTime()})
		}
	}
	for name := range committed {
		if !w.sparse[name] {
			snap.Deleted = append(snap.Deleted, name)
		}
	}
	slices.SortStableFunc(snap.Files, func(a, b snapshotFile) int { return cmp.Compare(a.Size, b.Size) })
	files := snap.Files[:0]
	for _, file := range snap.Files {
		limit -= file.Size
		switch err := file.read(w.root, limit >= 0); {
		case err == nil:
			files = append(files, file)
		case !unreadable(err):
			return nil, err
		}
	}
	snap.Files = files
	return snap, nil
}

// addCommitted adds the files of a commit, and of the submodules that it pins.
func (w *workingTree) addCommitted(ctx context.Context, files map[string]treeEntry, top, commit string) error {
	out, err := git(ctx, filepath.Join(w.root, top), nil, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for _, e := range treeEntries(out, top) {
		switch {
		case e.mode == submoduleMode && exists(w.root, e.name, ".git"):
			if err := w.addCommitted(ctx, files, e.name, e.object); err != nil {
				return err
			}
		case e.mode != submoduleMode || !exists(w.root, e.name):
			files[e.name] = e
		}
	}
	return nil
}

func (f *snapshotFile) read(root string, fits bool) (err error) {
	path := filepath.Join(root, f.Name)
	switch {
	case !f.Mode.IsRegular():
		target, err := os.Readlink(path)
		f.Data = []byte(target)
		return err
	case fits:
		f.Data, err = os.ReadFile(path)
	default:
		f.Borrowed = true
	}
	return err
}

// apply turns a checkout of the snapshot's commit into the snapshot.
func (snap *snapshot) apply(s *source) error {
	for _, name := range snap.Deleted {
		if err := os.RemoveAll(filepath.Join(s.root, name)); err != nil {
			return err
		}
	}
	for _, file := range snap.Files {
		if err := file.write(s); err != nil {
			return err
		}
	}
	return nil
}

func (f snapshotFile) write(s *source) error {
	if made, err := s.makeFolder(filepath.Dir(f.Name)); !made {
		return err
	}
	path := filepath.Join(s.root, f.Name)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	switch {
	case !f.Mode.IsRegular():
		return os.Symlink(s.linkTarget(f.Name, string(f.Data)), path)
	case f.Borrowed:
		original := filepath.Join(s.originRoot, f.Name)
		info, err := os.Lstat(original)
		if err != nil || info.Size() != f.Size || !info.ModTime().Equal(f.ModTime) {
			return fmt.Errorf("%s has changed since the previous run, and was too large to keep; commit it or have git ignore it, and run once with another --base", f.Name)
		}
		return CopyFile(original, path, info)
	}
	if err := os.WriteFile(path, f.Data, f.Mode.Perm()|0o600); err != nil {
		return err
	}
	return os.Chtimes(path, f.ModTime, f.ModTime)
}
