package build

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Commit is a commit of the user's repository.
type Commit struct {
	Hash, Subject string
	Parents       []string
}

// Log reads the history of a repository.
type Log struct{ repo *repository }

// OpenLog finds the repository that holds dir.
func (b *Builder) OpenLog(ctx context.Context, dir string) (Log, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Log{}, err
	}
	repo, err := b.openRepository(ctx, dir)
	return Log{repo}, err
}

// Ends returns the hashes of two revisions, of which the second must descend from the first.
func (l Log) Ends(ctx context.Context, older, newer string) (from, to string, err error) {
	if from, err = l.repo.resolve(ctx, older); err != nil {
		return "", "", err
	}
	if to, err = l.repo.resolve(ctx, newer); err != nil {
		return "", "", err
	}
	if _, err := git(ctx, l.repo.root, nil, "merge-base", "--is-ancestor", from, to); err != nil || from == to {
		return "", "", usage.Errorf("%s does not come after %s; name the older revision first, and in a shallow clone run `git fetch --unshallow`", newer, older)
	}
	return from, to, nil
}

// FirstParents lists a commit and its line of first parents, oldest first, without
// what any of the commits in known has.
func (l Log) FirstParents(ctx context.Context, tip string, known []string) (commits []Commit, err error) {
	args := []string{"log", "--first-parent", "--reverse", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %P%n%s", tip, "--not"}
	out, err := git(ctx, l.repo.root, nil, slices.Concat(args, known, []string{"--"})...)
	for _, record := range records(out) {
		line, subject, _ := strings.Cut(record, "\n")
		hashes := strings.Fields(line)
		commits = append(commits, Commit{hashes[0], redact.Known(subject), hashes[1:]})
	}
	return commits, err
}
