package report

import "github.com/twinlap/twinlap/internal/result"

// table holds formatted cells. Text, Markdown and HTML each lay it out and
// escape it in their own way.
type table struct {
	Columns []column
	Rows    []row
	// Notes follow the table.
	Notes []string
}

type column struct {
	Title string
	// Numeric columns are set to the right.
	Numeric bool
	// Optional columns give way, the last first, where room is short.
	Optional bool
}

type row struct {
	Cells []cell
	// Heading marks a row whose one cell names the rows below it.
	Heading bool
	// Note is a remark that follows the row.
	Note string
	// Comparison is the one that the row gives the verdict of, if any.
	Comparison *result.Comparison
}

type cell struct {
	Text string
	Tone tone
}

// tone is what a colour would say. The words always say it too.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad     tone = "bad"
	doubted tone = "doubted"
	faint   tone = "faint"
	strong  tone = "strong"
)

func toneOf(v result.Verdict) tone {
	switch v {
	case result.Faster:
		return good
	case result.Slower, result.Invalid:
		return bad
	case result.Inconclusive:
		return doubted
	default:
		return plain
	}
}

// newTable starts a table of one name and then numbers.
func newTable(name string, numbers ...string) table {
	t := table{Columns: []column{{Title: name}}}
	for _, title := range numbers {
		t.Columns = append(t.Columns, column{Title: title, Numeric: true})
	}
	return t
}

func cells(texts ...string) []cell {
	list := make([]cell, len(texts))
	for i, text := range texts {
		list[i].Text = text
	}
	return list
}

func (t *table) add(texts ...string) { t.Rows = append(t.Rows, row{Cells: cells(texts...)}) }

// block is one titled part of a report, in a form that every format can show.
type block struct {
	Title   string
	Remarks []remark
	Facts   []fact
	Table   table
}

// remark is a sentence, and perhaps a child's output to go with it.
type remark struct {
	Text   string
	Tone   tone
	Output string
	// Command is for the reader to copy, and so is never wrapped or cut.
	Command string
	// Names lists the cases that the sentence counts. Pages fold them away, and text has none.
	Names []string
}

// fact is one line of a list of labelled values.
type fact struct {
	Label, Text string
	Tone        tone
}

func (b *block) say(text string, tone tone) {
	b.Remarks = append(b.Remarks, remark{Text: text, Tone: tone})
}

// state adds a fact, unless there is nothing to state.
func (b *block) state(label, text string, tone tone) {
	if text != "" {
		b.Facts = append(b.Facts, fact{label, text, tone})
	}
}

func (b block) empty() bool { return len(b.Remarks)+len(b.Facts)+len(b.Table.Rows) == 0 }

func nonEmpty(blocks ...block) []block {
	return filter(blocks, func(b block) bool { return !b.empty() })
}
