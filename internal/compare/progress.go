package compare

import (
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// Progress tells how far a run has come.
type Progress struct {
	Case Case
	// Done and Cases leave out the Unchanged ones.
	Done, Cases, Unchanged int
	// Variant is the first undecided one, and Interval its change so far.
	Variant  string
	Interval result.Interval
	Rounds   int
	// Left is a guess at the wall time to go, or zero while there is none.
	Left time.Duration
}

func (s *schedule) progress(r *race) Progress {
	v := r.open()[1]
	pair := &r.pairs[v-1]
	p := Progress{
		Case: r.Case, Done: len(s.races) - len(s.waiting), Cases: len(s.races), Unchanged: s.unchanged,
		Variant: r.Variants[v], Rounds: pair.rounds(),
	}
	if p.Rounds > 0 {
		p.Interval = pair.cost(r.Primary).Interval()
	}

	// The cases to come are taken to be like those that have ended.
	typical := s.typical(func(other *race) time.Duration {
		if !other.ended {
			return 0
		}
		return other.spent + other.overhead
	})
	if typical == 0 && len(s.waiting) > 1 && r.layouts > 0 {
		typical = leastShare + s.checkTime(r)
	}
	for _, other := range s.waiting {
		p.Left += max(typical-other.spent-other.overhead, typical/4)
	}
	p.Left = min(p.Left, s.left())
	return p
}
