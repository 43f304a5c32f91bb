package build

import (
	"context"
	"slices"
)

// finish copies the compiled files that --prepare has not made, and warns of all
// that a revision got from the working tree.
func (sh *ignoredShare) finish(ctx context.Context) error {
	var names []string
	lent := sh.lentVendors
	head := compiledFiles{root: sh.sources[len(sh.sources)-1].root, embeds: map[string][]string{}}
	for _, entry := range sh.generated {
		if sh.prepared {
			// By listing, since the names of bundles change with their content.
			made, _, err := listFiles(ctx, head.root, entry.name, nil, unlimited)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(made, head.includes) {
				continue
			}
		}
		names = append(names, entry.files...)
		if slices.ContainsFunc(sh.sources, func(s *source) bool { return s.checkedOut && slices.ContainsFunc(entry.files, s.lacks) }) {
			lent = append(lent, entry.name)
		}
	}
	if len(lent) > 0 {
		slices.Sort(lent)
		sh.warn("every side is built with your %s, which git ignores, so a change there cannot show; make each revision's own with --prepare",
			nameSome(lent))
	}
	_, err := sh.copy(ctx, sh.sources, names)
	return err
}
