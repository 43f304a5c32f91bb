package explain

import (
	"cmp"
	"maps"
	"slices"
)

// ledger is one kind of cost, put on the user's lines.
type ledger struct {
	sieve
	unit  string
	lines [2]map[position]*line
	costs map[place]cost
	// families holds the total of each function that is not inlined, with those that are.
	families map[string]cost
	// hosts holds the lines into which a call is inlined.
	hosts [2]map[position]bool
}

// line is what one side spent on one line.
type line struct {
	frame
	amount float64
	// family heads the family in which most of it was spent.
	family   string
	byFamily map[string]float64
	// callers holds the calls that led here and were not inlined.
	callers map[position]bool
	// copies holds where it ran as the compiler names it: the line itself, or the
	// outermost call by which it was inlined.
	copies map[position]bool
}

func newLedger(unit string, v sieve, stacks []stack, a alignment, calls inlinedCalls) ledger {
	l := ledger{v, unit, [2]map[position]*line{{}, {}}, make(map[place]cost), make(map[string]cost), [2]map[position]bool{{}, {}}}
	for _, s := range stacks {
		i := s.site()
		if i < 0 {
			continue
		}
		f, family, amount := s.frames[i], s.frames[calls.head(s.frames, i)].name, s.of[s.side]
		at := l.lines[s.side][f.position]
		if at == nil {
			at = &line{frame: f, byFamily: make(map[string]float64), callers: make(map[position]bool), copies: make(map[position]bool)}
			l.lines[s.side][f.position] = at
		}
		at.amount += amount
		if at.byFamily[family] += amount; at.byFamily[family] > at.byFamily[at.family] {
			at.family = family
		}
		if !f.inlined && i > 0 {
			at.callers[s.frames[i-1].position] = true
		}
		outer := i
		for outer > 0 && s.frames[outer].inlined {
			outer--
			l.hosts[s.side][s.frames[outer].position] = true
		}
		at.copies[s.frames[outer].position] = true
		p := a.placeOf(s.side, f.position)
		l.costs[p], l.families[family] = l.costs[p].plus(s.cost), l.families[family].plus(s.cost)
	}
	return l
}

// dearest lists the lines of one side, the dearest first.
func (l ledger) dearest(s side) []*line {
	return slices.SortedFunc(maps.Values(l.lines[s]), func(a, b *line) int {
		return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
}

func (l ledger) amount(s side, at position) float64 {
	if found := l.lines[s][at]; found != nil {
		return found.amount
	}
	return 0
}

// userFiles lists the user's files that the stacks pass through.
func userFiles(stacks []stack) []string {
	files := make(map[string]bool)
	for _, s := range stacks {
		for _, f := range s.frames {
			files[f.file] = true
		}
	}
	delete(files, "")
	return slices.Sorted(maps.Keys(files))
}
