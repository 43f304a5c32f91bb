package build

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
)

// source is the files of one revision: the user's own, or a copy.
type source struct {
	name    string
	commit  string
	subject string
	dirty   bool
	// snapshot, if any, is what a previous run saw on top of commit.
	snapshot *snapshot
	// checkedOut is false for the working tree, even when it is copied.
	checkedOut bool
	// originRoot is the top of the user's repository, and originDir the
	// selection's folder. root and dir are their counterparts in this source.
	originRoot, originDir string
	root, dir             string
	// env keeps the go command within a copy.
	env []string
	// relocated holds the go.mod and go.work files of a copy that have been mended.
	relocated *memo[bool]
	// advice follows a build error, with what may have caused it in this source.
	advice   string
	warnings []string
	// failure is why a revision of a series cannot be used.
	failure error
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
	repo, err := b.openRepository(ctx, sel.Dir)
	if err != nil && sel.Base != "" {
		return nil, err
	}
	origin := source{name: WorkingTree, originRoot: projectRoot(repo, sel.Dir), originDir: sel.Dir, dir: sel.Dir}
	origin.root = origin.originRoot

	revisions := []string{sel.Head}
	if sel.Series != nil {
		revisions = sel.Series
	} else if sel.Base != "" {
		revisions = []string{sel.Base, sel.Head}
	}
	sources := make([]*source, len(revisions))
	for i, revision := range revisions {
		sources[i] = new(origin)
		if err := b.identify(ctx, sources[i], repo, revision); err != nil {
			return nil, err
		}
	}
	if sel.Base != "" && sel.Base == sel.Head {
		sources[1].name += " (again)"
	}

	// Without a copy, variants read the same files, so an edit reaches all alike.
	// A folder that is in no project, such as a home folder, has nothing to protect.
	inProject := repo != nil || exists(origin.root, "go.mod")
	var tree *workingTree
	if sel.Base != "" || sel.Prepare != "" || sel.Copy && inProject {
		if tree, err = b.scan(ctx, sel, repo, origin.root); err != nil {
			return nil, err
		}
	}
	if sel.Remember && repo != nil {
		b.see(ctx, sel, repo, tree)
	}
	if tree == nil {
		return sources, nil
	}
	return sources, b.copySources(ctx, sel, tree, sources)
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
func (b *Builder) identify(ctx context.Context, s *source, repo *repository, revision string) (err error) {
	if revision != "" {
		s.name, s.checkedOut = revision, true
		s.commit, err = repo.resolve(ctx, revision)
	} else if repo != nil {
		var edits []string
		s.commit, edits, _ = repo.state(ctx, b.ownFolders(s.originDir))
		s.dirty = len(edits) > 0
	}
	if err != nil && revision == Last {
		if s.snapshot, err = b.readLast(ctx, repo); err == nil {
			s.commit, s.dirty = s.snapshot.Commit, len(s.snapshot.Files)+len(s.snapshot.Deleted) > 0
		}
	}
	if s.commit != "" {
		s.subject = repo.subject(ctx, s.commit)
	}
	return err
}
