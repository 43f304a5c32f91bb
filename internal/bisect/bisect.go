// Package bisect finds the commits that account for a change. It chooses what to
// compare, and measures nothing itself.
//
// Rough comparisons steer the search, and only a careful one against its parent names a
// commit. The parts must add up to the whole: if they do not, a step was wrong, and
// the search takes up again what that step had ruled out.
package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/result"
)

// Step asks for a comparison of two commits.
type Step struct {
	From, To string
	// Careful asks for a verdict, where otherwise an estimate will do.
	Careful bool
	// Adjacent is set if From is the first parent of To.
	Adjacent bool
}

// Subject reads history and measures commits for a search.
type Subject interface {
	FirstParents(ctx context.Context, tip string, known []string) ([]build.Commit, error)
	// Compare gives an invalid comparison if To cannot be measured. An error ends the search.
	Compare(ctx context.Context, step Step) (result.Comparison, error)
}

// RealPart is the least share of a change, as a logarithm, that one commit is blamed for.
func RealPart(whole result.Comparison) float64 {
	const plenty = 0.04
	return max(math.Log1p(whole.Margin), min(math.Abs(size(whole))/4, plenty))
}

// size is the logarithm of a change. One from or to zero counts as very large.
func size(c result.Comparison) float64 {
	const largest = 5
	switch {
	case c.Change != nil:
		return max(-largest, min(math.Log1p(max(*c.Change, -1)), largest))
	case c.Rounds > 0:
		return largest
	}
	return 0
}

// search is shared by the main line and the branches of its merges.
type search struct {
	Subject
	out      *result.Bisect
	sign     float64
	realPart float64
	// careful is set once a rough step has been found wrong.
	careful bool
}

// Search fills in out, whose ends differ as whole says. If it ends early, with the
// error of Subject, out lists what is left among its suspects.
func Search(ctx context.Context, subject Subject, commits []build.Commit, whole result.Comparison, out *result.Bisect) error {
	s := &search{Subject: subject, out: out, sign: math.Copysign(1, size(whole)), realPart: RealPart(whole)}
	l := s.newLine(out.Good, commits, []string{out.Good})
	l.whole = s.sign * size(whole)
	l.parts[0].size, l.parts[0].known = l.whole, roughly
	if len(commits) == 1 {
		l.parts[0].known, l.parts[0].confirmed = carefully, whole
	}
	err := l.run(ctx)
	if err == nil {
		found, rest := l.sums()
		out.Unexplained = l.much(l.whole - found - rest)
		out.Spread = !out.Unexplained && l.much(l.whole-found)
	}
	// A branch is searched after its merge.
	order := func(c result.Culprit) int {
		return slices.IndexFunc(commits, func(other build.Commit) bool { return other.Hash == cmp.Or(c.Merge, c.Commit) })
	}
	slices.SortStableFunc(out.Culprits, func(a, b result.Culprit) int { return cmp.Compare(order(a), order(b)) })
	return err
}
