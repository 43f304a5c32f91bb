package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

// checkout writes a commit of the repository, or of a submodule, into a copy.
type checkout struct {
	into           *source
	user           *workingTree
	gitDir, commit string
	// top is the commit's folder, relative to the copy's root.
	top string
}

type treeEntry struct{ mode, object, name string }

func (c checkout) dir() string { return filepath.Join(c.into.root, c.top) }

func (c checkout) index() string { return c.into.root + ".index" }

func (c checkout) env() []string {
	return []string{"GIT_DIR=" + c.gitDir, "GIT_WORK_TREE=" + c.dir(), "GIT_INDEX_FILE=" + c.index()}
}

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	return git(ctx, c.dir(), c.env(), args...)
}

func (c checkout) entries(ctx context.Context) ([]treeEntry, error) {
	out, err := c.git(ctx, "ls-tree", "-r", "-z", c.commit)
	return treeEntries(out, c.top), err
}

// treeEntries reads the output of ls-tree, run in the folder top.
func treeEntries(out, top string) (entries []treeEntry) {
	for _, record := range records(out) {
		if fields, name := cutEntry(record, top); len(fields) == 3 && filepath.IsLocal(name) {
			entries = append(entries, treeEntry{fields[0], fields[2], name})
		}
	}
	return entries
}

// write copies from the user's checkout each file that the commit shares with it.
// Git might write other bytes: line ends, filters and LFS depend on settings
// that need not be those under which the user got the file.
func (c checkout) write(ctx context.Context) error {
	entries, err := c.entries(ctx)
	if err != nil {
		return err
	}
	var shared []string
	var own, submodules []treeEntry
	for _, e := range entries {
		switch file := c.user.unedited[e.name]; {
		case e.mode == submoduleMode:
			submodules = append(submodules, e)
		case e.mode == file.mode && e.object == file.object:
			shared = append(shared, e.name)
		default:
			own = append(own, e)
		}
	}
	if err := c.into.copyFrom(ctx, c.user.root, shared); err != nil {
		return err
	}
	if err := c.extract(ctx, own); err != nil {
		return err
	}
	for _, e := range submodules {
		if err := c.writeSubmodule(ctx, e); err != nil {
			return fmt.Errorf("submodule %s at %.12s (if that commit is missing, run `git fetch` in the submodule): %w", e.name, e.object, err)
		}
	}
	return nil
}

// extract has git write files of the commit, through an index of its own.
func (c checkout) extract(ctx context.Context, entries []treeEntry) error {
	if len(entries) == 0 {
		return nil
	}
	defer os.Remove(c.index())
	if _, err := c.git(ctx, "read-tree", c.commit); err != nil {
		return err
	}
	var names strings.Builder
	for _, e := range entries {
		name, _ := within(c.top, e.name)
		names.WriteString(filepath.ToSlash(name) + "\x00")
	}
	// A merge writes what the index lacks. Unlike checkout-index, it fetches all
	// that a partial clone is missing in one request.
	remove := gitCommand(c.dir(), c.env(), "update-index", "--force-remove", "-z", "--stdin")
	remove.Stdin = strings.NewReader(names.String())
	if _, err := proc.Run(ctx, remove); err != nil {
		return err
	}
	// The filter of Git LFS would go to the network, and write to the user's store.
	if _, err := c.git(ctx, "-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false",
		"read-tree", "-m", "-u", c.commit); err != nil {
		return err
	}
	for _, e := range entries {
		if e.mode != symlinkMode {
			continue
		}
		path := filepath.Join(c.into.root, e.name)
		target, err := os.Readlink(path)
		if err != nil {
			continue // git writes a plain file where the system has no links
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		if err := os.Symlink(c.into.linkTarget(e.name, target), path); err != nil {
			return err
		}
	}
	return c.matchLFS(ctx, entries)
}

func (c checkout) writeSubmodule(ctx context.Context, e treeEntry) error {
	if made, err := c.into.makeFolder(e.name); !made {
		return err
	}
	gitDir := filepath.Join(c.user.root, e.name, ".git")
	if !exists(gitDir) {
		if slices.Contains(c.user.files, e.name) {
			return nil // empty in the working tree too
		}
		if gitDir = c.formerSubmodule(ctx, e.name); gitDir == "" {
			return nil // never fetched
		}
	}
	gitDir, err := git(ctx, c.dir(), nil, "rev-parse", "--resolve-git-dir", gitDir)
	if err != nil {
		return err
	}
	return checkout{c.into, c.user, gitDir, e.object, e.name}.write(ctx)
}

// formerSubmodule finds by its name the repository of a submodule that has been
// moved or removed since the commit.
func (c checkout) formerSubmodule(ctx context.Context, folder string) string {
	// This fails when it finds no entry.
	out, _ := c.git(ctx, "config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, record := range records(out) {
		key, path, _ := strings.Cut(record, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if filepath.Join(c.top, path) == folder && filepath.IsLocal(name) && exists(c.gitDir, "modules", name) {
			return filepath.Join(c.gitDir, "modules", name)
		}
	}
	return ""
}
