package report

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	// GitHub refuses a comment of more than 65,536 characters. The rest is left
	// for closing tags and for whatever the user puts around it.
	markdownBytes = 60_000
	// markdownTail is kept back, so that the method always fits.
	markdownTail = 4_000
	// So that failures cannot crowd out results, this many are shown, each with
	// this many lines of its output, and no text is wider than markdownWidth.
	markdownCaveats     = 12
	markdownOutputLines = 15
	markdownWidth       = 400
	markdownProfiles    = 3
)

// markdown writes GitHub's dialect, the most important things first, and leaves
// out what would pass its limit.
type markdown struct {
	bytes.Buffer
	limit int
	cut   bool
}

func renderMarkdown(run *result.Run) []byte {
	m := &markdown{limit: markdownBytes - markdownTail}
	if run.Load != nil {
		m.load(run)
	} else {
		m.comparisons(run)
	}
	if m.cut {
		m.WriteString("\nThe rest is left out to fit a comment; the HTML report has all of it.\n")
	}
	m.limit, m.cut = markdownBytes, false
	m.folded("Method", func() {
		m.block(block{Facts: methodBlock(run).Facts})
		m.code(repeatCommand(run.Method))
	})
	return bytes.TrimLeft(m.Bytes(), "\n")
}

func (m *markdown) load(run *result.Run) {
	l := run.Load
	m.write("### " + escapeMarkdown(loadTitle(l)) + "\n\n" + escapeMarkdown(loadAsked(l)) + "\n")
	m.block(block{Remarks: loadHeadlines(l)})
	m.caveats(run)
	m.block(latencyBlock(l))
	m.block(loadFacts(l))
	for _, b := range shares(l) {
		m.folded(b.Title, func() { m.table(b.Table) })
	}
	if l.FullTable {
		m.block(percentilesBlock(l))
	}
}

func (m *markdown) comparisons(run *result.Run) {
	m.write("### " + escapeMarkdown(tally(run)) + "\n")
	if gate := gateRemark(run); gate.Text != "" {
		m.write("\n**" + escapeMarkdown(gate.Text) + "**\n")
	}
	m.block(revisionsBlock(run))
	b := briefOf(run)
	m.blocks(append(b.urgent, b.lesser...))
	parts := partsOf(run)
	for _, p := range parts {
		if p.Name != "" {
			m.block(block{Title: p.title(), Remarks: p.standings()})
		}
	}
	m.caveats(run)
	costs, hot := timingBlocks(run.Timings, markdownProfiles)
	m.blocks(append(costs, hot...))
	for _, p := range parts {
		if len(parts) > 1 {
			m.block(block{Title: p.Name})
		}
		if p.Name != "" {
			m.folded("Ranking and reasons", func() { m.blocks(p.findings()) })
			m.folded(plural(len(p.comparisons), "comparison"), func() { m.tables("", p.comparisons) })
			continue
		}
		for _, s := range shelves(p.comparisons) {
			if s.Folded {
				m.folded(s.Title, func() { m.tables("", s.comparisons) })
			} else {
				m.tables(s.Title, s.comparisons)
			}
		}
		list, _ := explained(p.comparisons, markdownProfiles)
		for _, c := range list {
			tables := explainTables(c, textFunctions)
			if tables == nil {
				continue
			}
			m.folded("By the profile", func() {
				m.write("\n" + startOfLine(escapeMarkdown(explainTitle(c))) + "\n")
				for _, t := range tables {
					m.table(t)
				}
			})
		}
	}
	m.block(block{Remarks: untimed(run.Comparisons)})
}

func (m *markdown) tables(title string, comparisons []result.Comparison) {
	for _, g := range groupsOf(comparisons) {
		m.block(block{Title: about(title, g.title()) + " (" + g.subtitle() + ")", Table: g.table()})
	}
}

func (m *markdown) blocks(blocks []block) {
	for _, b := range blocks {
		m.block(b)
	}
}

