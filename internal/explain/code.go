package explain

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/twinlap/twinlap/internal/redact"
)

// Code is the user's own source of a profiled program.
type Code interface {
	// Name turns a path in a profile or a diagnostic into the one that the user
	// knows, or into "" if the file is not theirs.
	Name(file string) string
	Read(name string) ([]byte, error)
	// Diagnostics returns what the compiler's -json flag writes for the packages of those files.
	Diagnostics(ctx context.Context, names []string) ([][]byte, error)
}

// largestFile keeps generated tables out of diffs and out of the saved run.
const largestFile = 1 << 20

// position is a line of one side. Its file is empty outside the user's code.
type position struct {
	file string
	line int
}

// readSource returns a file without its secrets, or "" if this side lacks it or it is too large.
func readSource(code Code, name string) string {
	data, err := code.Read(name)
	if err != nil || len(data) > largestFile {
		return ""
	}
	return redact.Source(string(data))
}

func readLines(code Code, name string) (lines []string) {
	for line := range strings.Lines(readSource(code, name)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// shortened makes source text fit for a report.
func shortened(text string) string {
	const longest = 120
	if utf8.RuneCountInString(text) > longest {
		return string([]rune(text)[:longest]) + "…"
	}
	return text
}

// site is the index of the frame that a stack's cost is put on: the innermost in
// the user's files. It is -1 if there is none, and for the collector's work, which
// falls on whoever happens to allocate.
func (s stack) site() int {
	for i := len(s.frames) - 1; i >= 0 && !isCollector(s.frames[i]); i-- {
		if s.frames[i].file != "" {
			return i
		}
	}
	return -1
}
