package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// place is the key under which the two sides' costs are compared: a line that both have,
// even if it has moved, or a run of lines together with those that replace it.
type place struct {
	position
	side   side
	edited bool
}

// diffLine is a line of a unified diff. A side that lacks it has the number 0.
type diffLine struct {
	number [2]int
	text   string
}

// alignment matches the lines of two sides.
type alignment struct {
	text   [2]map[string][]string
	places [2]map[position]place
	diffs  map[string][]diffLine
}

// span is the lines of a file from index start up to end.
type span struct {
	file       string
	start, end int
}

func align(code [2]Code, names []string, counterparts [][2]span) alignment {
	a := alignment{[2]map[string][]string{{}, {}}, [2]map[position]place{{}, {}}, make(map[string][]diffLine)}
	for _, name := range names {
		a.text[0][name], a.text[1][name] = readLines(code[0], name), readLines(code[1], name)
		a.diffs[name] = a.compare([2]span{{name, 0, len(a.text[0][name])}, {name, 0, len(a.text[1][name])}})
	}
	a.matchMoved(names)
	for _, spans := range counterparts {
		// Each side may hold both functions, but runs only its own. The other's lines get
		// negative numbers, so that they match nothing.
		for s, own := range spans {
			if other := spans[1-s]; own.file != other.file || own.end <= other.start || other.end <= own.start {
				for n := other.start + 1; n <= other.end; n++ {
					if at := (position{other.file, n}); a.placeOf(side(s), at) == a.placeOf(side(1-s), at) {
						a.places[s][at] = place{position: position{other.file, -n}, side: side(s)}
					}
				}
			}
			spans[s].end = min(own.end, len(a.text[s][own.file]))
			spans[s].start = min(own.start, spans[s].end)
		}
		a.compare(spans)
	}
	return a
}

// compare gives each line of two spans its place, and returns their diff.
func (a alignment) compare(spans [2]span) (lines []diffLine) {
	rest := spans
	matchUpTo := func(end int) {
		for ; rest[0].start < end; rest[0].start, rest[1].start = rest[0].start+1, rest[1].start+1 {
			number := [2]int{rest[0].start + 1, rest[1].start + 1}
			a.match(position{rest[0].file, number[0]}, position{rest[1].file, number[1]})
			lines = append(lines, diffLine{number, a.text[1][rest[1].file][rest[1].start]})
		}
	}
	for _, d := range lcs.DiffLines(a.unindented(0, spans[0]), a.unindented(1, spans[1])) {
		edit := [2]span{
			{spans[0].file, spans[0].start + d.Start, spans[0].start + d.End},
			{spans[1].file, spans[1].start + d.ReplStart, spans[1].start + d.ReplEnd},
		}
		matchUpTo(edit[0].start)
		if edit == spans {
			return a.replace(edit)
		}
		// The search gives up after a hundred edits, and calls the rest one.
		lines = append(lines, a.compare(edit)...)
		rest[0].start, rest[1].start = edit[0].end, edit[1].end
	}
	matchUpTo(spans[0].end)
	return lines
}

func (a alignment) replace(edit [2]span) (lines []diffLine) {
	for s, own := range edit {
		for i := own.start; i < own.end; i++ {
			at, line := position{own.file, i + 1}, diffLine{text: a.text[s][own.file][i]}
			line.number[s] = at.line
			lines = append(lines, line)
			a.places[s][at] = place{position{edit[1].file, edit[1].start + 1}, variantSide, true}
			if edit[1-s].start == edit[1-s].end {
				a.places[s][at] = place{at, side(s), true}
			}
		}
	}
	return lines
}

// matchMoved finds the lines that a diff has as removed and added, also in another file.
func (a alignment) matchMoved(names []string) {
	byText := make(map[string][2][]position)
	for _, name := range names {
		for _, line := range a.diffs[name] {
			if missing := slices.Index(line.number[:], 0); missing >= 0 {
				s, text := 1-missing, strings.TrimSpace(line.text)
				same := byText[text]
				same[s] = append(same[s], position{name, line.number[s]})
				byText[text] = same
			}
		}
	}
	for same := range maps.Values(byText) {
		if len(same[0]) == len(same[1]) {
			for i := range same[0] {
				a.match(same[0][i], same[1][i])
			}
		}
	}
}

func (a alignment) match(baseline, variant position) {
	a.places[baselineSide][baseline] = place{position: baseline}
	a.places[variantSide][variant] = place{position: baseline}
}

func (a alignment) placeOf(s side, at position) place {
	if p, found := a.places[s][at]; found {
		return p
	}
	return place{position: at, side: s}
}

func (a alignment) unindented(s side, of span) []string {
	lines := slices.Clone(a.text[s][of.file][of.start:of.end])
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}
