package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// reach says why a case was measured: "ran changed code: codec.Encode, codec.grow".
func reach(c result.Comparison) string {
	const shown = 4
	if len(c.Changed) == 0 {
		if c.Unproven == "" {
			return ""
		}
		return "could not be shown unchanged: " + c.Unproven
	}
	var names []string
	for _, name := range first(c.Changed, shown) {
		// A file keeps its folders. Only an import path starts with a host.
		if host, _, _ := strings.Cut(name, "/"); strings.Index(host, ".") > 0 && !strings.HasPrefix(host, "..") {
			name = shortFunction(name)
		}
		names = append(names, name)
	}
	text := "ran changed code: " + strings.Join(names, ", ")
	if left := len(c.Changed) - shown; left > 0 {
		text += fmt.Sprintf(" and %d more", left)
	}
	return text
}

// reachNotes says below a table why its cases were measured. Many share a reason,
// so each is said once, and the rows point to it by its mark.
func reachNotes(g group) (marks map[string]string, notes []string) {
	marks = map[string]string{}
	reasons := distinct(each(g, reach))
	for _, text := range filter(reasons, func(text string) bool { return text != "" }) {
		mark := fmt.Sprintf("[%d]", len(notes)+1)
		switch {
		case len(g) == 1:
			mark = "It"
		case len(reasons) == 1:
			mark = "Each case"
		default:
			marks[text] = mark
		}
		notes = append(notes, mark+" "+text)
	}
	return marks, notes
}

// sharedReach names the changed code that some comparisons ran between them.
func sharedReach(list []result.Comparison) string {
	names := slices.Concat(each(list, func(c result.Comparison) []string { return c.Changed })...)
	return reach(result.Comparison{Changed: distinct(names)})
}
