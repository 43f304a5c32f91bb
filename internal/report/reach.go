package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// reach says why a case was measured: "ran changed codec.Encode, codec.grow".
func reach(c result.Comparison) string {
	const shown = 4
	if len(c.Changed) == 0 {
		if c.Unproven == "" {
			return ""
		}
		return "could not be shown unchanged: " + c.Unproven
	}
	var names []string
	for _, name := range c.Changed[:min(len(c.Changed), shown)] {
		// A file keeps its folders. Only an import path starts with a host.
		if host, _, _ := strings.Cut(name, "/"); strings.Index(host, ".") > 0 && !strings.HasPrefix(host, "..") {
			name = shortFunction(name)
		}
		names = append(names, name)
	}
	text := "ran changed " + strings.Join(names, ", ")
	if left := len(c.Changed) - shown; left > 0 {
		text += fmt.Sprintf(" and %d more", left)
	}
	return text
}

// withReach says below a table why its cases were measured. Many share a reason,
// so each is said once, and the rows point to it by number.
func (t table) withReach() table {
	rows := filter(t.Rows, func(r row) bool { return r.Comparison != nil })
	reasons := groupBy(rows, func(r row) string { return reach(*r.Comparison) })
	for _, alike := range reasons {
		text := reach(*alike[0].Comparison)
		if text == "" {
			continue
		}
		mark := fmt.Sprintf("[%d]", len(t.Notes)+1)
		switch {
		case len(rows) == 1:
			mark = "It"
		case len(reasons) == 1:
			mark = "Each case"
		default:
			for _, r := range alike {
				r.Cells[0].Text += " " + mark
			}
		}
		t.Notes = append(t.Notes, mark+" "+text)
	}
	return t
}

// sharedReach names the changed code that some comparisons ran between them.
func sharedReach(list []result.Comparison) string {
	var all result.Comparison
	for _, c := range list {
		all.Changed = append(all.Changed, filter(c.Changed, func(name string) bool { return !slices.Contains(all.Changed, name) })...)
	}
	return reach(all)
}
