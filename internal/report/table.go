package report

import "github.com/twinlap/twinlap/internal/result"

// table holds formatted cells. Text, Markdown and HTML each lay it out and
// escape it in their own way.
type table struct {
	Columns []column
	Rows    []row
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
