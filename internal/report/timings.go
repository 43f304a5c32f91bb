package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// costUnits lists the units of a timing, the familiar ones first.
func costUnits(t result.Timing) []string {
	return familiarFirst(slices.Collect(maps.Keys(t.Costs)))
}

func costRange(unit string, c result.Cost) string {
	return fromTo(Value(unit, c.Least), Value(unit, c.Most))
}

// timingBlocks has a table of costs for each package, and the hot functions of
// up to limit cases.
func timingBlocks(timings []result.Timing, limit int) (costs, hot []block) {
	columns := []string{result.SecPerOp, result.AllocsPerOp, result.BytesPerOp, result.CPUPerOp}
	for _, list := range groupBy(timings, func(t result.Timing) string { return t.Package }) {
		tab := newTable("", "time/op", "range", "allocs/op", "bytes/op", "CPU/op")
		tab.Columns[5].Optional = true
		for _, t := range list {
			r := row{Cells: cells(t.Case, unknown, "", unknown, unknown, unknown)}
			if t.Failure != "" {
				r.Cells[1] = cell{"failed", bad}
			}
			for _, unit := range costUnits(t) {
				cost, i := t.Costs[unit], slices.Index(columns, unit)
				value, spread := Value(unit, cost.Value), costRange(unit, cost)
				switch {
				case i == 0:
					r.Cells[1].Text, r.Cells[2] = value, cell{spread, faint}
					continue
				case i > 0:
					r.Cells[i+2].Text = value
				}
				if i < 0 || spread != value && unit != result.CPUPerOp {
					r.Note = joinSome(", ", r.Note, perOp(result.Bench, unit)+" "+ofCase(value, unlessSaid(spread, value)))
				}
			}
			tab.Rows = append(tab.Rows, r)
		}
		costs = append(costs, block{Title: cmp.Or(list[0].Package, "Benchmarks"), Table: tab})
	}
	profiled := filter(timings, func(t result.Timing) bool { return len(t.CPU)+len(t.Allocs) > 0 })
	for _, t := range profiled[:min(len(profiled), limit)] {
		hot = append(hot, nonEmpty(hotBlock(t.Case, result.CPUPerOp, t.CPU), hotBlock(t.Case, result.AllocsPerOp, t.Allocs))...)
		if len(t.Files) > 0 {
			hot[len(hot)-1].Table.Notes = []string{"For go tool pprof, beside the saved run: " + joinSome(" ", t.Files...)}
		}
	}
	if left := len(profiled) - limit; left > 0 {
		last := &hot[len(hot)-1].Table
		last.Notes = append(last.Notes, "The JSON has the functions of "+plural(left, "more case")+".")
	}
	return costs, hot
}

// unlessSaid is text, unless that would repeat what has been said.
func unlessSaid(text, said string) string {
	if text == said {
		return ""
	}
	return text
}

func hotBlock(name, unit string, spots []result.Hotspot) block {
	b := block{Title: about(name, perOp(result.Bench, unit)+" by function"), Table: newTable("", perOp(result.Bench, unit))}
	for _, s := range spots[:min(len(spots), textFunctions)] {
		b.Table.add(shortFunction(s.Function), Value(unit, s.Cost))
	}
	return b
}

func timingsTally(timings []result.Timing) string {
	text := plural(len(timings), "benchmark") + " of one version"
	if failed := filter(timings, func(t result.Timing) bool { return t.Failure != "" }); len(failed) > 0 {
		text += ", of which " + Count(int64(len(failed))) + " failed"
	}
	return text
}
