package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/result"
)

// knowledge is how well the size of a part is known.
type knowledge int

const (
	// inferred is what was left of a larger part.
	inferred knowledge = iota
	roughly
	carefully
)

// part is the commits after points[from], up to points[to].
type part struct {
	from, to int
	// size is its change as a logarithm, positive in the direction of the whole.
	size  float64
	known knowledge
	// confirmed is its careful comparison, and reported is set once it has been named.
	confirmed result.Comparison
	reported  bool
}

// line is one line of first parents, cut into parts.
type line struct {
	*search
	// points begins with the commit before the line.
	points   []build.Commit
	unusable map[int]bool
	parts    []*part
	whole    float64
	// known holds the commits whose history is searched elsewhere, and merge is the one
	// on the main line that brought this one in.
	known []string
	merge string
}

func (s *search) newLine(start string, commits []build.Commit, known []string) *line {
	return &line{
		search: s, points: append([]build.Commit{{Hash: start}}, commits...), known: known,
		unusable: map[int]bool{}, parts: []*part{{from: 0, to: len(commits)}},
	}
}

func (l *line) run(ctx context.Context) error {
	for {
		var err error
		found, rest := l.sums()
		switch p := l.largest(); {
		case p != nil:
			err = l.narrow(ctx, p, l.whole-found)
		case l.much(l.whole-found-rest) && l.doubtful() != nil:
			l.careful = true
			err = l.measure(ctx, l.doubtful(), true)
		default:
			return nil
		}
		if err != nil {
			for p := l.largest(); p != nil; p = l.largest() {
				l.suspect(p, "the search had come this far")
			}
			return err
		}
	}
}

// sums adds up the sizes of the reported parts, and of the rest. rest is never negative.
func (l *line) sums() (found, rest float64) {
	for _, p := range l.parts {
		if p.reported {
			found += p.size
		} else {
			rest += p.size
		}
	}
	return found, max(rest, 0)
}

// much reports whether a size is more of the whole than noise would leave over.
func (l *line) much(size float64) bool { return size > max(l.realPart, l.whole/3) }

// largest returns the part that may hold most of the change, if that is a real part.
func (l *line) largest() (largest *part) {
	for _, p := range l.parts {
		if !p.reported && p.size >= l.realPart && (largest == nil || p.size > largest.size) {
			largest = p
		}
	}
	return largest
}

// doubtful returns the longest part that only a rough step has ruled out.
func (l *line) doubtful() (longest *part) {
	for _, p := range l.parts {
		if p.known < carefully && (longest == nil || p.to-p.from > longest.to-longest.from) {
			longest = p
		}
	}
	return longest
}

// narrow takes one step with p. wanted is the size that is yet to be found.
func (l *line) narrow(ctx context.Context, p *part, wanted float64) error {
	// A difference of two estimates is trusted only if it is about all that is wanted.
	const nearlyAll = 0.7
	middle, divisible := l.middle(p)
	switch {
	case p.known == inferred && (p.size < nearlyAll*wanted || wanted < l.realPart):
		return l.measure(ctx, p, l.careful)
	case divisible:
		return l.split(ctx, p, middle)
	case p.known < carefully:
		return l.measure(ctx, p, true)
	case !p.confirmed.Verdict.Differs():
		l.suspect(p, "it could not be confirmed: "+cmp.Or(p.confirmed.Reason, "its change is within the margin"))
	case !l.adjacent(p):
		l.suspect(p, "the commits within it cannot be measured")
	default:
		return l.blame(ctx, p)
	}
	return nil
}

// middle returns the usable commit nearest to the middle of p.
func (l *line) middle(p *part) (at int, ok bool) {
	distance := func(i int) float64 { return math.Abs(float64(2*i - p.from - p.to)) }
	for i := p.from + 1; i < p.to; i++ {
		// Broken commits come in runs, so the next try keeps away from them.
		if !l.unusable[i] && (!ok || distance(i)+l.nearUnusable(p, i) < distance(at)+l.nearUnusable(p, at)) {
			at, ok = i, true
		}
	}
	return at, ok
}

func (l *line) nearUnusable(p *part, i int) float64 {
	for broken := range l.unusable {
		if p.from < broken && broken < p.to && 8*max(i-broken, broken-i) < p.to-p.from {
			return float64(p.to - p.from)
		}
	}
	return 0
}

func (l *line) adjacent(p *part) bool {
	return slices.Index(l.points[p.to].Parents, l.points[p.from].Hash) == 0
}

func (l *line) split(ctx context.Context, p *part, middle int) error {
	first := &part{from: p.from, to: middle}
	if err := l.measure(ctx, first, l.careful); err != nil {
		return err
	}
	if c := first.confirmed; c.Verdict == result.Invalid {
		l.unusable[middle] = true
		l.out.Unusable = append(l.out.Unusable, result.Unusable{Commit: l.points[middle].Hash, Reason: c.Reason})
		return nil
	}
	known := inferred
	if first.confirmed.Mode == result.Unchanged {
		known = min(p.known, roughly) // subtracting an exact zero adds no error
	}
	*p = part{from: middle, to: p.to, size: p.size - first.size, known: known}
	l.parts = append(l.parts, first)
	return nil
}

func (l *line) measure(ctx context.Context, p *part, careful bool) error {
	c, err := l.Compare(ctx, Step{From: l.points[p.from].Hash, To: l.points[p.to].Hash, Careful: careful, Adjacent: l.adjacent(p)})
	if err != nil {
		return err
	}
	l.out.Steps++
	if p.confirmed, p.known = c, roughly; careful || c.Mode == result.Unchanged {
		p.known = carefully
	}
	if c.Verdict != result.Invalid {
		p.size = l.sign * size(c)
	}
	return nil
}

func (l *line) suspect(p *part, reason string) {
	p.reported = true
	l.out.Suspects = append(l.out.Suspects, result.Range{From: l.points[p.from].Hash, To: l.points[p.to].Hash, Commits: p.to - p.from, Reason: reason})
}

// blame names a confirmed commit or, if it is a merge, those of its branch that account for it.
func (l *line) blame(ctx context.Context, p *part) (err error) {
	p.reported = true
	commit, before := l.points[p.to], len(l.out.Culprits)
	known, brought := append(slices.Clip(l.known), commit.Parents[0]), false
	for _, tip := range commit.Parents[1:] {
		var commits []build.Commit
		if commits, err = l.FirstParents(ctx, tip, known); err != nil {
			break
		}
		if brought = brought || len(commits) > 0; len(commits) == 0 || len(commits[0].Parents) == 0 {
			continue
		}
		branch := l.newLine(commits[0].Parents[0], commits, known)
		branch.merge = cmp.Or(l.merge, commit.Hash)
		// The branch may be innocent, where the loss comes of joining the two.
		if err = branch.measure(ctx, branch.parts[0], true); err == nil {
			branch.whole = branch.parts[0].size
			err = branch.run(ctx)
		}
		if err != nil {
			break
		}
	}
	// A merge of the main line into a branch is not blamed: its changes are searched on the main line.
	catchesUp := l.merge != "" && len(commit.Parents) > 1 && !brought
	if len(l.out.Culprits) == before && !catchesUp {
		l.out.Culprits = append(l.out.Culprits, result.Culprit{Commit: commit.Hash, Subject: commit.Subject, Interval: p.confirmed.Interval, Merge: l.merge})
	}
	return err
}
