package explain

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
)

const (
	// leastCause is the least share of a measured difference that can be called a cause.
	leastCause = 0.1
	// causesEach is how many are kept for CPU time, and for allocations.
	causesEach = 3
	// mostByChecks is the largest slowdown, as a factor, that bounds checks are blamed for.
	mostByChecks = 3
)

// inquiry looks for the causes of a measured difference in one kind of cost.
type inquiry struct {
	ledger
	alignment
	decisions [2][]decision
	// measured is the variant's cost less the baseline's.
	measured float64
}

func (q inquiry) dearer() side {
	if q.measured > 0 {
		return variantSide
	}
	return baselineSide
}

// accounts reports whether c differs clearly, the way that was measured, and by a fair share.
func (q inquiry) accounts(c cost) bool {
	return q.measured != 0 && q.shows(c, c.difference()) && c.difference()/q.measured > leastCause
}

// causes lists the compiler's decisions, and then the other lines that cost more.
func (q inquiry) causes() []result.LineCause {
	var decided, dearer []result.LineCause
	var others []*line
	timed := q.unit == result.CPUPerOp
	named, explained := make(map[place]bool), make(map[string]bool)
	for _, l := range q.dearest(q.dearer()) {
		// CPU samples shift between neighbouring lines, so the family's total must differ too.
		if timed && !q.accounts(q.families[l.family]) {
			continue
		}
		cause, found := q.decisionBehind(l)
		p := q.placeOf(q.dearer(), position{cause.File, cause.Line})
		if !found {
			others = append(others, l)
		} else if !named[p] {
			decided, named[p], explained[l.family] = append(decided, cause), true, timed
		}
		if cause.Kind == result.NotInlined {
			others = append(others, l)
		}
	}
	// The line of an inlined call gets some of its callee's samples, so it comes last.
	claim := func(l *line) float64 {
		if q.hosts[q.dearer()][l.position] {
			return 0
		}
		return math.Abs(q.costs[q.placeOf(q.dearer(), l.position)].difference())
	}
	slices.SortStableFunc(others, func(a, b *line) int { return cmp.Compare(claim(b), claim(a)) })
	for _, l := range others {
		// One cause shifts time all over its family, so once a family has one, only edited lines are added.
		if p := q.placeOf(q.dearer(), l.position); !named[p] && q.accounts(q.costs[p]) && (p.edited || !explained[l.family]) {
			dearer, named[p], explained[l.family] = append(dearer, q.cause(result.DearerLine, l, q.costs[p])), true, timed
		}
	}
	slices.SortStableFunc(dearer, func(a, b result.LineCause) int {
		return cmp.Compare(math.Abs(b.Variant-b.Baseline), math.Abs(a.Variant-a.Baseline))
	})
	all := slices.Concat(decided, dearer)
	return all[:min(len(all), causesEach)]
}

// decisionBehind finds a compiler decision that only the dearer side has and that makes l cost more.
func (q inquiry) decisionBehind(l *line) (cause result.LineCause, found bool) {
	if q.unit == result.AllocsPerOp {
		own := q.costs[q.placeOf(q.dearer(), l.position)]
		d, found := q.newEscape(l)
		if !found || !q.accounts(own) {
			return cause, false
		}
		cause = q.cause(result.Escape, l, own)
		// Once inlined into another package, a variable has its own package before it.
		cause.Subject = shortened(redact.Source(strings.TrimPrefix(d.message, path.Base(packageOf(l.name))+".")))
		if i := slices.IndexFunc(d.flow, func(at position) bool {
			return at.file == l.file && at.line != l.line && q.placeOf(q.dearer(), at).edited
		}); i >= 0 {
			cause.Edit = d.flow[i].line
		}
		return cause, true
	}
	if reason, lost := q.lostInlining(l); lost {
		cause = q.cause(result.NotInlined, l, q.families[l.family])
		cause.Line, cause.Edit, cause.Reason = l.start, 0, shortened(reason)
		return cause, true
	}
	return q.cause(result.BoundsCheck, l, q.families[l.family]), q.newCheck(l)
}

func (q inquiry) cause(kind result.CauseKind, l *line, c cost) result.LineCause {
	return result.LineCause{Kind: kind, File: l.file, Line: l.line, Edit: q.nearestEdit(l), Unit: q.unit, FunctionCost: c.named(l.name)}
}

