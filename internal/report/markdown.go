package report

import (
	"bytes"
	"cmp"
	"html"
	"strings"
)

const (
	// GitHub refuses a comment of more than 65,536 characters. The rest is left
	// for closing tags and for whatever the user puts around it.
	markdownBytes = 60_000
	// markdownTail is kept back, so that the footer always fits.
	markdownTail = 4_000
	// So that failures cannot crowd out results, this many are shown, each with
	// this many lines of its output, and no text is wider than markdownWidth.
	markdownCaveats     = 12
	markdownOutputLines = 15
	markdownWidth       = 400
)

// markdown writes GitHub's dialect, the most important things first, and leaves
// out what would pass its limit.
type markdown struct {
	bytes.Buffer
	limit int
	cut   bool
}

func renderMarkdown(o outline) []byte {
	m := &markdown{limit: markdownBytes - markdownTail}
	m.write("### " + escapeMarkdown(o.Title) + "\n")
	for _, s := range o.summaryFirst(inComment) {
		m.section(s)
	}
	if m.cut {
		m.WriteString("\nThe rest is left out to fit a comment; the HTML report has all of it.\n")
	}
	m.limit, m.cut = markdownBytes, false
	m.folded(o.Footer.Title, func() { m.body(o.Footer) })
	return m.Bytes()
}

// write adds text whole or, once something has not fitted, not at all.
func (m *markdown) write(text string) bool {
	if m.cut = m.cut || m.Len()+len(text) > m.limit; !m.cut {
		m.WriteString(text)
	}
	return !m.cut
}

// folded hides a part behind a summary, which is HTML and so has other escapes.
func (m *markdown) folded(summary string, content func()) {
	if m.write("\n<details><summary>" + summaryEscapes.Replace(html.EscapeString(Shorten(OneLine(summary), markdownWidth))) + "</summary>\n") {
		content()
		m.WriteString("\n</details>\n")
	}
}

func (m *markdown) section(s section) {
	title := withAside(s.Title, s.Aside.Text)
	if left := len(s.Remarks) - markdownCaveats; s.Rank == caveat && left > 0 {
		s.Remarks = append(first(s.Remarks, markdownCaveats), remark{Text: plural(left, "more warning") + ": see the HTML report."})
	}
	if s.Fold != unfolded && s.Rank < caveat {
		m.folded(title, func() { m.body(s) })
		return
	}
	if title != "" {
		m.write("\n#### " + escapeMarkdown(title) + "\n")
	}
	m.body(s)
}

func (m *markdown) body(s section) {
	for _, r := range s.Remarks {
		m.remark(r, s.Rank == answer)
	}
	for i, f := range s.Facts {
		if i == 0 {
			m.write("\n")
		}
		m.write("- " + startOfLine(escapeMarkdown(labelled(f.Label, f.Text))) + "\n")
	}
	m.table(s.Table)
	for _, part := range s.Parts {
		m.section(part)
	}
	for _, note := range s.Notes {
		m.write("\n<sub>" + escapeMarkdown(note) + "</sub>\n")
	}
}

func (m *markdown) remark(r remark, bold bool) {
	text := startOfLine(escapeMarkdown(r.Text))
	if bold {
		text = "**" + text + "**"
	}
	m.write("\n" + text + "\n")
	if r.Output != "" {
		lines := strings.Split(Lines(r.Output), "\n")
		if len(lines) > markdownOutputLines {
			lines = append(lines[:markdownOutputLines], "…")
		}
		m.fenced(strings.Join(each(lines, func(line string) string { return Shorten(line, markdownWidth) }), "\n"))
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

func (m *markdown) fenced(text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	m.write("\n" + fence + "\n" + text + "\n" + fence + "\n")
}

func (m *markdown) table(t table) {
	if len(t.Rows) == 0 {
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
}

// markdownEscapes also parts "@" and "#" from what follows, with a character of
// no width: GitHub would notify the user or link the issue even after a backslash.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@&#8203;", "#", `\#&#8203;`,
)

// summaryEscapes does the same in escaped HTML, where "&#" starts an escape.
var summaryEscapes = strings.NewReplacer("&#", "&#", "@", "@&#8203;", "#", "#&#8203;")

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
