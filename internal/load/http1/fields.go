package http1

import (
	"bytes"
	"iter"
)

// Fields holds a response's header, for those who need more of it than its framing.
type Fields struct {
	// Version is "1.0", "1.1" or "2".
	Version string
	// text has each line after a line break.
	text []byte
}

// Reset begins a new response.
func (f *Fields) Reset(version string) { f.Version, f.text = version, f.text[:0] }

// Add takes in a field that has been decoded. Past MaxHeader it is dropped: in HTTP/2 a
// few bytes can stand for a great many.
func (f *Fields) Add(name, value string) {
	if len(f.text) < MaxHeader {
		f.text = append(append(append(append(f.text, '\n'), name...), ':'), value...)
	}
}

func (f *Fields) addLine(line []byte, folded bool) {
	if folded {
		f.text = append(append(f.text, ' '), trim(line)...)
	} else {
		f.text = append(append(f.text, '\n'), line...)
	}
}

// Values yields the value of each field of that name.
func (f *Fields) Values(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range bytes.SplitSeq(f.text, []byte("\n")) {
			if n := len(name); len(line) > n && line[n] == ':' && is(line[:n], name) && !yield(string(trim(line[n+1:]))) {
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
