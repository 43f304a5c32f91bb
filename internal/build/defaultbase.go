package build

import (
	"context"
	"fmt"
	"path/filepath"
)

// defaultBranches are tried in this order.
var defaultBranches = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "origin/trunk", "trunk", "origin/develop", "develop"}

// DefaultBase chooses what to compare the working tree with, and describes the
// choice. If base is empty, about says why there is nothing.
func (b *Builder) DefaultBase(ctx context.Context, sel Selection) (base, about string, err error) {
	dir, err := filepath.Abs(sel.Dir)
	if err != nil {
		return "", "", err
	}
	repo, err := b.openRepository(ctx, dir)
	if err != nil {
		return "", "git finds no repository here", ctx.Err()
	}
	var env []string
	if len(sel.Variants) > 0 {
		env = sel.Variants[0].buildEnv()
	}
	caches, err := b.caches(ctx, dir, env)
	if err != nil {
		return "", "", err
	}
	head, edits, err := repo.state(ctx, caches)
	switch {
	case err != nil:
		return "", "", err
	case head == "":
		return "", "the repository has no commit yet", nil
	case len(edits) > 0:
		return "HEAD", fmt.Sprintf("your uncommitted edits (%s) with HEAD", nameSome(edits)), nil
	}
	for _, branch := range defaultBranches {
		tip, _ := repo.commit(ctx, branch)
		if tip == "" {
			continue
		}
		if name, _ := git(ctx, repo.root, nil, "rev-parse", "--abbrev-ref", branch); name != "" {
			branch = name
		}
		// This fails if the histories do not meet.
		switch fork, _ := git(ctx, repo.root, nil, "merge-base", head, tip); fork {
		case "":
			return "", fmt.Sprintf("there are no edits, and HEAD has no merge base with %s (a shallow clone needs `git fetch --unshallow`)", branch), ctx.Err()
		case head:
			return "", "there are no edits, and HEAD is not ahead of " + branch, nil
		case tip:
			return branch, fmt.Sprintf("this branch with its merge base, %s", branch), nil
		default:
			return fork[:12], fmt.Sprintf("this branch with %.12s, its merge base with %s", fork, branch), nil
		}
	}
	return "", "there are no edits, and no default branch such as main", ctx.Err()
}
