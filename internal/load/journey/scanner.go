package journey

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// scanner moves through a file. Its first error ends the text, so that loops end and
// callers need not check.
type scanner struct {
	rest    string
	line    int
	err     error
	errLine int
}

// pattern matches at the start of a text. It compiles on first use, to keep start-up short.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + expr + `)`) })
}

func (s *scanner) failAt(line int, format string, args ...any) {
	if s.err == nil {
		s.err, s.errLine, s.rest = fmt.Errorf(format, args...), line, ""
	}
}

func (s *scanner) fail(format string, args ...any) { s.failAt(s.line, format, args...) }

// unsupported reports a name that twinlap does not know, though Hurl may.
func (s *scanner) unsupported(kind, name string, known []string) {
	s.fail("twinlap has no %s %.40q: it has %s", kind, name, strings.Join(known, ", "))
}

func (s *scanner) advance(n int) (text string) {
	n = min(n, len(s.rest))
	text, s.rest = s.rest[:n], s.rest[n:]
	s.line += strings.Count(text, "\n")
	return text
}

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.rest, prefix) }

func (s *scanner) take(prefix string) bool {
	found := s.at(prefix)
	if found {
		s.advance(len(prefix))
	}
	return found
}

func (s *scanner) expect(text string) {
	if !s.take(text) {
		s.fail("expected %s", text)
	}
}

// match takes what the pattern finds, if anything.
func (s *scanner) match(re func() *regexp.Regexp) string {
	return s.advance(len(re().FindString(s.rest)))
}

func (s *scanner) sees(re func() *regexp.Regexp) bool { return re().MatchString(s.rest) }

// until takes the text before end, and end itself.
func (s *scanner) until(end string) string {
	n := strings.Index(s.rest, end)
	if n < 0 {
		s.fail("the closing %s is missing", end)
		return ""
	}
	return s.advance(n + len(end))[:n]
}

func (s *scanner) spaces() { s.advance(len(s.rest) - len(strings.TrimLeft(s.rest, " \t"))) }

var (
	word    = pattern(`[A-Za-z][\w.-]*`)
	comment = pattern(`#.*`)
)

func (s *scanner) atLineEnd() bool {
	s.spaces()
	return s.rest == "" || s.at("\n") || s.at("#")
}

// endLine moves to the start of the next line that has content.
func (s *scanner) endLine() {
	if !s.atLineEnd() {
		s.fail("there is more on this line than was expected")
	}
	s.nextLine()
}

func (s *scanner) nextLine() {
	for s.rest != "" && s.atLineEnd() {
		if strings.Contains(s.match(comment), "@cookie_storage_") {
			s.fail("twinlap has no @cookie_storage commands: use a [Cookies] section")
		}
		s.take("\n")
	}
}
