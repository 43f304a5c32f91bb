package report

import (
	"cmp"

	"github.com/twinlap/twinlap/internal/result"
)

// renderText ends on the answer, since the end is what a terminal still shows.
func renderText(run *result.Run, opts Options) []byte {
	t := &terminal{color: opts.Color, width: cmp.Or(opts.Width, defaultWidth)}
	for _, g := range groupsOf(run.Comparisons) {
		t.space()
		t.say("", g.title()+" ("+g.subtitle()+")", strong)
		t.table(g.table())
	}
	t.remarks(caveats(run))
	if run.Load == nil {
		t.remarks(headlines(run.Comparisons))
		if len(run.Comparisons) != 1 {
			t.remarks([]remark{{Text: tally(run.Comparisons) + ".", Tone: strong}})
		}
	}
	if gate := gateRemark(run); gate.Text != "" {
		t.remarks([]remark{gate})
	}
	return t.Bytes()
}

// Caveats renders a run's warnings and failures alone, as text, for when the
// report itself goes to a program or a file.
func Caveats(run *result.Run, opts Options) []byte {
	t := &terminal{color: opts.Color, width: cmp.Or(opts.Width, defaultWidth)}
	t.remarks(caveats(run))
	return t.Bytes()
}

func (t *terminal) remarks(remarks []remark) {
	for i, r := range remarks {
		if i == 0 {
			t.space()
		}
		for j, line := range wrap(OneLine(r.Text), t.width-gap) {
			if j > 0 {
				t.WriteString("  ")
			}
			t.WriteString(t.paint(line, r.Tone) + "\n")
		}
		t.quote(r.Output)
	}
}
