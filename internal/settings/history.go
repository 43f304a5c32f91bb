package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/usage"
)

// mostRevisions bounds a list, since all its revisions run at the same time.
const mostRevisions = 30

// History names many revisions, as a range or as a list.
type History struct{ given [][]string }

// Given reports whether --history was given.
func (h History) Given() bool { return h.given != nil }

// List is the revisions, unless there is a Range.
func (h History) List() []string { return slices.Concat(h.given...) }

// Range is zero for a list.
func (h History) Range() (r Range) {
	if list := h.List(); len(list) == 1 {
		r, _ = parseRange(list[0])
	}
	return r
}

const historyForms = "a range such as v1.0.0..main, or two or more revisions such as v1,v2,main"

func (h *History) declare(s *Set) {
	s.Var(many(&h.given, func(text string) ([]string, error) {
		list := strings.Split(text, ",")
		for i := range list {
			if list[i] = strings.TrimSpace(list[i]); list[i] == "" {
				return nil, errors.New("write " + historyForms)
			}
		}
		return list, nil
	}), "history", "measure many `REVISIONS` together, and mark the steps: a range A..B, or a list v1,v2,main")
	s.mark(name, "history")
}

// into makes the ends of the history the revisions of source, if there is one.
func (h History) into(s *Set, source *build.Selection) error {
	if !h.Given() {
		return nil
	}
	for _, flag := range []string{"base", "head", "bisect", "by", "vs"} {
		if s.Changed(flag) {
			return usage.Errorf("--history names the variants by itself; leave out --%s", flag)
		}
	}
	list, r := h.List(), h.Range()
	switch {
	case len(source.Variants) > 1:
		return usage.Errorf("--history takes one --variant at most, whose settings apply to all revisions")
	case r != Range{}:
		source.Base, source.Head = r.From, r.To
		return nil
	case len(list) < 2 || slices.ContainsFunc(list, func(revision string) bool { return strings.Contains(revision, "..") }):
		return usage.Errorf("--history takes " + historyForms)
	case len(list) > mostRevisions:
		return usage.Errorf("--history takes a list of %d revisions at most; name fewer, or a range, which is sampled", mostRevisions)
	}
	for i, revision := range list {
		if slices.Contains(list[:i], revision) {
			return usage.Errorf("--history names %s twice; drop one of them", revision)
		}
	}
	source.Base, source.Head = list[0], list[len(list)-1]
	return nil
}
