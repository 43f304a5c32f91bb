package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// groupBy splits list by key. Groups and their members keep their order.
func groupBy[T any, K comparable](list []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range list {
		i, ok := index[key(item)]
		if !ok {
			i = len(groups)
			index[key(item)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// group is comparisons that can share a table: one level, package, primary
// metric and margin.
type group []result.Comparison

func groupsOf(comparisons []result.Comparison) []group {
	type key struct {
		level               result.Level
		study, pkg, primary string
		margin              float64
	}
	var groups []group
	for _, g := range groupBy(comparisons, func(c result.Comparison) key {
		return key{c.Level, c.Study, c.Package, c.Primary, c.Margin}
	}) {
		groups = append(groups, g)
	}
	return groups
}

// cases splits the group into the variants that share a case and a baseline.
func (g group) cases() [][]result.Comparison {
	return groupBy(g, func(c result.Comparison) [2]string { return [2]string{c.Case, c.Baseline} })
}

func (g group) title() string {
	c := g[0]
	switch {
	case c.Level == result.HTTP && (c.Study != "" || c.Package == ""):
		return "Under HTTP load"
	case c.Level == result.HTTP:
		return c.Package + " under HTTP load"
	case c.Study != "" || c.Package == "":
		return "Benchmarks"
	}
	return c.Package
}

// subtitle says what the group's verdicts are about.
func (g group) subtitle() string {
	return measureOf(g[0].Level, g[0].Primary).title + ", margin " + roundPercent(g[0].Margin)
}

// measure is how a metric's values are shown.
type measure struct {
	title  string
	format func(float64) string
}

func measureOf(level result.Level, unit string) measure {
	if level == result.HTTP && unit == result.SecPerOp {
		return measure{"req/s", func(v float64) string {
			if v <= 0 {
				return unknown
			}
			return Rate(1 / v)
		}}
	}
	title := strings.Replace(unit, "-sec", "", 1)
	switch unit {
	case result.SecPerOp:
		title = "time/op"
	case result.CPUPerOp:
		title = "CPU/op"
	case result.BytesPerOp:
		title = "bytes/op"
	}
	if level == result.HTTP {
		title = strings.Replace(title, "/op", "/req", 1)
	}
	return measure{title, func(v float64) string { return Value(unit, v) }}
}

// sides formats both values of one metric.
func sides(c result.Comparison, unit string) (baseline, variant string) {
	m, ok := c.Metrics[unit]
	if !ok {
		return unknown, unknown
	}
	format := measureOf(c.Level, unit).format
	return format(m.Baseline), format(m.Variant)
}

// table has a row for each case when the same two variants meet in all of
// them, as two revisions do. Otherwise it has a row for each variant.
func (g group) table() table {
	if len(g) > 1 && !slices.ContainsFunc(g, func(c result.Comparison) bool {
		return c.Baseline != g[0].Baseline || c.Variant != g[0].Variant
	}) {
		return g.pairTable()
	}
	return g.variantTable()
}

func verdictColumns() []column { return []column{{Title: "result"}, {Title: "interval"}} }

func verdictCells(c result.Comparison) []cell {
	return []cell{{outcome(c), toneOf(c.Verdict)}, {bounds(c), faint}}
}

func (g group) pairTable() table {
	t := newTable("", g[0].Baseline, g[0].Variant)
	t.Columns = append(t.Columns, verdictColumns()...)
	for i, c := range g {
		baseline, variant := sides(c, c.Primary)
		t.Rows = append(t.Rows, row{
			Cells:      append(cells(c.Case, baseline, variant), verdictCells(c)...),
			Note:       memoryNote(c),
			Comparison: &g[i],
		})
	}
	return t
}

// memoryNote tells of a sure change in allocation, for which a pair table has
// no column.
func memoryNote(c result.Comparison) string {
	var notes []string
	for _, unit := range []string{result.AllocsPerOp, result.BytesPerOp} {
		m := c.Metrics[unit]
		sure := m.Low != nil && *m.Low > c.Margin || m.High != nil && *m.High < -c.Margin
		fromOrToNone := m.Change == nil && math.Abs(m.Baseline-m.Variant) >= 0.5
		// Under a hundredth per op, it is the runtime's own doing.
		if unit != c.Primary && (sure || fromOrToNone) && math.Abs(m.Baseline-m.Variant) >= 0.01 {
			baseline, variant := sides(c, unit)
			notes = append(notes, measureOf(c.Level, unit).title+" "+baseline+" → "+variant)
		}
	}
	return strings.Join(notes, ", ")
}

func (g group) variantTable() table {
	first := g[0]
	beside := []string{result.AllocsPerOp, result.BytesPerOp}
	if first.Level == result.HTTP {
		beside = []string{result.CPUPerOp, result.P50, result.P99, result.AllocsPerOp}
		if first.Primary == result.SecPerOp {
			beside = []string{result.CPUPerOp, result.P99, result.AllocsPerOp}
		}
	}
	units := append([]string{first.Primary}, filter(beside, func(unit string) bool {
		return unit != first.Primary && slices.ContainsFunc(g, func(c result.Comparison) bool {
			_, ok := c.Metrics[unit]
			return ok
		})
	})...)

	t := newTable("")
	for i, unit := range units {
		t.Columns = append(t.Columns, column{Title: measureOf(first.Level, unit).title, Numeric: true, Optional: i > 0})
	}
	t.Columns = append(t.Columns, verdictColumns()...)
	for _, variants := range g.cases() {
		if name := variants[0].Case; name != "" {
			t.Rows = append(t.Rows, row{Heading: true, Cells: cells(name)})
		}
		base, measured := cells(variants[0].Baseline), longestMeasured(variants)
		for _, unit := range units {
			value, _ := sides(measured, unit)
			base = append(base, cell{Text: value})
		}
		t.Rows = append(t.Rows, row{Cells: append(base, cell{"baseline", faint}, cell{})})
		for i, c := range variants {
			line := cells(c.Variant)
			for _, unit := range units {
				_, value := sides(c, unit)
				line = append(line, cell{Text: value})
			}
			t.Rows = append(t.Rows, row{Cells: append(line, verdictCells(c)...), Comparison: &variants[i]})
		}
	}
	return t
}

// longestMeasured is the comparison that saw most of the baseline.
func longestMeasured(variants []result.Comparison) result.Comparison {
	return slices.MaxFunc(variants, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(len(a.Metrics), len(b.Metrics)), cmp.Compare(a.Rounds, b.Rounds))
	})
}

// remark is a sentence about a run, and perhaps a child's output to go with it.
type remark struct {
	Text   string
	Tone   tone
	Output string
}

func about(name, text string) string {
	if name == "" {
		return text
	}
	return name + ": " + text
}

// byImportance puts regressions first, and the larger change before the smaller.
func byImportance(comparisons []result.Comparison) []result.Comparison {
	order := []result.Verdict{result.Slower, result.Faster, result.Invalid, result.Inconclusive, result.Same}
	size := func(c result.Comparison) float64 {
		if !changed(c) {
			return 0
		}
		if c.Change == nil {
			return math.Inf(1)
		}
		return math.Abs(math.Log1p(*c.Change))
	}
	sorted := slices.Clone(comparisons)
	slices.SortStableFunc(sorted, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)), cmp.Compare(size(b), size(a)))
	})
	return sorted
}

