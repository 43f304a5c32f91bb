package gobench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/redact"
)

// planSeries plans many revisions. One that cannot run a benchmark leaves a gap in
// that case alone, whose baseline is the first revision that can.
func (p *planner) planSeries(ctx context.Context, suites []suite) (compare.Plan, error) {
	// Each side's copy is a suite of its own, so that it fails alone.
	type place struct{ suite, side int }
	var places []place
	var copies []suite
	broken := map[place]bool{}
	for side := range p.sides {
		err := p.testSide(ctx, side, suites)
		if err != nil {
			p.skip(suite{}, "", redact.Known(p.sides[side].Name+": "+err.Error()), false)
		}
		for i, s := range suites {
			if broken[place{i, side}] = err != nil; s.copies[side] != nil && err == nil {
				s.copies = make([]*suiteCopy, len(p.sides))
				s.copies[side] = suites[i].copies[side]
				places, copies = append(places, place{i, side}), append(copies, s)
			}
		}
	}
	templates, errs := p.buildAll(ctx, copies)
	built := time.Now()
	items := make([][][]item, len(suites))
	for i := range items {
		items[i] = make([][]item, len(p.sides))
	}
	for i, at := range places {
		var found [][]item
		if errs[i] == nil {
			found, errs[i] = p.explore(ctx, copies[i], templates[i])
		}
		if ctx.Err() != nil {
			return compare.Plan{}, ctx.Err()
		} else if broken[at] = errs[i] != nil; broken[at] {
			p.skip(suite{}, "", redact.Known(errs[i].Error()), false)
		} else {
			items[at.suite][at.side] = found[at.side]
		}
	}
	if !p.MeasureAll && !p.Listing {
		p.surveyNeighbours(ctx, items)
	}
	for i, s := range suites {
		p.addSeries(s, items[i], func(side int) bool { return broken[place{i, side}] })
	}
	p.plan.Spent = time.Since(built)
	if len(p.plan.Cases) == 0 && len(p.plan.Skipped) == 0 {
		return compare.Plan{}, p.nothingFound()
	}
	return p.plan, ctx.Err()
}

// surveyNeighbours sets the reach of each revision's benchmarks since the one before.
func (p *planner) surveyNeighbours(ctx context.Context, suites [][][]item) {
	for side := 1; side < len(p.sides); side++ {
		neighbours := *p
		neighbours.sides, neighbours.Total = []*build.Side{p.sides[side-1], p.sides[side]}, p.Total/time.Duration(len(p.sides))
		pairs := make([][][]item, len(suites))
		for i, items := range suites {
			pairs[i] = items[side-1 : side+1]
		}
		neighbours.survey(ctx, pairs)
	}
}

// addSeries adds the cases of one package. broken is true for a side whose failure
// has been reported already.
func (p *planner) addSeries(s suite, sides [][]item, broken func(side int) bool) {
	var gs groups
	for side, items := range sides {
		for _, it := range items {
			gs.add(it.key, p.sides[side].Name, it.entry)
		}
	}
	for _, g := range gs.list {
		var lacking []string
		for side, label := range p.labels() {
			if !broken(side) && !slices.ContainsFunc(g.entries, func(e *entry) bool { return e.label == label }) {
				lacking = append(lacking, label)
			}
		}
		if lacking != nil {
			p.skip(s, g.name, fmt.Sprintf("not in %s; --bench-from REV:FILE carries a benchmark to every revision", strings.Join(lacking, ", ")), false)
		}
		g.entries = slices.DeleteFunc(g.entries, func(e *entry) bool {
			if e.err != nil {
				e.skipped = redact.Known(e.err.Error())
			}
			if e.skipped != "" {
				p.skip(s, g.name, e.label+": "+e.skipped, false)
			}
			return e.skipped != ""
		})
		if len(g.entries) > 1 {
			s.warnOfEdits(g)
			p.addStages(s, g)
		}
	}
}

// addStages leaves the unchanged revisions out of the rounds.
func (p *planner) addStages(s suite, g *group) {
	var entries []*entry
	var stages []compare.Stage
	for i, e := range g.entries {
		if i > 0 && e.reach.Unchanged {
			last := &stages[len(stages)-1]
			last.Repeats = append(last.Repeats, redact.Known(e.label))
		} else {
			entries, stages = append(entries, e), append(stages, compare.Stage{Reach: e.reach})
		}
	}
	// If all are unchanged, a case still needs its second variant.
	last := g.entries[len(g.entries)-1]
	reach := compare.Reach{Unchanged: len(entries) == 1}
	if reach.Unchanged {
		stages[0].Repeats = stages[0].Repeats[:len(stages[0].Repeats)-1]
		entries, stages = append(entries, last), append(stages, compare.Stage{Reach: reach})
	}
	p.addCase(s, g.name, entries)
	c := &p.plan.Cases[len(p.plan.Cases)-1]
	c.Reach, c.Series = reach, stages
}
