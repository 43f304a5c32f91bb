package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// A terminal shows this many profiles, and this many functions of each. The
	// page and the JSON have more.
	textProfiles  = 5
	textFunctions = 5
	// detailedCases is the most cases for which every metric is shown.
	detailedCases = 3
)

func newTerminal(opts Options) *terminal {
	return &terminal{color: opts.Color, width: cmp.Or(opts.Width, defaultWidth)}
}

// renderText ends on the answer, since the end is what a terminal still shows.
func renderText(run *result.Run, opts Options) []byte {
	t := newTerminal(opts)
	if run.Load != nil {
		t.load(run.Load)
		t.remarks(caveats(run))
		t.remarks(loadHeadlines(run.Load))
		return t.Bytes()
	}
	t.block(revisionsBlock(run))
	costs, hot := timingBlocks(run.Timings, textProfiles)
	t.blocks(append(hot, costs...))
	rest := *run // A study says the caveats of its own comparisons.
	rest.Comparisons = nil
	for _, p := range partsOf(run) {
		switch {
		case p.Name == "":
			measured := filter(p.comparisons, timed)
			t.tables(measured)
			t.details(measured, opts.Dir)
			rest.Comparisons = p.comparisons
		case !slices.Contains(opts.Shown, p.Name):
			t.study(p)
		}
	}
	t.remarks(caveats(&rest))
	t.remarks(untimed(rest.Comparisons))
	b := briefOf(run)
	t.blocks(append(b.lesser, b.urgent...))
	t.remarks(conclusion(run))
	return t.Bytes()
}

// Study renders one study of a run as text, for while the others are measured.
func Study(run *result.Run, name string, opts Options) []byte {
	t := newTerminal(opts)
	for _, p := range partsOf(run) {
		if p.Name == name {
			t.study(p)
			t.space()
		}
	}
	return t.Bytes()
}

// Caveats renders a run's warnings and failures alone, as text, for when the
// report itself goes to a program or a file.
func Caveats(run *result.Run, opts Options) []byte {
	t := newTerminal(opts)
	t.remarks(slices.Concat(caveats(run), missing(run), untimed(run.Comparisons)))
	return t.Bytes()
}

func (t *terminal) heading(text string) {
	t.space()
	t.say("", text, strong)
}

func (t *terminal) tables(comparisons []result.Comparison) {
	for _, g := range groupsOf(comparisons) {
		t.heading(g.title() + " (" + g.subtitle() + ")")
		t.table(g.table())
	}
}

func (t *terminal) details(comparisons []result.Comparison, dir string) {
	if cases := group(comparisons).cases(); len(cases) <= detailedCases {
		for _, variants := range cases {
			if len(cases) == 1 || variants[0].Level == result.HTTP {
				t.block(block{Title: ofCase("Other metrics", variants[0].Case), Table: metricsTable(variants)})
			}
		}
	}
	list, left := explained(comparisons, textProfiles)
	for _, c := range list {
		t.heading(explainTitle(c) + ", by the profile")
		tables := explainTables(c, textFunctions)
		for i, tab := range tables {
			if i > 0 {
				t.space()
			}
			t.table(tab)
		}
		if tables == nil {
			t.say("", "No function's cost differs.", plain)
		}
	}
	if left > 0 {
		t.remarks([]remark{{Text: "The HTML report and the JSON explain " + plural(left, "more comparison") + "."}})
	}
	if len(list) > 0 && len(list[0].Explain.Files) > 0 {
		folder := filepath.Dir(filepath.Join(dir, filepath.FromSlash(list[0].Explain.Files[0])))
		t.remarks([]remark{{Text: "Profiles for go tool pprof: " + folder, Tone: faint}})
	}
}

func (t *terminal) study(p part) {
	title := "== " + OneLine(p.Name) + " "
	t.heading(title + strings.Repeat("=", max(0, defaultWidth-uniseg.StringWidth(title))))
	t.tables(p.comparisons)
	for _, b := range slices.Backward(p.findings()) {
		t.block(b)
	}
	t.block(block{Title: cmp.Or(p.Question, "In short"), Remarks: p.standings()})
	t.remarks(append(caveats(&result.Run{Comparisons: p.comparisons}), untimed(p.comparisons)...))
}

func (t *terminal) load(l *result.Load) {
	t.heading(loadTitle(l))
	t.say("", loadAsked(l), plain)
	for _, b := range shares(l) {
		t.block(b)
	}
	t.block(loadFacts(l))
	t.block(latencyBlock(l))
	if l.FullTable {
		t.block(percentilesBlock(l))
		t.block(histogramBlock(l.Histogram))
	}
}

func histogramBlock(buckets []result.Bucket) block {
	const longestBar = 40 // With the two numbers, that fills 80 columns at most.
	b := block{Table: table{Columns: []column{{Title: "up to", Numeric: true}, {Title: "requests", Numeric: true}, {}}}}
	var fullest int64 = 1
	for _, bucket := range buckets {
		fullest = max(fullest, bucket.Count)
	}
	for _, bucket := range buckets {
		length := int(float64(max(bucket.Count, 0)) / float64(fullest) * longestBar)
		b.Table.add(Seconds(bucket.To), Count(bucket.Count), strings.Repeat("■", length))
	}
	return b
}

func (t *terminal) block(b block) {
	if b.empty() {
		return
	}
	t.space()
	if b.Title != "" {
		t.heading(b.Title)
	}
	for _, r := range b.Remarks {
		t.remark(r)
	}
	t.facts(b.Facts)
	if b.Table.Rows != nil {
		t.table(b.Table)
	}
}

func (t *terminal) blocks(blocks []block) {
	for _, b := range blocks {
		t.block(b)
	}
}

func (t *terminal) remarks(remarks []remark) { t.block(block{Remarks: remarks}) }
