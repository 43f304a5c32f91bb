package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

const (
	lfsPathspec     = ":(attr:filter=lfs)"
	lfsPointerBytes = 1024
)

var lfsPointer = regexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\s`)

// lfsObject returns the object that a file points to, or "" if it is no pointer.
func lfsObject(root, name string) string {
	path := filepath.Join(root, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > lfsPointerBytes {
		return ""
	}
	data, _ := os.ReadFile(path)
	if match := lfsPointer.FindSubmatch(data); match != nil {
		return string(match[1])
	}
	return ""
}

// matchLFS gives files that git has just written the state that they have in the
// user's checkout: pointers, or real data from the local store.
func (c checkout) matchLFS(ctx context.Context, entries []treeEntry) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e treeEntry) bool {
		return c.user.sparse[e.name] || (lfsObject(c.into.root, e.name) == "") == (lfsObject(c.user.root, e.name) == "")
	})
	if len(entries) == 0 {
		return nil
	}
	stored, err := c.lfsFiles(c.git(ctx, "ls-files", "-z", "--", lfsPathspec))
	if err != nil {
		return err
	}
	// A submodule that has been removed has no checkout to ask.
	usersFiles, _ := c.lfsFiles(git(ctx, filepath.Join(c.user.root, c.top), nil, "ls-files", "-z", "--", lfsPathspec))
	hasPointers := false
	for name := range usersFiles {
		hasPointers = hasPointers || lfsObject(c.user.root, name) != ""
	}
	store, err := c.lfsStore(ctx)
	if err != nil {
		return err
	}
	var missing []string
	for _, e := range entries {
		object := lfsObject(c.into.root, e.name)
		if object == "" && usersFiles[e.name] {
			return fmt.Errorf("it has the data of %s, where your checkout has a Git LFS pointer; run `git lfs pull`", e.name)
		}
		// A file that the user has deleted stays a pointer if their checkout has any pointers.
		if object == "" || !stored[e.name] || hasPointers && !exists(c.user.root, e.name) {
			continue
		}
		data := filepath.Join(store, "objects", object[:2], object[2:4], object)
		if !exists(data) {
			missing = append(missing, e.name)
		} else if err := replacePointer(filepath.Join(c.into.root, e.name), data); err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("your checkout has real Git LFS data, but this revision's is not on this machine for %s; run `git lfs fetch origin %s`",
			nameSome(missing), c.commit)
	}
	return nil
}

// lfsFiles takes the result of git ls-files.
func (c checkout) lfsFiles(out string, err error) (map[string]bool, error) {
	names := make(map[string]bool)
	for _, name := range records(out) {
		names[filepath.Join(c.top, name)] = true
	}
	return names, err
}

func (c checkout) lfsStore(ctx context.Context) (string, error) {
	common, err := c.git(ctx, "rev-parse", "--git-common-dir")
	configured, _ := c.git(ctx, "config", "--type=path", "lfs.storage") // fails if unset
	return from(from(c.dir(), common), cmp.Or(configured, "lfs")), err
}

func replacePointer(path, data string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return CopyFile(data, path, info)
}