// maxHeadlines is as many sentences as are read at a glance.
const maxHeadlines = 5

// headlines says every outcome of a small run, and the largest changes of a
// large one.
func headlines(comparisons []result.Comparison) []remark {
	list := filter(comparisons, func(c result.Comparison) bool { return c.Verdict != result.Invalid })
	if len(list) > maxHeadlines {
		list = byImportance(filter(list, changed))
		list = list[:min(len(list), maxHeadlines)]
	}
	var remarks []remark
	for _, c := range list {
		text := Sentence(c)
		if slices.ContainsFunc(comparisons, func(other result.Comparison) bool { return other.Case != c.Case }) {
			text = about(c.Case, text)
		}
		remarks = append(remarks, remark{Text: text, Tone: toneOf(c.Verdict)})
	}
	return remarks
}

// tally counts the verdicts: "200 comparisons: 3 slower, 197 same".
func tally(comparisons []result.Comparison) string {
	var parts []string
	for _, same := range groupBy(byImportance(comparisons), func(c result.Comparison) result.Verdict { return c.Verdict }) {
		parts = append(parts, Count(int64(len(same)))+" "+string(same[0].Verdict))
	}
	if parts == nil {
		return "Nothing was compared"
	}
	return plural(len(comparisons), "comparison") + ": " + strings.Join(parts, ", ")
}

// gateRemark says what --gate decided; its text is empty without one.
func gateRemark(run *result.Run) remark {
	switch run.Gate {
	case result.GatePassed:
		return remark{Text: "Gate passed: nothing is worse by more than the margin.", Tone: good}
	case result.GateFailed:
		return remark{Text: "Gate failed: a variant is worse by more than the margin.", Tone: bad}
	case result.GateUndecided:
		return remark{Text: "Gate undecided: a change worse than the margin was neither shown nor ruled out.", Tone: doubted}
	}
	return remark{}
}

// caveats gathers all that a reader must know before trusting a run. What
// holds for many cases is said once.
func caveats(run *result.Run) []remark {
	type mention struct {
		label, name, text string
		tone              tone
	}
	var mentions []mention
	for _, c := range run.Comparisons {
		if c.Verdict == result.Invalid {
			mentions = append(mentions, mention{"Invalid", cmp.Or(c.Case, c.Variant), c.Reason, bad})
		}
	}
	for _, c := range run.Comparisons {
		name := cmp.Or(c.Case, c.Variant)
		if c.Verdict == result.Inconclusive && c.Reason != "" {
			mentions = append(mentions, mention{"Inconclusive", name, c.Reason, doubted})
		}
		for _, warning := range c.Warnings {
			mentions = append(mentions, mention{"Warning", name, warning, doubted})
		}
	}
	for _, s := range run.Skipped {
		mentions = append(mentions, mention{"Not run", s.Case, s.Reason, plain})
	}
	for _, warning := range run.Warnings {
		mentions = append(mentions, mention{"Warning", "", warning, doubted})
	}

	var remarks []remark
	for _, same := range groupBy(mentions, func(m mention) [2]string { return [2]string{m.label, m.text} }) {
		var names []string
		for _, named := range groupBy(same, func(m mention) string { return m.name }) {
			names = append(names, named[0].name)
		}
		label := same[0].label
		if list := shortList(names); list != "" {
			label += " (" + list + ")"
		}
		first, rest, _ := strings.Cut(same[0].text, "\n")
		remarks = append(remarks, remark{label + ": " + strings.TrimSuffix(first, "\r"), same[0].tone, rest})
	}
	if run.Interrupted {
		remarks = append(remarks, remark{Text: "Interrupted: this is only what was measured until then. Run it again for the rest.", Tone: doubted})
	}
	return remarks
}

func shortList(names []string) string {
	// Up to here a list still leaves room for what is said of it.
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}
