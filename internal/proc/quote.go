package proc

import (
	"regexp"
	"strings"
	"sync"
)

// quotedLines is enough for the top of a stack trace, or the end of a log.
const quotedLines = 20

// traces match the first line of a crash, and of a panic that net/http survived.
var traces = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{regexp.MustCompile(`(?m)^(panic|fatal error): `), regexp.MustCompile(`(?m)^.*http: panic serving `)}
})

// Quote returns the start of the first stack trace in a child's output, or else its last lines.
func Quote(output string) string {
	for _, trace := range traces() {
		if at := trace.FindStringIndex(output); at != nil {
			lines := strings.Split(output[at[0]:], "\n")
			return strings.Join(lines[:min(len(lines), quotedLines)], "\n")
		}
	}
	lines := strings.Split(output, "\n")
	return strings.Join(lines[max(0, len(lines)-quotedLines):], "\n")
}
