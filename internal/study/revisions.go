package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

// mostSampled is how many commits of a range are measured, after its start. Each adds
// its time to every round.
const mostSampled = 11

// chooseRevisions resolves a list, or picks from a range.
func chooseRevisions(ctx context.Context, b *build.Builder, part settings.Part) (*result.History, error) {
	log, err := b.OpenLog(ctx, part.Source().Dir)
	if err != nil {
		return nil, err
	}
	r, names := part.History.Range(), part.History.List()
	if r != (settings.Range{}) {
		names = []string{r.From}
	}
	h := new(result.History)
	for _, name := range names {
		c, err := log.Commit(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("--history: %w", err)
		}
		h.Revisions = append(h.Revisions, result.Revision{Name: name, Commit: c.Hash, Subject: c.Subject})
	}
	if r == (settings.Range{}) {
		return h, nil
	}
	from, to, err := log.Ends(ctx, r.From, r.To)
	if err != nil {
		return nil, fmt.Errorf("--history: %w", err)
	}
	commits, err := log.FirstParents(ctx, to, []string{from})
	if err != nil {
		return nil, err
	}
	tags, err := log.Tags(ctx)
	if err != nil {
		return nil, err
	}
	var related map[string]bool
	if len(commits) > mostSampled {
		if related, err = log.Related(ctx, from, to, importedAtEnds(ctx, b, part)); err != nil {
			return nil, err
		}
	}
	tags[to] = r.To
	addSample(h, commits, tags, related)
	return h, ctx.Err()
}

// importedAtEnds returns the folders of the packages that the range's first and last
// revisions import, or nil if it is unknown which Go files can matter.
func importedAtEnds(ctx context.Context, b *build.Builder, part settings.Part) map[string]bool {
	var patterns []string
	switch {
	case part.Source().Prepare != "": // it may run any generator
	case part.Bench != nil:
		if patterns = part.Bench.Packages; len(patterns) == 0 {
			patterns = []string{"."}
		}
	case part.HTTP != nil && part.HTTP.Server.Package != "":
		patterns = []string{part.HTTP.Server.Package}
	case part.Exec != nil && part.Exec.Package != "":
		patterns = []string{part.Exec.Package}
	}
	if patterns == nil {
		return nil
	}
	// What is wrong with an end will show when it is built.
	sides, err := b.Sides(ctx, *part.Source())
	if err != nil {
		return nil
	}
	all := map[string]bool{}
	for _, side := range sides {
		folders, err := side.Imported(ctx, patterns, part.Bench != nil)
		if err != nil || len(folders) == 0 {
			return nil
		}
		maps.Copy(all, folders)
	}
	return all
}

// addSample adds up to mostSampled commits to h, always including the last. It spreads them
// evenly over the related commits (over all, if related is nil), and prefers tagged ones.
func addSample(h *result.History, commits []build.Commit, names map[string]string, related map[string]bool) {
	h.Commits = len(commits)
	last := commits[len(commits)-1]
	named := func(c build.Commit) bool { return names[c.Hash] != "" }
	matters := func(c build.Commit) bool { return related == nil || related[c.Hash] }
	candidates := slices.DeleteFunc(slices.Clone(commits), func(c build.Commit) bool { return !matters(c) && c.Hash != last.Hash })
	if len(candidates) > mostSampled {
		// Some are skipped anyway, so an unrelated but tagged commit may represent earlier ones.
		candidates = slices.DeleteFunc(slices.Clone(commits), func(c build.Commit) bool { return !matters(c) && !named(c) })
	}
	chosen := map[string]bool{last.Hash: true}
	for i := range mostSampled - 1 {
		stretch := candidates[i*len(candidates)/mostSampled : (i+1)*len(candidates)/mostSampled]
		if len(stretch) > 0 {
			stretch = slices.Clone(stretch)
			slices.Reverse(stretch)
			chosen[stretch[max(0, slices.IndexFunc(stretch, named))].Hash] = true
		}
	}
	passed := 0
	for _, c := range commits {
		switch {
		case chosen[c.Hash]:
			name := cmp.Or(names[c.Hash], result.ShortHash(c.Hash))
			h.Revisions = append(h.Revisions, result.Revision{Name: name, Commit: c.Hash, Subject: c.Subject, Unsampled: passed})
			h.Unsampled, passed = h.Unsampled+passed, 0
		case matters(c):
			passed++
		default:
			h.Unrelated++
		}
	}
}
