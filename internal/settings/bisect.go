package settings

import (
	"cmp"
	"errors"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/usage"
)

// Range is the commits after From, up to To. The zero value is none.
type Range struct{ From, To string }

func parseRange(text string) (Range, error) {
	from, to, found := strings.Cut(text, "..")
	if !found || from == "" || strings.HasPrefix(to, ".") {
		return Range{}, errors.New("write GOOD..BAD, such as v1.2.0..main")
	}
	return Range{from, cmp.Or(to, "HEAD")}, nil
}

func declareBisect(s *Set, r *Range) {
	s.Var(one(r, "GOOD..BAD", parseRange), "bisect", "find the commits after GOOD, up to BAD, that changed the cost")
	s.mark(name, "bisect")
}

// into makes the ends of the range the revisions of source, if there is a range.
func (r Range) into(source *build.Selection) error {
	if r == (Range{}) {
		return nil
	}
	if source.Base != "" || source.Head != "" {
		return usage.Errorf("--bisect names its own revisions; leave out --base and --head")
	}
	source.Base, source.Head = r.From, r.To
	return nil
}

// Between returns a copy of p that compares two revisions.
func (p Part) Between(base, head string) Part {
	switch {
	case p.Bench != nil:
		p.Bench = new(*p.Bench)
	case p.Exec != nil:
		p.Exec = new(*p.Exec)
	default:
		p.HTTP = new(*p.HTTP)
	}
	p.Source().Base, p.Source().Head = base, head
	return p
}