func (m *markdown) caveats(run *result.Run) {
	list := caveats(run)
	if len(list) > markdownCaveats {
		list = append(list[:markdownCaveats], remark{Text: plural(len(list)-markdownCaveats, "more warning") + ": see the HTML report."})
	}
	// After a heading of the summary, they would seem to belong to it.
	if len(list) > 0 && len(run.Studies) == 0 && bytes.Contains(m.Bytes(), []byte("\n#### ")) {
		m.block(block{Title: "Before you rely on this"})
	}
	m.block(block{Remarks: list})
}

// write adds text whole or, once something has not fitted, not at all.
func (m *markdown) write(text string) bool {
	if m.cut = m.cut || m.Len()+len(text) > m.limit; !m.cut {
		m.WriteString(text)
	}
	return !m.cut
}

// folded hides a part behind a summary, which must not hold users' text.
func (m *markdown) folded(summary string, content func()) {
	if m.write("\n<details><summary>" + summary + "</summary>\n") {
		content()
		m.WriteString("\n</details>\n")
	}
}

func (m *markdown) block(b block) {
	if b.Title != "" {
		m.write("\n#### " + escapeMarkdown(b.Title) + "\n")
	}
	for _, r := range b.Remarks {
		m.write("\n" + startOfLine(escapeMarkdown(r.Text)) + "\n")
		if r.Output != "" {
			m.code(r.Output)
		}
		if len(r.Command) > markdownBytes/4 {
			m.write("\nThe command is too long for a comment; the HTML report has it.\n")
		} else if r.Command != "" {
			m.fenced(OneLine(r.Command))
		}
		if r.Names != nil {
			m.folded("Their names", func() { m.fenced(OneLine(listWithin(r.Names, markdownBytes/8))) })
		}
	}
	for i, f := range b.Facts {
		if i == 0 {
			m.write("\n")
		}
		m.write("- " + startOfLine(escapeMarkdown(about(f.Label, f.Text))) + "\n")
	}
	m.table(b.Table)
}

func (m *markdown) code(text string) {
	lines := strings.Split(Lines(text), "\n")
	if len(lines) > markdownOutputLines {
		lines = append(lines[:markdownOutputLines], "…")
	}
	for i := range lines {
		lines[i] = Shorten(lines[i], markdownWidth)
	}
	m.fenced(strings.Join(lines, "\n"))
}

func (m *markdown) fenced(text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	m.write("\n" + fence + "\n" + text + "\n" + fence + "\n")
}

func (m *markdown) table(t table) {
	if t.Rows == nil {
		return
	}
	var titles, rule []string
	for _, c := range t.Columns {
		titles = append(titles, escapeMarkdown(c.Title))
		if c.Numeric {
			rule = append(rule, "--:")
		} else {
			rule = append(rule, "---")
		}
	}
	line := func(texts []string) string { return "| " + strings.Join(texts, " | ") + " |\n" }
	m.write("\n" + line(titles) + line(rule))
	for _, r := range t.Rows {
		texts := make([]string, len(t.Columns))
		for i, c := range r.Cells {
			texts[i] = escapeMarkdown(c.Text)
			if texts[i] != "" && (r.Heading || c.Tone == good || c.Tone == bad) {
				texts[i] = "**" + texts[i] + "**"
			}
		}
		if r.Note != "" {
			texts[0] += "<br><sub>" + escapeMarkdown(r.Note) + "</sub>"
		}
		m.write(line(texts))
	}
	for _, note := range t.Notes {
		m.write("\n<sub>" + escapeMarkdown(note) + "</sub>\n")
	}
}

// markdownEscapes also parts "@" and "#" from what follows, with a character of
// no width: GitHub would notify the user or link the issue even after a backslash.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@&#8203;", "#", `\#&#8203;`,
)

func escapeMarkdown(text string) string {
	return markdownEscapes.Replace(Shorten(strings.TrimSpace(OneLine(text)), markdownWidth))
}

// startOfLine keeps text from being read as the start of a list or as a rule.
func startOfLine(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	marks := "-+="
	if rest != text {
		marks = ".)"
	}
	if word, _, _ := strings.Cut(cmp.Or(rest, " "), " "); word != "" && strings.Trim(word, marks) == "" {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}
