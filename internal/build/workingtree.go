package build

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// workingTree lists the user's files, those of submodules too, relative to root.
type workingTree struct {
	repo *repository // nil if there is none
	root string
	// caches are folders whose untracked files no copy gets.
	caches []string

	// files are the tracked and the untracked ones.
	files []string
	// unedited holds the files that are as git's index has them.
	unedited map[string]uneditedFile
	// sparse holds the files that a sparse checkout leaves out.
	sparse map[string]bool
	// ignored holds the files and folders that a rule of git's matches.
	ignored []string
}

type uneditedFile struct {
	mode, object string
	info         fs.FileInfo
}

func scanWorkingTree(ctx context.Context, repo *repository, root string, caches []string) (w *workingTree, err error) {
	w = &workingTree{repo: repo, root: root, caches: caches, unedited: map[string]uneditedFile{}, sparse: map[string]bool{}}
	if repo == nil {
		w.files, _, err = listFiles(ctx, root, ".", caches, unlimited)
		return w, err
	}
	return w, w.scan(ctx, ".")
}

// scan adds the repository in the folder top, and those within it.
func (w *workingTree) scan(ctx context.Context, top string) error {
	// The index comes first, so that checkUnchanged sees any edit that the status misses.
	present, err := w.scanIndex(ctx, top)
	if err != nil {
		return err
	}
	out, err := w.repo.status(ctx, filepath.Join(w.root, top),
		"--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	for _, record := range records(out) {
		state, name := record[:2], filepath.Join(top, record[3:])
		if state[1] != ' ' {
			delete(w.unedited, name)
		}
		switch {
		case state[1] == 'D' && state != "UD" && state != "DD": // a conflict leaves the file there
			delete(present, name)
		case state == "!!" && !w.cached(name):
			w.ignored = append(w.ignored, name)
		case state == "??" && !w.cached(name):
			present[name] = strings.HasSuffix(record, "/")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		w.files = append(w.files, name)
		if isFolder := present[name]; isFolder && exists(w.root, name, ".git") {
			if err := w.scan(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// scanIndex returns the tracked names that exist, and whether each is a folder.
func (w *workingTree) scanIndex(ctx context.Context, top string) (map[string]bool, error) {
	out, err := git(ctx, filepath.Join(w.root, top), nil, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return nil, err
	}
	present := make(map[string]bool)
	for _, record := range records(out) {
		fields, name := cutEntry(record, top)
		tag := fields[0]
		info, err := os.Lstat(filepath.Join(w.root, name))
		if err != nil {
			if top == "." && strings.EqualFold(tag, "S") && fields[1] != submoduleMode {
				w.sparse[name] = true
			}
			continue
		}
		present[name] = info.IsDir()
		// Under any other tag, such as assume-unchanged, git does not look for edits.
		if tag == "H" && !info.IsDir() {
			w.unedited[name] = uneditedFile{fields[1], fields[2], info}
		}
	}
	return present, nil
}

// cutEntry splits a record of ls-files or ls-tree, run in the folder top.
func cutEntry(record, top string) (fields []string, name string) {
	about, name, _ := strings.Cut(record, "\t")
	return strings.Fields(about), filepath.Join(top, name)
}

func (w *workingTree) cached(name string) bool {
	return withinAny(w.caches, filepath.Join(w.root, name))
}

// copyTo fills a copy. It gets what a sparse checkout lacks, as a revision does.
func (w *workingTree) copyTo(ctx context.Context, s *source) error {
	if err := s.copyFrom(ctx, w.root, w.files); err != nil || len(w.sparse) == 0 {
		return err
	}
	c := checkout{s, w, w.repo.gitDir, s.commit, "."}
	entries, err := c.entries(ctx)
	if err != nil {
		return err
	}
	return c.extract(ctx, slices.DeleteFunc(entries, func(e treeEntry) bool { return !w.sparse[e.name] }))
}

// checkUnchanged fails if a file was edited while it was being copied, since a
// revision may then have got the edit too.
func (w *workingTree) checkUnchanged() error {
	for name, file := range w.unedited {
		now, err := os.Lstat(filepath.Join(w.root, name))
		if err != nil || now.Size() != file.info.Size() || !now.ModTime().Equal(file.info.ModTime()) {
			return fmt.Errorf("%s changed while the working tree was being copied; run again", name)
		}
	}
	return nil
}
