package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/usage"
)

// repository is the user's git repository, which is only ever read.
type repository struct {
	root string
	// gitDir belongs to this worktree, and commonDir to all of them.
	gitDir, commonDir string
	objectFormat      string
}

// gitEnviron is our environment without what git sets for its hooks, which
// would turn a command in a copy upon the user's own index.
func gitEnviron() []string {
	return withoutEnv(os.Environ(), "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
}

// git runs a command in dir and returns its output without the last newline.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	// Each of these would write to the repository, run its hooks or leave files out.
	cmd := exec.Command("git", slices.Concat([]string{
		"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=",
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false",
	}, args)...)
	cmd.Dir, cmd.Env = dir, slices.Concat(gitEnviron(), []string{"GIT_TERMINAL_PROMPT=0"}, env)
	out, err := proc.Run(ctx, cmd)
	return strings.TrimSuffix(string(out), "\n"), err
}

// records splits the output of a git command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func openRepository(ctx context.Context, dir string) (*repository, error) {
	out, err := git(ctx, dir, nil, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("--base needs git, which is not in PATH; install it, or compare with --variant")
	}
	if err != nil {
		return nil, usage.Errorf("--base needs a git repository; run twinlap inside one: %w", err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("unexpected output from git rev-parse: %q", out)
	}
	return &repository{root: resolved(lines[0]), gitDir: lines[1], commonDir: from(resolved(dir), lines[2]), objectFormat: lines[3]}, nil
}

// resolve returns the hash of the commit that a revision names.
func (r *repository) resolve(ctx context.Context, revision string) (string, error) {
	commit, err := r.commit(ctx, revision)
	if commit != "" {
		return commit, nil
	}
	if err != nil && strings.HasSuffix(strings.TrimSpace(err.Error()), "status 128\nfatal: Needed a single revision") {
		err = nil // git has nothing to add
	}
	return "", usage.Mark(errors.Join(fmt.Errorf("unknown revision %q; %s", revision, r.hint(ctx, revision)), err))
}

// commit is empty for a revision that names none.
func (r *repository) commit(ctx context.Context, revision string) (string, error) {
	// In two steps, since a suffix would become part of a revision like ":/text".
	object, err := git(ctx, r.root, nil, "rev-parse", "--verify", "--end-of-options", revision)
	if err != nil || strings.HasPrefix(object, "^") {
		return "", err
	}
	if object, err = git(ctx, r.root, nil, "rev-parse", "--verify", object+"^{commit}"); err != nil {
		return "", err
	}
	return object, nil
}

// hint says what to do about an unknown revision.
func (r *repository) hint(ctx context.Context, revision string) string {
	// A fresh clone has most of its branches only under the remote's name.
	renamed := strings.NewReplacer("main", "master", "master", "main").Replace(revision)
	for _, guess := range []string{"origin/" + revision, renamed, "origin/" + renamed} {
		if commit, _ := r.commit(ctx, guess); commit != "" {
			return fmt.Sprintf("did you mean %q?", guess)
		}
	}
	if exists(r.commonDir, "shallow") {
		return "this clone is shallow, so run `git fetch --unshallow` or fetch that revision"
	}
	return "name a branch, tag or commit, and fetch it first if it is only on a remote"
}

// state describes the working tree. The commit is empty if there is none yet.
func (r *repository) state(ctx context.Context) (commit string, dirty bool) {
	out, _ := git(ctx, r.root, nil, "status", "--porcelain=v2", "--branch", "--no-ahead-behind")
	for line := range strings.Lines(out) {
		if hash, found := strings.CutPrefix(line, "# branch.oid "); found && !strings.HasPrefix(hash, "(") {
			commit = strings.TrimSpace(hash)
		}
		dirty = dirty || !strings.HasPrefix(line, "#")
	}
	return commit, dirty
}

func (r *repository) tracks(ctx context.Context, path string) bool {
	_, err := git(ctx, r.root, nil, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path)
	return err == nil
}

// checkOut writes a commit and its submodules into dst, through an index of its
// own. origin is where the user has the same repository checked out.
func checkOut(ctx context.Context, gitDir, commit, origin, dst string) error {
	index := dst + ".twinlap-index"
	defer os.Remove(index)
	env := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dst, "GIT_INDEX_FILE=" + index}
	if _, err := git(ctx, dst, env, "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	if !exists(dst, ".gitmodules") {
		return nil
	}
	// This fails when it finds no entry, and then there is nothing to do.
	entries, _ := git(ctx, dst, env, "config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range records(entries) {
		key, path, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		pinned, err := git(ctx, dst, env, "rev-parse", "--verify", commit+":"+path)
		if err != nil || !filepath.IsLocal(path) || !filepath.IsLocal(name) {
			continue // an entry that outlived its submodule
		}
		// A submodule that has been moved or removed since is still known by its name.
		subDir := filepath.Join(origin, path, ".git")
		if !exists(subDir) {
			subDir = filepath.Join(gitDir, "modules", name)
		}
		if !exists(subDir) {
			continue // never fetched: the working tree does without it too
		}
		subDir, err = git(ctx, dst, nil, "rev-parse", "--resolve-git-dir", subDir)
		if err == nil {
			err = checkOut(ctx, subDir, pinned, filepath.Join(origin, path), filepath.Join(dst, path))
		}
		if err != nil {
			return fmt.Errorf("submodule %s at %.12s (if that commit is missing, run `git fetch` in the submodule): %w", path, pinned, err)
		}
	}
	return ctx.Err()
}

// copyWorkingTree copies what git does not ignore, uncommitted edits included.
func (r *repository) copyWorkingTree(ctx context.Context, dst string) error {
	out, err := git(ctx, r.root, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	// A file with a merge conflict is listed once for each version.
	for _, name := range slices.Compact(records(out)) {
		err := copyTree(ctx, filepath.Join(r.root, name), filepath.Join(dst, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // deleted, but not committed yet
			return err
		}
	}
	return nil
}

// lend makes dst a repository that reads this one's objects and has its tags,
// so that a --prepare command can ask git about the commit, and harm nothing.
func (r *repository) lend(ctx context.Context, commit, dst string) error {
	if _, err := git(ctx, dst, nil, "init", "--quiet", "--template=", "--object-format="+r.objectFormat); err != nil {
		return err
	}
	objects := filepath.ToSlash(filepath.Join(r.commonDir, "objects"))
	if err := os.WriteFile(filepath.Join(dst, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return err
	}
	if exists(r.commonDir, "shallow") {
		if err := copyTree(ctx, filepath.Join(r.commonDir, "shallow"), filepath.Join(dst, ".git", "shallow")); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"update-ref", "--no-deref", "HEAD", commit},
		{"read-tree", commit},
		{"fetch", "--quiet", "--no-recurse-submodules", "--no-auto-gc", r.gitDir, "refs/tags/*:refs/tags/*"},
	} {
		if _, err := git(ctx, dst, nil, args...); err != nil {
			return err
		}
	}
	return nil
}
