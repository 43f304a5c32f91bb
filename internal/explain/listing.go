package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// listedLines keeps the listings of one comparison under 10 kB of JSON.
	listedLines = 40
	// around is how many lines are shown on each side of one that matters.
	around = 2
)

// listings shows the lines of the causes, and then the edits in the code that ran, the dearest first.
func listings(cpu, allocs inquiry, stacks []stack, causes []result.LineCause) []result.Listing {
	type mark struct {
		file   string
		index  int
		cause  bool
		weight float64
	}
	var marks []mark
	ran := [2]map[position]float64{linesThatRan(0, cpu.text[0], stacks, cpu.ledger), linesThatRan(1, cpu.text[1], stacks, cpu.ledger)}
	files := make(map[string][]result.ListedLine)
	names := slices.Sorted(maps.Keys(cpu.diffs))
	for _, name := range names {
		lines := make([]result.ListedLine, len(cpu.diffs[name]))
		for i, d := range cpu.diffs[name] {
			lines[i] = result.ListedLine{Number: d.number, Text: d.text}
			for s, n := range d.number {
				lines[i].CPU[s], lines[i].Allocs[s] = cpu.amount(side(s), position{name, n}), allocs.amount(side(s), position{name, n})
			}
		}
		files[name] = lines
		for i, l := range lines {
			m, editRan := mark{file: name, index: i}, false
			m.cause = slices.ContainsFunc(causes, func(c result.LineCause) bool {
				n := l.Number[baselineSide]
				if c.Variant > c.Baseline {
					n = l.Number[variantSide]
				}
				return c.File == name && n > 0 && (n == c.Line || n == c.Edit)
			})
			if missing := slices.Index(l.Number[:], 0); missing >= 0 {
				m.weight, editRan = ran[1-missing][position{name, l.Number[1-missing]}]
			}
			if m.cause || editRan {
				marks = append(marks, m)
			}
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int {
		switch {
		case a.cause == b.cause:
			return cmp.Compare(b.weight, a.weight)
		case a.cause:
			return -1
		}
		return 1
	})
	shown := make(map[position]bool) // by index, not by number
	for _, m := range marks {
		for i := max(0, m.index-around); i <= m.index+around && len(shown) < listedLines; i++ {
			shown[position{m.file, i}] = true
		}
	}
	var all []result.Listing
	for _, name := range names {
		listing := result.Listing{File: name}
		for i, l := range files[name] {
			if shown[position{name, i}] {
				l.Text = shortened(l.Text)
				listing.Lines = append(listing.Lines, l)
			}
		}
		if len(listing.Lines) > 0 {
			all = append(all, listing)
		}
	}
	return all
}
