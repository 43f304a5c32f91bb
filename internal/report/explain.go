package report

import (
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

func allocations(v float64) string { return Value(result.AllocsPerOp, v) }

// shortFunction drops the folders of a function's import path.
func shortFunction(name string) string {
	// Type arguments have import paths of their own.
	head, _, _ := strings.Cut(name, "[")
	return name[strings.LastIndex(head, "/")+1:]
}

func explainTitle(c result.Comparison) string {
	return about(c.Case, c.Variant+" against "+c.Baseline)
}

// explainTables lists the functions whose cost differs most, up to a limit for
// each profile.
func explainTables(c result.Comparison, limit int) []table {
	var tables []table
	add := func(unit string, costs []result.FunctionCost, format func(float64) string) {
		t := newTable(measureOf(c.Level, unit).title+" in", c.Baseline, c.Variant, "difference")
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
	add(result.CPUPerOp, c.Explain.CPU, Seconds)
	add(result.AllocsPerOp, c.Explain.Allocs, allocations)
	return tables
}

// explained picks the comparisons with profiles that are most worth the room.
func explained(comparisons []result.Comparison, limit int) (list []result.Comparison, left int) {
	list = byImportance(filter(comparisons, func(c result.Comparison) bool { return c.Explain != nil }))
	return list[:min(len(list), limit)], max(0, len(list)-limit)
}
