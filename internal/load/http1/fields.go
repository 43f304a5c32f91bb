package http1

import (
	"bytes"
	"iter"
)

// Fields holds a response's header, for callers that need more than its framing.
type Fields struct {
	// Version is "1.0", "1.1" or "2".
	Version string
	text    []byte
	lines   []fieldLine
}

// fieldLine holds the offsets of one field in Fields.text.
type fieldLine struct{ start, colon, end int }

// Reset begins a new response.
func (f *Fields) Reset(version string) { f.Version, f.text, f.lines = version, f.text[:0], f.lines[:0] }

// Add takes in a field that has been decoded. Past MaxHeader it is dropped: in HTTP/2 a
// few bytes can stand for a great many.
func (f *Fields) Add(name, value string) {
	if start := len(f.text); start < MaxHeader {
		f.text = append(append(append(f.text, name...), ':'), value...)
		f.lines = append(f.lines, fieldLine{start, start + len(name), len(f.text)})
	}
}

func (f *Fields) addLine(line []byte, folded bool) {
	switch start, colon := len(f.text), bytes.IndexByte(line, ':'); {
	case folded && len(f.lines) > 0:
		f.text = append(append(f.text, ' '), trim(line)...)
		f.lines[len(f.lines)-1].end = len(f.text)
	case colon > 0:
		f.text = append(f.text, line...)
		f.lines = append(f.lines, fieldLine{start, start + colon, len(f.text)})
	}
}

// Values yields the value of each field of that name.
func (f *Fields) Values(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, l := range f.lines {
			if l.colon-l.start == len(name) && is(f.text[l.start:l.colon], name) && !yield(string(trim(f.text[l.colon+1:l.end]))) {
				return
			}
		}
	}
}

// First returns the value of the first field of that name, or "".
func (f *Fields) First(name string) string {
	for value := range f.Values(name) {
		return value
	}
	return ""
}
