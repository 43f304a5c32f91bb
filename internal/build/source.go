package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/proc"
)

// source is the files of one revision: the user's own, or a copy.
type source struct {
	name   string
	commit string
	dirty  bool
	// checkedOut is false for the working tree, even when it is copied.
	checkedOut bool
	// originRoot is the top of the user's repository, and originDir the
	// selection's folder. root and dir are their counterparts in this source.
	originRoot, originDir string
	root, dir             string
	// env keeps the go command within a copy.
	env []string
	// advice follows a build error, with what may have caused it in this source.
	advice string
}

func (s *source) copied() bool { return s.root != s.originRoot }

// counterpart returns where this source has one of the user's paths. Paths
// outside the repository are the same for all.
func (s *source) counterpart(path string) string {
	if rel, inside := within(s.originRoot, resolved(path)); inside && s.copied() {
		return filepath.Join(s.root, rel)
	}
	return path
}

// pattern makes a package pattern that is an absolute path into the repository
// mean the same in every source.
func (s *source) pattern(pattern string) string {
	if !filepath.IsAbs(pattern) {
		return pattern
	}
	if _, inside := within(s.originRoot, resolved(pattern)); !inside {
		return pattern
	}
	rel, _ := within(resolved(s.originDir), resolved(pattern))
	return "." + string(filepath.Separator) + rel
}

// sources returns the working tree, or the base and the head, ready to build.
func (b *Builder) sources(ctx context.Context, sel Selection) ([]*source, error) {
	repo, err := openRepository(ctx, sel.Dir)
	if err != nil && sel.Base != "" {
		return nil, err
	}
	env := slices.Concat(os.Environ(), sel.Variants[0].buildEnv())
	origin := source{name: WorkingTree, originRoot: projectRoot(repo, sel.Dir), originDir: sel.Dir, dir: sel.Dir}
	origin.root = origin.originRoot

	revisions := []string{sel.Head}
	if sel.Base != "" {
		revisions = []string{sel.Base, sel.Head}
	}
	sources := make([]*source, len(revisions))
	for i, revision := range revisions {
		sources[i] = new(origin)
		if err := sources[i].identify(ctx, repo, revision); err != nil {
			return nil, err
		}
	}
	if sel.Base != "" && sel.Base == sel.Head {
		sources[1].name += " (again)"
	}

	group, groupCtx := errgroup.WithContext(ctx)
	for _, src := range sources {
		if src.checkedOut || sel.Prepare != "" {
			src.root = filepath.Join(b.dir, "src", strconv.FormatInt(b.checkouts.Add(1), 10), filepath.Base(src.originRoot))
			src.dir = src.counterpart(sel.Dir)
			group.Go(func() error { return src.fill(groupCtx, repo, env, sel.Prepare != "") })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if sel.Prepare == "" && sel.Base != "" {
		sources[0].advice = "\nA revision has only its committed files; if it needs generated ones, make them with --prepare."
	}
	if sel.Prepare != "" {
		// One at a time: generators tend to share ports, caches and install folders.
		for _, src := range sources {
			if err := src.prepare(ctx, sel, b.temp); err != nil {
				return nil, err
			}
		}
	}
	if sel.TestsFromHead {
		sources[0].advice += "\nWith --bench-from head, the newer tests must compile against the older code and go.mod."
		if err := copyTests(ctx, sources[1], sources[0]); err != nil {
			return nil, fmt.Errorf("give %s the tests of %s: %w", sources[0].name, sources[1].name, err)
		}
	}
	return sources, nil
}

// projectRoot is the folder that a copy must hold. Without a repository, that
// is the module.
func projectRoot(repo *repository, dir string) string {
	if repo != nil {
		return repo.root
	}
	return resolved(filepath.Dir(cmp.Or(findUp(dir, "go.mod"), filepath.Join(dir, "go.mod"))))
}

// identify finds the commit behind a revision; "" is the working tree.
func (s *source) identify(ctx context.Context, repo *repository, revision string) (err error) {
	if revision != "" {
		s.name, s.checkedOut = revision, true
		s.commit, err = repo.resolve(ctx, revision)
	} else if repo != nil {
		s.commit, s.dirty = repo.state(ctx)
	}
	return err
}

// fill writes the files of a copy.
func (s *source) fill(ctx context.Context, repo *repository, env []string, withGit bool) error {
	err := os.MkdirAll(s.root, 0o700)
	if err != nil {
		return err
	}
	switch {
	case s.checkedOut:
		err = checkOut(ctx, repo.gitDir, s.commit, repo.root, s.root)
	case repo != nil:
		err = repo.copyWorkingTree(ctx, s.root)
	default:
		err = copyTree(ctx, s.originRoot, s.root)
	}
	if err == nil && withGit && s.commit != "" {
		err = repo.lend(ctx, s.commit, s.root)
	}
	if err == nil {
		// The folder may be newer than the revision, which then has no packages in it.
		err = os.MkdirAll(s.dir, 0o700)
	}
	if err == nil {
		err = s.relocate(ctx, repo, lookupEnv(env, "GOWORK"))
	}
	if err != nil {
		// Git does not say why it could not write a file, so ask the system.
		trial := os.WriteFile(s.root+".trial", make([]byte, 64<<10), 0o600)
		return fmt.Errorf("check out %s: %w", s.name, errors.Join(err, trial))
	}
	return nil
}

func (s *source) prepare(ctx context.Context, sel Selection, temp string) error {
	cmd := proc.Shell(sel.Prepare)
	cmd.Dir = s.dir
	cmd.Env = slices.Concat(gitEnviron(), tempEnv(temp))
	if len(sel.Variants) == 1 {
		cmd.Env = append(cmd.Env, sel.Variants[0].buildEnv()...)
	}
	cmd.Env = slices.Concat(cmd.Env, s.env, []string{"PWD=" + s.dir})
	if _, err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("--prepare failed in %s: %w", s.name, err)
	}
	return nil
}
