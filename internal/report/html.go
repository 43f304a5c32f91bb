package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/report/chart"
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
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Parsing waits until a page is wanted, to keep it out of start-up.
var pageTemplate = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"text": OneLine, "lines": Lines, "name": breakableName}
	return template.Must(template.New("page").Funcs(funcs).Parse(pageSource))
})

// breakableName lets a long name wrap at its slashes rather than in mid-word.
func breakableName(name string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(OneLine(name)), "/", "<wbr>/"))
}

type page struct {
	Style     template.CSS
	Command   string
	Title     string
	Subtitle  string
	Revisions block
	Answer    []remark
	Brief     []block
	// Figures are the few numbers that sum up a load run.
	Figures  []fact
	Caveats  []remark
	Plots    []chart.Plot
	Blocks   []block
	Sections []section
	Method   block
	Repeat   string
}

// section is one study, or the comparisons of a run that is none.
type section struct {
	// Title and Answer are empty when they head the page instead.
	Title    string
	Answer   []remark
	Findings []block
	Shelves  []forestShelf
	Untimed  []remark
	Plots    []chart.Plot
	Counters []block
	// CountersTitle suits the level; CountersOpen is set when they are few.
	CountersTitle string
	CountersOpen  bool
	Profiles      []profile
	// Omitted says what the page has no room for.
	Omitted []string
}

// forestShelf is a shelf with its tables drawn.
type forestShelf struct {
	shelf
	Forests []forest
}

// forest is a table of comparisons, each with its interval drawn.
type forest struct {
	Title, Subtitle string
	Better, Worse   string
	Ruler           chart.Ruler
	table
}

// Interval draws one row's change.
func (f forest) Interval(c *result.Comparison) chart.Interval {
	i := chart.Interval{Ruler: f.Ruler, Color: string(toneOf(c.Verdict)), Label: Sentence(*c)}
	if c.Verdict != result.Invalid {
		i.Change, i.Low, i.High = c.Change, c.Low, c.High
	}
	return i
}

type profile struct {
	Title, Outcome string
	Tone           tone
	Open           bool
	Tables         []table
	Flame          *chart.Flame
	Files          []string
}

func renderHTML(run *result.Run) ([]byte, error) {
	p := page{
		Style:   template.CSS(pageStyle),
		Command: run.Command,
		Caveats: caveats(run),
		Method:  methodBlock(run),
		Repeat:  repeatCommand(run.Method),
	}
	if run.Load != nil {
		p.load(run.Load)
	} else {
		p.comparisons(run)
	}
	var b bytes.Buffer
	err := pageTemplate().Execute(&b, p)
	return b.Bytes(), err
}

func (p *page) load(l *result.Load) {
	p.Title, p.Subtitle, p.Answer = loadTitle(l), loadAsked(l), loadHeadlines(l)
	lost := l.Requests.Failed + l.Requests.Unsent
	p.Figures = []fact{
		{"requests a second", Rate(l.Rate), plain},
		{"p50 latency", optional(l.Latency.P50, Seconds), plain},
		{"p99 latency", optional(l.Latency.P99, Seconds), plain},
		{"failed", Count(lost), badIf(lost > 0)},
	}
	p.Plots = loadPlots(l)
	latency, facts, percentiles := latencyBlock(l), loadFacts(l), percentilesBlock(l)
	latency.Title, facts.Title = "Latency", "Requests"
	percentiles.Title = "All percentiles"
	p.Blocks = append(nonEmpty(facts, latency), append(shares(l), nonEmpty(percentiles)...)...)
}

func (p *page) comparisons(run *result.Run) {
	parts := partsOf(run)
	room := &pageRoom{pageSweeps, pageLatencies, pageProfiles, pageFlames, pageMetrics}
	for i, part := range parts {
		p.Sections = append(p.Sections, newSection(part, room, len(parts)-i))
	}
	p.Title = fmt.Sprintf("%d studies", len(parts))
	p.Subtitle, p.Revisions = tally(run), revisionsBlock(run)
	b := briefOf(run)
	costs, hot := timingBlocks(run.Timings, pageProfiles)
	p.Brief, p.Blocks = slices.Concat(b.urgent, b.lesser), slices.Concat(costs, hot)
	if gate := gateRemark(run); gate.Text != "" {
		p.Answer = []remark{gate}
	}
	switch len(parts) {
	case 0:
		p.Title = "No result"
		if len(run.Timings) > 0 {
			p.Title = "What each benchmark costs"
		}
	case 1:
		only := &p.Sections[0]
		p.Command = joinSome(" ", p.Command, parts[0].Name)
		p.Title, p.Answer = cmp.Or(parts[0].Question, only.Title), append(p.Answer, only.Answer...)
		only.Title, only.Answer = "", nil
	}
}

// pageRoom counts down the bulky parts that a page still has room for.
type pageRoom struct{ sweeps, latencies, profiles, flames, metrics int }

// take gives one of the sections still to come its share of what is left.
func take(left *int, wanted, sections int) int {
	n := min(wanted, (*left+sections-1)/sections)
	*left -= n
	return n
}

