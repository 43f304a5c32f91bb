package build

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// state returns the working tree's commit, which is empty if there is none yet,
// and the files that differ from it. Untracked ones in caches or in a saved run
// do not count.
func (r *repository) state(ctx context.Context, caches []string) (commit string, edits []string, err error) {
	commit, _ = r.commit(ctx, "HEAD")
	out, err := r.status(ctx, r.root, "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	saved := make(map[string]bool)
	for _, record := range records(out) {
		name := filepath.Clean(record[3:])
		if record[:2] != "??" || !withinAny(caches, filepath.Join(r.root, name)) && !r.inSavedRun(name, saved) {
			edits = append(edits, name)
		}
	}
	return commit, edits, err
}

// inSavedRun reports whether an earlier --out made a file. known holds the
// folders that have been looked at.
func (r *repository) inSavedRun(name string, known map[string]bool) bool {
	// A run may have been saved among the source.
	if filepath.Ext(name) == ".go" {
		return false
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, seen := known[dir]; !seen {
			var run struct {
				Format int
				Method struct{ Version string }
			}
			data, _ := os.ReadFile(filepath.Join(r.root, dir, "run.json"))
			known[dir] = json.Unmarshal(data, &run) == nil && run.Format > 0 && run.Method.Version != ""
		}
		if known[dir] {
			return true
		}
	}
	return false
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, inside := within(dir, path)
		return inside
	})
}
