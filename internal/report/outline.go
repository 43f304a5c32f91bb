package report

import (
	"cmp"
	"html/template"
	"slices"
	"strconv"
)

// outline is all that a report for people says, as plain text and charts. Text,
// Markdown and HTML each lay it out and escape it, and know nothing of runs.
type outline struct {
	// Command, Title and Footer frame a page. A terminal has just shown the command.
	Command, Title string
	Sections       []section
	Footer         section
}

// section is one node of an outline. What it holds is drawn in the order of the
// fields, and a section that holds nothing is left out.
type section struct {
	Title string
	// Aside follows the title.
	Aside cell
	Rank  rank
	Room  room
	Fold  fold
	// Chapter marks a report within the report, whose parts are ranked among themselves.
	Chapter bool
	// Anchor links a summary on a page to the chapter that it was taken from.
	Anchor string

	Remarks []remark
	Facts   []fact
	// Figures sum up the section in large type, in HTML only.
	Figures []fact
	Table   table
	Parts   []section
	Charts  []drawing
	Notes   []string
}

// rank is how important a section is. Text ends on the highest, and pages lead with it.
type rank int

const (
	// setting says what was measured, and stands first in every format.
	setting rank = iota - 1
	detail
	finding
	// From here on, sections are the summary.
	caveat
	notable
	urgent
	answer
)

func (r rank) String() string {
	return [...]string{"setting", "detail", "finding", "caveat", "summary", "summary", "summary"}[r-setting]
}

// room is the smallest format that shows a section: text, Markdown or HTML, in that order.
type room int

const (
	onScreen room = iota
	inComment
	onPage
)

// fold says when a section hides behind its title, in formats that can hide one.
type fold int

const (
	unfolded fold = iota
	foldedIfShort
	folded
)

// drawing is a chart, which only a page has room for.
type drawing interface{ SVG() (template.HTML, error) }

// remark is a sentence, and perhaps preformatted text to go with it.
type remark struct {
	Text   string
	Tone   tone
	Output string
	// Command is for the reader to copy, and so is never wrapped or cut.
	Command string
	// Names lists what the sentence counts. Pages fold them away, and text has none.
	Names []string
}

// fact is one line of a list of labelled values.
type fact struct {
	Label, Text string
	Tone        tone
}

type table struct {
	Columns []column
	Rows    []row
	// Enough, if set, is how many rows text and Markdown show.
	Enough int
	// Scale heads the charts of the rows, and Left and Right name its ends.
	Scale       drawing
	Left, Right string
}

type column struct {
	Title string
	// Numeric columns are set to the right.
	Numeric bool
	// Optional columns give way, the last first, where room is short.
	Optional bool
	// Code columns hold source text, whose spaces a page keeps.
	Code bool
}

type row struct {
	Cells []cell
	// Heading marks a row whose one cell names the rows below it.
	Heading bool
	// Note is a remark that follows the row.
	Note  string
	Chart drawing
}

type cell struct {
	Text string
	Tone tone
}

// tone picks a colour. The text must be clear without it.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad     tone = "bad"
	doubted tone = "doubted"
	faint   tone = "faint"
	strong  tone = "strong"
)

// newTable starts a table of one name and then numbers.
func newTable(name string, numbers ...string) table {
	return table{Columns: append([]column{{Title: name}}, each(numbers, func(title string) column { return column{Title: title, Numeric: true} })...)}
}

func cells(texts ...string) []cell {
	return each(texts, func(text string) cell { return cell{Text: text} })
}

// add appends a row of plain texts, followed by any cells with a tone.
func (t *table) add(texts []string, more ...cell) {
	t.Rows = append(t.Rows, row{Cells: append(cells(texts...), more...)})
}

func (t *table) heading(text string) { t.Rows = append(t.Rows, row{Heading: true, Cells: cells(text)}) }

func (s *section) say(text string, tone tone) {
	s.Remarks = append(s.Remarks, remark{Text: text, Tone: tone})
}

// state adds a fact, unless there is nothing to state.
func (s *section) state(label, text string, tone tone) {
	if text != "" {
		s.Facts = append(s.Facts, fact{label, text, tone})
	}
}

// within keeps what there is room for, in rising order of rank.
func within(sections []section, room room) []section {
	var kept []section
	for _, s := range sections {
		if s.Parts = within(s.Parts, room); room < onPage {
			s.Charts, s.Figures = nil, nil
			s.Table.Rows = first(s.Table.Rows, cmp.Or(s.Table.Enough, len(s.Table.Rows)))
		}
		if s.Room <= room && len(s.Remarks)+len(s.Facts)+len(s.Figures)+len(s.Table.Rows)+len(s.Parts)+len(s.Charts)+len(s.Notes) > 0 {
			kept = append(kept, s)
		}
	}
	slices.SortStableFunc(kept, func(a, b section) int { return cmp.Compare(a.Rank, b.Rank) })
	return kept
}

// summaryFirst is the order of a page, which leads with the summaries of its chapters too.
func (o outline) summaryFirst(room room) []section {
	var all []section
	for i, s := range within(o.Sections, room) {
		if s.Chapter {
			s.Anchor = "chapter" + strconv.Itoa(i)
			for _, part := range filter(s.Parts, func(part section) bool { return part.Rank >= caveat }) {
				if part.Title != o.Title {
					part.Title, part.Anchor = labelled(s.Title, part.Title), s.Anchor
				}
				all = append(all, part)
			}
			s.Parts = filter(s.Parts, func(part section) bool { return part.Rank < caveat })
		}
		all = append(all, s)
	}
	for i := range all {
		all[i].Title = unlessSaid(all[i].Title, o.Title)
	}
	rest := filter(all, func(s section) bool { return s.Rank != setting })
	slices.SortStableFunc(rest, func(a, b section) int { return cmp.Compare(b.Rank, a.Rank) })
	return append(filter(all, func(s section) bool { return s.Rank == setting }), rest...)
}
