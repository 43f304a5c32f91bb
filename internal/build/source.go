package build

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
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
	advice   string
	warnings []string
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

// inUserPaths makes an error name the user's files in place of their copies.
func (s *source) inUserPaths(err error) error {
	return reworded{err, strings.ReplaceAll(err.Error(), s.root, s.originRoot)}
}

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

// sources returns the working tree, or the base and the head, ready to build.
func (b *Builder) sources(ctx context.Context, sel Selection) ([]*source, error) {
	repo, err := openRepository(ctx, sel.Dir, filepath.Join(b.dir, "scratch"))
	if err != nil && sel.Base != "" {
		return nil, err
	}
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

	if sel.Base == "" && sel.Prepare == "" {
		return sources, nil // variants read the same files, so an edit reaches all alike
	}
	return sources, b.copySources(ctx, sel, repo, sources)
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
