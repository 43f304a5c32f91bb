package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// timingLevel is the level of a run of one version, which has the same name as its command.
func timingLevel(run *result.Run) result.Level { return result.Level(run.Command) }

// costUnits lists the units of a timing, the familiar ones first.
func costUnits(t result.Timing) []string {
	units := slices.Collect(maps.Keys(t.Costs))
	result.SortUnits(units)
	return units
}

// timingSections has a table of costs for each package, and the hot functions of each case.
func timingSections(run *result.Run) []section {
	level := timingLevel(run)
	var sections []section
	for _, list := range groupBy(run.Timings, func(t result.Timing) string { return t.Package }) {
		sections = append(sections, section{Title: cmp.Or(list[0].Package, level.Subject().Title), Rank: finding, Table: timingsTable(level, list)})
	}
	profiled := filter(run.Timings, func(t result.Timing) bool { return len(t.CPU)+len(t.Allocs) > 0 })
	for i, t := range first(profiled, pageProfiles) {
		s := section{Parts: []section{hotSection(level, t.Case, result.CPUPerOp, t.CPU), hotSection(level, t.Case, result.AllocsPerOp, t.Allocs)}, Notes: filesNote(t.Files)}
		s.Parts = append(s.Parts, hotLinesSection(level, t.Case, result.CPUPerOp, t.CPULines), hotLinesSection(level, t.Case, result.AllocsPerOp, t.AllocLines))
		if i >= fewProfiles {
			s.Room = onPage
		}
		sections = append(sections, s)
	}
	if len(profiled) > fewProfiles {
		sections = append(sections, section{Notes: []string{"The JSON has the functions of all " + plural(len(profiled), "case") + "."}})
	}
	return sections
}

func timingsTable(level result.Level, timings []result.Timing) table {
	columns := level.Columns(result.SecPerOp)
	if !slices.Contains(columns, result.CPUPerOp) {
		columns = append(columns, result.CPUPerOp)
	}
	tab := newTable("", append([]string{level.Label(result.SecPerOp), "range"}, each(columns, level.Label)...)...)
	tab.Columns[len(tab.Columns)-1].Optional = true
	for _, t := range timings {
		r := row{Cells: cells(append([]string{t.Case, unknown, ""}, slices.Repeat([]string{unknown}, len(columns))...)...)}
		if t.Failure != "" {
			r.Cells[1] = cell{"failed", bad}
		}
		for _, unit := range costUnits(t) {
			cost, i := t.Costs[unit], slices.Index(columns, unit)
			value, spread := Value(unit, cost.Value), fromTo(Value(unit, cost.Least), Value(unit, cost.Most))
			switch {
			case unit == result.SecPerOp:
				r.Cells[1].Text, r.Cells[2] = value, cell{spread, faint}
				continue
			case i >= 0:
				r.Cells[i+3].Text = value
			}
			if i < 0 || spread != value && unit != result.CPUPerOp {
				r.Note = joinSome(", ", r.Note, level.Label(unit)+" "+withAside(value, unlessSaid(spread, value)))
			}
		}
		tab.Rows = append(tab.Rows, r)
	}
	return tab
}

func hotSection(level result.Level, name, unit string, spots []result.Hotspot) section {
	s := section{Title: labelled(name, level.Label(unit)+" by function"), Table: newTable("", level.Label(unit))}
	for _, spot := range first(spots, fewFunctions) {
		s.Table.add([]string{shortFunction(spot.Function), Value(unit, spot.Cost)})
	}
	return s
}

func timingsTally(run *result.Run) string {
	text := plural(len(run.Timings), timingLevel(run).Subject().Case) + " of one version"
	if failed := filter(run.Timings, func(t result.Timing) bool { return t.Failure != "" }); len(failed) > 0 {
		text += ", of which " + Count(int64(len(failed))) + " failed"
	}
	return text
}
