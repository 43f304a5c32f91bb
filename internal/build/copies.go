package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/proc"
)

// copySources moves the sources into copies that differ only as their revisions do.
func (b *Builder) copySources(ctx context.Context, sel Selection, tree *workingTree, sources []*source) error {
	head := sources[len(sources)-1]
	env := sel.Variants[0].buildEnv()
	group, needed := errgroup.WithContext(ctx)
	for _, src := range sources {
		// Of one length, since loggers and stack traces print the paths of source files.
		src.root = filepath.Join(b.dir, "src", fmt.Sprintf("%04d", b.checkouts.Add(1)), filepath.Base(src.originRoot))
		src.dir, src.relocated = src.counterpart(sel.Dir), new(memo[bool])
		group.Go(func() error { return src.excuse(sel, src.fill(needed, tree)) })
	}
	if err := errors.Join(group.Wait(), tree.checkUnchanged()); err != nil {
		return err
	}
	if sel.Series != nil {
		if err := lendModules(sources); err != nil {
			return fmt.Errorf("give a go.mod to the revisions that have none: %w", err)
		}
	}
	ignored, err := shareIgnored(ctx, tree, sources, b.ignoredLimit, sel.Prepare != "")
	if err != nil {
		return fmt.Errorf("copy the files that git ignores: %w", err)
	}
	// One at a time: generators tend to share ports, caches and install folders.
	for _, src := range sources {
		err := src.relocate(ctx, tree.repo, lookupEnv(slices.Concat(os.Environ(), env), "GOWORK"))
		if err != nil {
			err = fmt.Errorf("%s: %w", src.name, src.inUserPaths(err))
		} else {
			err = src.prepare(ctx, sel, b.temp)
		}
		if err := src.excuse(sel, err); err != nil {
			return err
		}
	}
	if err := ignored.finish(ctx); err != nil {
		return fmt.Errorf("copy the files that git ignores: %w", err)
	}
	for _, base := range sources[:len(sources)-1] {
		if sel.Prepare == "" {
			base.advice = "\nA revision has its committed files and your ignored ones; if it needs generated ones of its own, make them with --prepare."
		}
		if sel.TestsFromHead {
			base.advice += "\nWith --bench-from head, the newer tests must compile against the older code and go.mod."
			if err := copyTests(ctx, head, base); err != nil {
				return fmt.Errorf("give %s the tests of %s: %w", base.name, head.name, err)
			}
		}
	}
	if sel.Carry != (TestFile{}) {
		return sel.Carry.carry(ctx, tree.repo, sel.Dir, sources)
	}
	return nil
}

func (b *Builder) scan(ctx context.Context, sel Selection, repo *repository, root string) (*workingTree, error) {
	caches, err := b.caches(ctx, sel.Dir, sel.Variants[0].buildEnv())
	if err != nil {
		return nil, err
	}
	return scanWorkingTree(ctx, repo, root, caches)
}

// caches lists the folders of Go's and our own, which some CI systems want to
// lie inside the repository. A folder that contains dir is not listed.
func (b *Builder) caches(ctx context.Context, dir string, env []string) ([]string, error) {
	// The installed release knows the folders as well as any that go.mod asks for.
	tool, err := b.newToolchain(ctx, b.dir, slices.Concat(env, []string{"GOTOOLCHAIN=local", "GOWORK=off"}))
	if err != nil {
		return nil, err
	}
	return b.ownFolders(dir, tool.settings["GOCACHE"], tool.settings["GOMODCACHE"], tool.settings["GOROOT"]), nil
}

// ownFolders lists twinlap's folders and others, less those that hold dir.
func (b *Builder) ownFolders(dir string, others ...string) (folders []string) {
	for _, folder := range slices.Concat([]string{b.cacheDir(), b.temp}, others, b.leftOut) {
		if _, holds := within(resolved(folder), resolved(dir)); !holds {
			folders = append(folders, resolved(folder))
		}
	}
	return folders
}

// fill writes the files of the source's revision, and a .git.
func (s *source) fill(ctx context.Context, tree *workingTree) error {
	err := os.MkdirAll(s.root, 0o700)
	if err != nil {
		return err
	}
	if !s.checkedOut {
		err = tree.copyTo(ctx, s)
	} else if s.commit != "" {
		err = checkout{s, tree, tree.repo.gitDir, s.commit, "."}.write(ctx)
	}
	if err == nil && s.snapshot != nil {
		err = s.snapshot.apply(s)
	}
	if err == nil && s.commit != "" {
		err = tree.repo.lend(ctx, s.commit, s.root)
	}
	if err == nil {
		// The folder may be newer than the revision, which then has no packages in it.
		err = os.MkdirAll(s.dir, 0o700)
	}
	if err != nil {
		// Git does not say why it could not write a file, so ask the system.
		trial := os.WriteFile(s.root+".trial", make([]byte, 64<<10), 0o600)
		return fmt.Errorf("check out %s: %w", s.name, errors.Join(err, trial))
	}
	return nil
}

func (s *source) prepare(ctx context.Context, sel Selection, temp string) error {
	if sel.Prepare == "" {
		return nil
	}
	// The command may enter any module. A broken one matters only if it is used.
	for _, m := range nestedModules(s.root) {
		_ = s.relocateLoneMod(filepath.Join(m.dir, "go.mod"))
	}
	cmd := proc.Shell(sel.Prepare)
	cmd.Dir = s.dir
	cmd.Env = slices.Concat(gitEnviron(), tempEnv(temp))
	if len(sel.Variants) == 1 {
		cmd.Env = append(cmd.Env, sel.Variants[0].buildEnv()...)
	}
	cmd.Env = slices.Concat(cmd.Env, s.env, []string{"PWD=" + s.dir})
	if _, err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("--prepare failed in %s: %w", s.name, s.inUserPaths(err))
	}
	return nil
}