// nearestEdit looks above an unedited line, since a loop's bounds come before its body.
func (q inquiry) nearestEdit(l *line) int {
	if l.start == 0 || q.placeOf(q.dearer(), l.position).edited {
		return 0
	}
	for n := l.line - 1; n >= l.start; n-- {
		if q.placeOf(q.dearer(), position{l.file, n}).edited {
			return n
		}
	}
	return 0
}

// decided lists one side's decisions of a kind at a place.
func (q inquiry) decided(s side, code string, p place) (found []decision) {
	for _, d := range q.decisions[s] {
		if d.code == code && q.placeOf(s, d.inner) == p {
			found = append(found, d)
		}
	}
	return found
}

// newEscape finds a value on l that goes to the heap, if fewer do at that place on the other side.
func (q inquiry) newEscape(l *line) (decision, bool) {
	s := q.dearer()
	p := q.placeOf(s, l.position)
	// Inlining makes copies, and an escape is logged once for each way that leads to the heap.
	subjects := func(on side, outer place) map[string]bool {
		set := make(map[string]bool)
		for _, d := range q.decided(on, escapes, p) {
			if q.placeOf(on, d.outer) == outer {
				set[d.message] = true
			}
		}
		return set
	}
	own := q.costs[p]
	hardlyBefore := own.of[1-s] < leastCause*own.of[s]
	_, lostInlining := q.lostInlining(l)
	for _, d := range q.decided(s, escapes, p) {
		if d.inner != l.position || !l.copies[d.outer] {
			continue
		}
		outer := q.placeOf(s, d.outer)
		before := subjects(1-s, outer)
		added := !before[d.message] && len(subjects(s, outer)) > len(before)
		// The other side may run another copy of the line. Then only its profile can tell.
		otherCopy := len(before) == 0 && len(q.decided(1-s, escapes, p)) > 0
		if added && !otherCopy || (added || lostInlining) && hardlyBefore {
			return d, true
		}
	}
	return decision{}, false
}

// newCheck reports a bounds check on l where the other side indexes as often, and checks less.
func (q inquiry) newCheck(l *line) bool {
	s, family := q.dearer(), q.families[l.family]
	p := q.placeOf(s, l.position)
	if l.amount < leastCause*math.Abs(family.difference()) || family.of[s] > mostByChecks*family.of[1-s] || q.brackets(s, p) > q.brackets(1-s, p) {
		return false
	}
	// Each inlined copy has checks of its own.
	checks := func(on side) map[place]int {
		byCopy := make(map[place]int)
		for _, d := range q.decided(on, checksBounds, p) {
			byCopy[q.placeOf(on, d.outer)]++
		}
		return byCopy
	}
	before, after := checks(1-s), checks(s)
	return slices.ContainsFunc(q.decided(s, checksBounds, p), func(d decision) bool {
		outer := q.placeOf(s, d.outer)
		// A new copy of an old check is no new check.
		return d.inner == l.position && l.copies[d.outer] && after[outer] > max(before[outer], before[p])
	})
}

// brackets counts what may be the index expressions of one side at a place.
func (q inquiry) brackets(s side, p place) (n int) {
	for at, same := range q.places[s] {
		if same == p {
			text := q.text[s][at.file][at.line-1]
			n += strings.Count(text, "[") - strings.Count(text, "[]")
		}
	}
	return n
}

// lostInlining reports whether the function of l is called on the dearer side
// where the other side can inline it, and why.
func (q inquiry) lostInlining(l *line) (reason string, lost bool) {
	s := q.dearer()
	declared := q.placeOf(s, position{l.file, l.start})
	// The family shows that it was inlined somewhere; through an interface it never is.
	if len(l.callers) == 0 || l.family == l.name || len(q.decided(1-s, canInline, declared)) == 0 {
		return "", false
	}
	for _, d := range q.decided(s, cannotInline, declared) {
		if d.inner.line == l.start {
			return d.message, true
		}
	}
	// A caller that has grown large inlines less.
	for _, d := range q.decisions[s] {
		if d.code == cannotInlineCall && l.callers[d.inner] && len(q.decided(1-s, cannotInlineCall, q.placeOf(s, d.inner))) == 0 {
			return d.message, true
		}
	}
	return "", false
}
