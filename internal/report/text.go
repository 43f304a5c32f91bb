package report

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	defaultWidth = 80
	// gap separates the columns of a table.
	gap = 2
	// Optional columns give way to a table's first column, up to this width: that
	// of a request to a local server.
	nameWidth = 44
)

// terminal lays out text in a fixed width. All text passes through OneLine on
// its way in.
type terminal struct {
	bytes.Buffer
	color bool
	width int
}

// renderText ends on what matters most, since the end is what a terminal still shows.
func renderText(sections []section, opts Options) []byte {
	t := &terminal{color: opts.Color, width: cmp.Or(opts.Width, defaultWidth)}
	for _, s := range within(sections, onScreen) {
		t.space()
		t.section(s)
	}
	return t.Bytes()
}

func (t *terminal) section(s section) {
	title := withAside(s.Title, s.Aside.Text)
	if s.Chapter {
		title = "== " + OneLine(title) + " "
		title += strings.Repeat("=", max(0, defaultWidth-uniseg.StringWidth(title)))
	}
	// Each caveat starts with its own label.
	if title != "" && s.Rank != caveat {
		t.say("", title, strong)
	}
	for _, r := range s.Remarks {
		t.remark(r)
	}
	t.facts(s.Facts)
	if len(s.Table.Rows) > 0 {
		t.table(s.Table)
	}
	for i, part := range s.Parts {
		if i > 0 || part.Title != "" {
			t.space()
		}
		t.section(part)
	}
	for _, note := range s.Notes {
		t.remark(remark{Text: note, Tone: faint})
	}
}

var toneCodes = map[tone]string{good: "32", bad: "31", doubted: "33", faint: "2", strong: "1"}

func (t *terminal) paint(text string, tone tone) string {
	code := toneCodes[tone]
	if !t.color || code == "" || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// space leaves one empty line after whatever came before.
func (t *terminal) space() {
	if t.Len() > 0 && !bytes.HasSuffix(t.Bytes(), []byte("\n\n")) {
		t.WriteByte('\n')
	}
}

// say writes a paragraph. Its first line starts with lead, and the others
// hang under the end of that.
func (t *terminal) say(lead, text string, tone tone) {
	hang := uniseg.StringWidth(lead)
	for _, line := range wrap(OneLine(text), t.width-hang) {
		t.WriteString(lead + t.paint(line, tone) + "\n")
		lead = strings.Repeat(" ", hang)
	}
}

// remark writes a sentence, and then any output as it came, never wrapped.
func (t *terminal) remark(r remark) {
	const hang = "  "
	lines := []string{OneLine(r.Text)}
	if uniseg.StringWidth(lines[0]) > t.width {
		lines = wrap(lines[0], t.width-len(hang))
	}
	for i, line := range lines {
		if i > 0 {
			t.WriteString(hang)
		}
		t.WriteString(t.paint(line, r.Tone) + "\n")
	}
	if r.Command != "" {
		t.WriteString(hang + OneLine(r.Command) + "\n")
	}
	if r.Output != "" {
		for line := range strings.SplitSeq(Lines(r.Output), "\n") {
			t.WriteString(strings.TrimRight(hang+hang+line, " ") + "\n")
		}
	}
}

// facts aligns labelled values. A label too long for that gets its own line.
func (t *terminal) facts(facts []fact) {
	width := 0
	for _, f := range facts {
		if w := uniseg.StringWidth(OneLine(f.Label)); w < t.width/2 {
			width = max(width, w)
		}
	}
	for _, f := range facts {
		label := OneLine(f.Label)
		if uniseg.StringWidth(label) > width {
			t.say("", label, plain)
			label = ""
		}
		t.say(label+strings.Repeat(" ", width+gap-uniseg.StringWidth(label)), f.Text, f.Tone)
	}
}

// wrap breaks text at spaces. A longer word stays whole, so that a name or a
// path can be copied and searched for.
func wrap(text string, width int) []string {
	var lines []string
	line, used := "", 0
	for word := range strings.SplitSeq(text, " ") {
		size := uniseg.StringWidth(word)
		switch {
		case used == 0:
			line, used = word, size
		case used+1+size > width:
			lines = append(lines, line)
			line, used = word, size
		default:
			line, used = line+" "+word, used+1+size
		}
	}
	return append(lines, line)
}

// table aligns a table. A name too long for its column gets a line of its own.
func (t *terminal) table(tab table) {
	indent := ""
	if slices.ContainsFunc(tab.Rows, func(r row) bool { return r.Heading }) {
		indent = "  "
	}
	widths := fit(tab, t.width-len(indent))
	titles := make([]cell, len(tab.Columns))
	for i, c := range tab.Columns {
		titles[i] = cell{keepEnd(OneLine(c.Title), max(widths[i], 1)), faint}
	}
	if slices.ContainsFunc(titles, func(c cell) bool { return c.Text != "" }) {
		t.row(indent, tab.Columns, widths, titles)
	}
	for _, r := range tab.Rows {
		if r.Heading {
			t.say("", r.Cells[0].Text, plain)
		} else {
			t.row(indent, tab.Columns, widths, r.Cells)
		}
		if r.Note != "" {
			t.say(indent+"  ", r.Note, faint)
		}
	}
}

func (t *terminal) row(indent string, columns []column, widths []int, cells []cell) {
	line := indent
	for i, c := range cells {
		if widths[i] == 0 && i > 0 {
			continue
		}
		text := OneLine(c.Text)
		if i == 0 && uniseg.StringWidth(text) > widths[0] {
			t.say(indent, text, c.Tone)
			text = ""
		}
		pad := strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(text)))
		if columns[i].Numeric {
			line += pad + t.paint(text, c.Tone)
		} else {
			line += t.paint(text, c.Tone) + pad
		}
		line += strings.Repeat(" ", gap)
	}
	t.WriteString(strings.TrimRight(line, " ") + "\n")
}

// fit gives each column its width; a column that has to go gets none.
func fit(tab table, room int) []int {
	// A title may be a variant's name, of any length. Short of room, it is cut to this.
	const titleWidth = 12
	needed, widths := make([]int, len(tab.Columns)), make([]int, len(tab.Columns))
	for _, r := range filter(tab.Rows, func(r row) bool { return !r.Heading }) {
		for i, c := range r.Cells {
			needed[i] = max(needed[i], uniseg.StringWidth(OneLine(c.Text)))
		}
	}
	for i, c := range tab.Columns {
		if widths[i] = max(needed[i], uniseg.StringWidth(OneLine(c.Title))); i > 0 && widths[i] > 0 {
			room -= widths[i] + gap
		}
	}
	wanted := min(widths[0], nameWidth)
	for limit := slices.Max(widths); limit > titleWidth && room < wanted; limit-- {
		for i := 1; i < len(widths); i++ {
			if widths[i] == limit && needed[i] < limit {
				room, widths[i] = room+1, limit-1
			}
		}
	}
	for i, c := range slices.Backward(tab.Columns) {
		if c.Optional && widths[i] > 0 && room < wanted {
			room, widths[i] = room+widths[i]+gap, 0
		}
	}
	widths[0] = max(1, min(widths[0], room))
	return widths
}