func newSection(p part, room *pageRoom, sections int) section {
	s := section{Title: p.title(), Answer: p.standings(), Findings: p.findings()}
	s.Untimed = untimed(p.comparisons)
	list, measured := []shelf{{comparisons: p.comparisons}}, filter(p.comparisons, timed)
	if p.Name == "" {
		s.Title, list = contestants(p.comparisons), shelves(p.comparisons)
		s.Answer = nil
		switch {
		case len(measured) == 0:
			s.Answer, s.Untimed = s.Untimed, nil
		case !slices.ContainsFunc(p.comparisons, func(c result.Comparison) bool { return c.Verdict.Decided() }):
			s.Answer = []remark{{Text: "No comparison was decided.", Tone: doubted}}
		case len(measured) > maxHeadlines && !slices.ContainsFunc(measured, func(c result.Comparison) bool { return changed(c) || concernOf(c) == regression }):
			s.Answer = []remark{{Text: "No variant was shown to be better or worse."}}
		}
	}
	var shown []result.Comparison
	for _, shelf := range list {
		if len(shelf.comparisons) > 0 {
			s.Shelves = append(s.Shelves, forestShelf{shelf, forests(shelf.comparisons, measured)})
		}
		if !shelf.Folded {
			shown = append(shown, shelf.comparisons...)
		}
	}
	p.comparisons = measured
	s.addPlots(p, room, sections)
	s.addCounters(shown, take(&room.metrics, len(shown), sections))
	s.addProfiles(p.comparisons, room, sections)
	return s
}

// contestants names a run by its variants: "head against base".
func contestants(comparisons []result.Comparison) string {
	var baselines, variants []string
	for _, c := range comparisons {
		baselines, variants = append(baselines, c.Baseline), append(variants, c.Variant)
	}
	return shortList(variants) + " against " + shortList(baselines)
}

func forests(comparisons, all []result.Comparison) []forest {
	// All tables have one reach, so that a dot's place means the same in each.
	var changes []float64
	for _, c := range filter(all, func(c result.Comparison) bool { return c.Change != nil && c.Verdict != result.Invalid }) {
		changes = append(changes, *c.Change)
		// An undecided interval may be of any width, and a wide one runs off the edge instead.
		if c.Low != nil && c.High != nil && (c.Verdict.Decided() || *c.High-*c.Low < 0.5) {
			changes = append(changes, *c.Low, *c.High)
		}
	}
	var list []forest
	for _, g := range groupsOf(comparisons) {
		w := wordingOf(g[0].Primary)
		label := func(change float64) string { return roundValue(w.sizer(change)(change)) }
		list = append(list, forest{g.title(), g.subtitle(), w.better, w.worse, chart.NewRuler(g[0].Margin, changes, label), g.table()})
	}
	return list
}

func (s *section) omit(n int, what string) {
	if n > 0 {
		s.Omitted = append(s.Omitted, plural(n, what))
	}
}

func (s *section) addPlots(p part, room *pageRoom, sections int) {
	colors := paletteOf(p.comparisons)
	var sweeps []sweep
	var latencies []chart.Plot
	for _, g := range groupsOf(p.comparisons) {
		sweeps = append(sweeps, g.sweeps()...)
		for _, variants := range g.cases() {
			if plot, ok := latencyPlot(variants, colors); ok {
				latencies = append(latencies, plot)
			}
		}
	}
	// In a long list, a sweep in which nothing changed is two lines on top of each other.
	if slices.ContainsFunc(s.Shelves, func(f forestShelf) bool { return f.Folded }) {
		sweeps = filter(sweeps, func(sw sweep) bool { return slices.ContainsFunc(slices.Concat(sw.steps...), changed) })
	}
	n := take(&room.sweeps, len(sweeps), sections)
	for _, sw := range sweeps[:n] {
		s.Plots = append(s.Plots, sw.plots(colors)...)
	}
	s.omit(len(sweeps)-n, "sweep")
	n = take(&room.latencies, len(latencies), sections)
	s.Plots = append(s.Plots, latencies[:n]...)
	s.omit(len(latencies)-n, "latency curve")
}

func (s *section) addCounters(comparisons []result.Comparison, limit int) {
	s.CountersTitle = "Other metrics"
	for _, g := range groupsOf(comparisons[:limit]) {
		for _, variants := range g.cases() {
			if variants[0].Level == result.HTTP {
				s.CountersTitle = "Server counters and other metrics"
			}
			s.Counters = append(s.Counters, nonEmpty(block{Title: caseIn(variants[0]), Table: metricsTable(variants)})...)
		}
	}
	s.CountersOpen = len(s.Counters) <= detailedCases
	s.omit(len(comparisons)-limit, "other metrics table")
}

func (s *section) addProfiles(comparisons []result.Comparison, room *pageRoom, sections int) {
	list, _ := explained(comparisons, math.MaxInt)
	n := take(&room.profiles, len(list), sections)
	flames := take(&room.flames, n, sections)
	for i, c := range list[:n] {
		p := profile{
			Title: explainTitle(c), Outcome: outcome(c), Tone: toneOf(c.Verdict),
			Open: i == 0, Tables: explainTables(c, pageFunctions), Files: c.Explain.Files,
		}
		if i < flames && c.Explain.Flame != nil {
			p.Flame = &chart.Flame{Root: c.Explain.Flame, Name: frameName, Describe: func(f result.FunctionCost) string {
				return frameName(f) + ": " + Seconds(f.Baseline) + " → " + Seconds(f.Variant)
			}}
		}
		s.Profiles = append(s.Profiles, p)
	}
	s.omit(len(list)-n, "profile")
}

func frameName(f result.FunctionCost) string {
	const longest = 80 // A generic function's name can run to kilobytes.
	return Shorten(OneLine(strings.TrimSpace(shortFunction(f.Function))), longest)
}
