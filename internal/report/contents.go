package report

import (
	"cmp"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// Every comparison has its row. The bulkier parts are drawn for this many, the
// largest changes first, which keeps a page of 500 comparisons under 2 MB.
const (
	pageSweeps    = 16
	pageLatencies = 16
	pageProfiles  = 40
	pageFlames    = 8
	pageMetrics   = 100
	pageFunctions = 8
	// Text and Markdown show this many profiles, and this many functions of each.
	fewProfiles  = 5
	fewFunctions = 5
	// fewCases is the most for which every metric is shown unasked.
	fewCases = 3
)

// outlineOf chooses what a report says, once for all formats.
func outlineOf(run *result.Run, opts Options) outline {
	o := outline{Command: run.Command, Title: "No result", Footer: methodSection(run)}
	if run.Load != nil {
		o.Title, o.Sections = loadTitle(run.Load), append(loadSections(run.Load), caveatsSection(run))
		return o
	}
	if run.History != nil {
		o.Title, o.Sections = historyTitle(run.History), historySections(run, opts.Dir)
		return o
	}
	o.Sections = append(timingSections(run), revisionsSection(run))
	rest := *run // A study says the caveats of its own comparisons.
	rest.Comparisons = nil
	parts := partsOf(run)
	for _, p := range parts {
		switch {
		case p.Name == "":
			rest.Comparisons = p.comparisons
			o.Sections = append(o.Sections, p.sections(opts.Dir)...)
		case !slices.Contains(opts.Shown, p.Name):
			o.Sections = append(o.Sections, p.chapter())
		}
	}
	o.Sections = slices.Concat(o.Sections, briefOf(run), []section{caveatsSection(&rest), conclusion(run)}, bisectSections(run))
	switch {
	case len(run.Timings) > 0:
		o.Title = "What each " + timingLevel(run).Subject().Case + " costs"
	case len(parts) > 1:
		o.Title = Count(int64(len(parts))) + " studies"
	case len(parts) == 1:
		o.Command, o.Title = joinSome(" ", run.Command, parts[0].Name), cmp.Or(parts[0].Question, contestants(run.Comparisons))
	}
	return o
}

// contestants names a run by its variants: "head against base".
func contestants(list []result.Comparison) string {
	return shortList(each(list, func(c result.Comparison) string { return c.Variant })) + " against " +
		shortList(each(list, func(c result.Comparison) string { return c.Baseline }))
}

func caveatsSection(run *result.Run) section {
	const readAtOnce = 6
	s := section{Title: "Before you rely on this", Rank: caveat, Remarks: caveats(run)}
	s.Fold = foldIf(len(s.Remarks) > readAtOnce)
	return s
}

// foldIf folds a section everywhere if it is long, and otherwise only where room is short.
func foldIf(long bool) fold {
	if long {
		return folded
	}
	return foldedIfShort
}

// chapter is the self-contained report on one study, so that it can be printed while the next runs.
func (p part) chapter() section {
	parts := append(p.sections(""), caveatsSection(&result.Run{Comparisons: p.comparisons}), p.lesson())
	for i, s := range parts {
		if s.Title != "" && s.Rank == detail {
			parts[i].Fold = max(s.Fold, foldedIfShort)
		}
	}
	return section{Title: p.Name, Chapter: true, Parts: parts}
}

// sections shows the comparisons of a part in full.
func (p part) sections(dir string) []section {
	measured, shelved := filter(p.comparisons, timed), shelves(p.comparisons)
	if len(measured) == 0 {
		return []section{{Rank: notable, Remarks: untimed(p.comparisons)}}
	}
	var tables []section
	var open []result.Comparison
	changes := changesOf(measured)
	for _, shelf := range shelved {
		for _, g := range groupsOf(shelf.comparisons) {
			s := g.section(changes)
			s.Title, s.Fold = labelled(shelf.title, s.Title), shelf.fold
			tables = append(tables, s)
		}
		if shelf.fold == unfolded {
			open = append(open, shelf.comparisons...)
		}
	}
	key := section{Room: onPage, Notes: []string{"A dot is the change, a line its interval, and the shaded strip the margin. Left is better."}}
	return slices.Concat(tables, []section{key, {Remarks: untimed(p.comparisons)}, p.plots(measured, len(open) < len(measured))},
		p.findings(), p.otherMetrics(open, len(group(measured).cases())), p.profiles(measured, dir))
}

// pageShare cuts list to limit divided among the report's parts, with a note if it left any out.
func pageShare[T any](p part, list []T, limit int, what string) (kept []T, notes []string) {
	if kept = first(list, max(1, limit/p.among)); len(kept) < len(list) {
		notes = []string{"Left out to keep this page small, but in the JSON: " + plural(len(list)-len(kept), what) + "."}
	}
	return kept, notes
}

func (p part) plots(measured []result.Comparison, long bool) section {
	colors := paletteOf(measured)
	var sweeps []sweep
	var latencies []drawing
	for _, g := range groupsOf(measured) {
		// In a long list, a sweep in which nothing changed is two lines on top of each other.
		sweeps = append(sweeps, filter(g.sweeps(), func(s sweep) bool { return !long || slices.ContainsFunc(slices.Concat(s.steps...), changed) })...)
		for _, variants := range g.cases() {
			latencies = append(latencies, latencyPlots(variants, colors)...)
		}
	}
	sweeps, notes := pageShare(p, sweeps, pageSweeps, "sweep")
	latencies, more := pageShare(p, latencies, pageLatencies, "latency curve")
	charts := append(each(sweeps, func(s sweep) []drawing { return s.plots(colors) }), latencies)
	return section{Room: onPage, Charts: slices.Concat(charts...), Notes: append(notes, more...)}
}

// otherMetrics has a table for each case. Those of a few processes or of a lone
// benchmark are worth any reader's time; a page folds the others away.
func (p part) otherMetrics(list []result.Comparison, cases int) []section {
	list, notes := pageShare(p, list, pageMetrics, "other metrics table")
	var few []section
	rest := section{Title: "Other metrics", Room: onPage, Notes: notes}
	for _, g := range groupsOf(list) {
		for _, variants := range g.cases() {
			s := section{Title: caseIn(variants[0]), Table: metricsTable(variants)}
			if p.Name == "" && (cases == 1 || cases <= fewCases && g[0].Level.Subject().Process) {
				s.Title, s.Fold = withAside(rest.Title, s.Title), foldedIfShort
				few = append(few, s)
			} else {
				rest.Parts = append(rest.Parts, s)
			}
		}
	}
	rest.Fold = foldIf(len(rest.Parts) > fewCases)
	return append(few, rest)
}
