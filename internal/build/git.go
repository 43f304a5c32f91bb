package build

import (
	"context"
	"errors"
	"fmt"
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
	// scratch is a folder of ours, for what git's filters want to write.
	scratch string
}

// gitVariables are what git sets for its hooks. With them, git in a copy would
// act on the user's own index.
var gitVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

func gitEnviron() []string { return withoutEnv(os.Environ(), gitVariables...) }

// git runs a command in dir and returns its output without the last newline.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	out, err := proc.Run(ctx, gitCommand(dir, env, args...))
	return strings.TrimSuffix(string(out), "\n"), err
}

func gitCommand(dir string, env []string, args ...string) *exec.Cmd {
	// These turn off features that would write to the repository, run its hooks or leave files out.
	cmd := exec.Command("git", slices.Concat([]string{
		"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=",
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false",
	}, args)...)
	cmd.Dir, cmd.Env = dir, slices.Concat(gitEnviron(), []string{"GIT_TERMINAL_PROMPT=0"}, env)
	return cmd
}

// records splits the output of a git command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func (b *Builder) openRepository(ctx context.Context, dir string) (*repository, error) {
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
	return &repository{
		root: resolved(lines[0]), gitDir: lines[1], commonDir: from(resolved(dir), lines[2]), objectFormat: lines[3],
		scratch: filepath.Join(b.dir, "scratch"),
	}, nil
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

// status runs git status in the working tree or a submodule of it.
func (r *repository) status(ctx context.Context, dir string, args ...string) (string, error) {
	// Git LFS stores each file that it is asked to compare.
	return git(ctx, dir, nil, slices.Concat([]string{"-c", "lfs.storage=" + r.scratch, "status"}, args)...)
}

// subject is the first line of a commit's message.
func (r *repository) subject(ctx context.Context, commit string) string {
	message, _ := git(ctx, r.root, nil, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit, "--")
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return strings.TrimSpace(line)
}

func (r *repository) tracks(ctx context.Context, path string) bool {
	_, err := git(ctx, r.root, nil, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path)
	return err == nil
}

// lend makes dst a repository that reads this one's objects and has its refs, so
// that a program in the copy can ask git about the commit, and harm nothing.
func (r *repository) lend(ctx context.Context, commit, dst string) error {
	env := []string{"GIT_DEFAULT_REF_FORMAT=files"}
	if _, err := git(ctx, dst, env, "init", "--quiet", "--template=", "--object-format="+r.objectFormat); err != nil {
		return err
	}
	refs, err := git(ctx, r.root, nil, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	shallow, _ := os.ReadFile(filepath.Join(r.commonDir, "shallow"))
	for name, lines := range map[string]string{
		"HEAD":                    commit,
		"objects/info/alternates": filepath.ToSlash(filepath.Join(r.commonDir, "objects")),
		"packed-refs":             refs,
		"shallow":                 strings.TrimSpace(string(shallow)),
	} {
		if lines == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dst, ".git", name), []byte(lines+"\n"), 0o600); err != nil {
			return err
		}
	}
	_, err = git(ctx, dst, nil, "read-tree", commit)
	return err
}
