package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The ignored files of one copy take a few seconds to write at these limits.
const (
	ignoredFiles = 20_000
	ignoredBytes = 1 << 30
)

// ignoredEntry is a file or folder that a rule of git's matches, with all in it.
type ignoredEntry struct {
	name  string
	files []string
	size  amount
}

// ignoredShare gives all copies the same ignored files.
type ignoredShare struct {
	user     *workingTree
	sources  []*source
	prepared bool
	// generated holds the entries' files that are compiled. Each revision may
	// need its own, so they are copied only after --prepare has run.
	generated []ignoredEntry
	// lentVendors are vendor folders that hold code from a folder of the user's.
	lentVendors []string
}

// shareIgnored copies the ignored files, except the compiled ones, which finish copies.
func shareIgnored(ctx context.Context, user *workingTree, sources []*source, limit amount, prepared bool) (*ignoredShare, error) {
	entries, leftOut, err := user.chooseIgnored(ctx, limit)
	if err != nil {
		return nil, err
	}
	share := &ignoredShare{user: user, sources: sources, prepared: prepared}
	if len(leftOut) > 0 {
		share.warn("every side runs without %s, since no more than %d files and %d MiB that git ignores are copied",
			nameSome(leftOut), limit.files, limit.bytes>>20)
	}
	compiled := compiledFiles{root: user.root, embeds: map[string][]string{}}
	var names []string
	for _, entry := range entries {
		if filepath.Base(entry.name) == "vendor" && exists(user.root, entry.name, "modules.txt") {
			if err := share.copyVendor(ctx, entry); err != nil {
				return nil, err
			}
			continue
		}
		generated := ignoredEntry{name: entry.name}
		for _, name := range entry.files {
			if compiled.includes(name) {
				generated.files = append(generated.files, name)
			} else {
				names = append(names, name)
			}
		}
		if len(generated.files) > 0 {
			share.generated = append(share.generated, generated)
		}
	}
	fresh, err := share.copy(ctx, sources, names)
	if prepared {
		backdate(fresh)
	}
	return share, err
}

// warn adds the warning to the first source only, so that it is printed once.
func (sh *ignoredShare) warn(format string, args ...any) {
	sh.sources[0].warnings = append(sh.sources[0].warnings, fmt.Sprintf(format, args...))
}

// chooseIgnored takes entries up to the limit: first those that Go gives a
// meaning to, then the smallest.
func (w *workingTree) chooseIgnored(ctx context.Context, limit amount) (chosen []ignoredEntry, leftOut []string, err error) {
	entries := make([]ignoredEntry, len(w.ignored))
	for i, name := range w.ignored {
		entries[i].name = name
		if entries[i].files, entries[i].size, err = listFiles(ctx, w.root, name, w.caches, limit); err != nil {
			return nil, nil, err
		}
	}
	rank := func(e ignoredEntry) float64 {
		share := max(float64(e.size.files)/float64(limit.files), float64(e.size.bytes)/float64(limit.bytes))
		if hasElement(e.name, "testdata", "vendor") || filepath.Ext(e.name) == ".go" {
			return share - 1
		}
		return share
	}
	slices.SortStableFunc(entries, func(a, b ignoredEntry) int { return cmp.Compare(rank(a), rank(b)) })
	var total amount
	for _, entry := range entries {
		if total.plus(entry.size).exceeds(limit) {
			leftOut = append(leftOut, entry.name)
		} else {
			chosen, total = append(chosen, entry), total.plus(entry.size)
		}
	}
	return chosen, leftOut, nil
}

// copy gives each source the files that it lacks, and returns their paths. It
// reads the user's only once, as they may be changing.
func (sh *ignoredShare) copy(ctx context.Context, sources []*source, names []string) (fresh []string, err error) {
	holders := make(map[string]string, len(names))
	for _, src := range sources {
		byRoot := make(map[string][]string)
		for _, name := range names {
			if src.lacks(name) {
				root := cmp.Or(holders[name], sh.user.root)
				byRoot[root] = append(byRoot[root], name)
			}
		}
		for root, names := range byRoot {
			if err := src.copyFrom(ctx, root, names); err != nil {
				return nil, err
			}
			for _, name := range names {
				path := filepath.Join(src.root, name)
				if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
					holders[name], fresh = src.root, append(fresh, path)
				}
			}
		}
	}
	return fresh, nil
}

// lacks reports whether a name is free, and no file or link stands for one of its folders.
func (s *source) lacks(name string) bool {
	if _, err := os.Lstat(filepath.Join(s.root, name)); err == nil {
		return false
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(s.root, dir)); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// backdate makes files older than any source, so that make does not trust a
// stamp or a tool that was built from the working tree.
func backdate(paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			// Not one time for all: the go command's index knows files by size and time.
			old := info.ModTime().AddDate(-20, 0, 0)
			_ = os.Chtimes(path, old, old)
		}
	}
}

func hasElement(path string, elements ...string) bool {
	return slices.ContainsFunc(strings.Split(path, string(filepath.Separator)), func(e string) bool { return slices.Contains(elements, e) })
}

// nameSome keeps a list of files short enough for a message.
func nameSome(names []string) string {
	const most = 5
	text := filepath.ToSlash(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
