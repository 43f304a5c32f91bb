package report

import (
	"regexp"
	"sync"

	"github.com/twinlap/twinlap/internal/result"
)

// Compiled on first use, to keep it out of start-up.
var importPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.~%-]+/)*?([\w.~%-]+)/v\d+(\.)|([\w.~%-]+/)+`)
})

// shortFunction cuts every import path in a function's name to its package:
// "example.com/ants/v2.Submit" is "ants.Submit".
func shortFunction(name string) string { return importPath().ReplaceAllString(name, "$2$3") }

func explainTitle(c result.Comparison) string {
	return about(caseIn(c), c.Variant+" against "+c.Baseline)
}

// explainTables lists the functions whose cost differs most, up to a limit for
// each profile.
func explainTables(c result.Comparison, limit int) []table {
	var tables []table
	add := func(unit string, costs []result.FunctionCost) {
		format := func(v float64) string { return Value(unit, v) }
		t := newTable(perOp(c.Level, unit)+" in", c.Baseline, c.Variant, "difference")
		for _, f := range costs[:min(len(costs), limit)] {
			difference := cell{"+" + format(f.Variant-f.Baseline), bad}
			if f.Variant < f.Baseline {
				difference = cell{"-" + format(f.Baseline-f.Variant), good}
			}
			t.Rows = append(t.Rows, row{Cells: append(cells(shortFunction(f.Function), format(f.Baseline), format(f.Variant)), difference)})
		}
		if t.Rows != nil {
			tables = append(tables, t)
		}
	}
	add(result.CPUPerOp, c.Explain.CPU)
	add(result.AllocsPerOp, c.Explain.Allocs)
	return tables
}

// explained picks the comparisons with profiles that are most worth the room.
func explained(comparisons []result.Comparison, limit int) (list []result.Comparison, left int) {
	list = byImportance(filter(comparisons, func(c result.Comparison) bool { return c.Explain != nil }))
	return list[:min(len(list), limit)], max(0, len(list)-limit)
}
