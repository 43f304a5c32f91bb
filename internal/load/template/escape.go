package template

import (
	"strings"
	"unicode/utf8"
)

// Escape is a way to write a value so that it stays text where it stands.
type Escape uint8

// Raw writes a value unchanged.
const (
	Raw Escape = iota
	// InJSON is for the inside of a string.
	InJSON
	// InQuery percent-encodes all but letters, digits and -._~. InPath keeps slashes too.
	InQuery
	InPath
	// InURL is for a piece of a URL. It encodes only what a request line cannot hold.
	InURL
)

// Text returns the escaped value.
func (e Escape) Text(value string) string { return string(e.Append(nil, value)) }

// Append adds the escaped value to dst.
func (e Escape) Append(dst []byte, value string) []byte {
	if e == Raw {
		return append(dst, value...)
	}
	const digits = "0123456789ABCDEF"
	for i := range len(value) {
		switch c := value[i]; {
		case e.keeps(c):
			dst = append(dst, c)
		case e != InJSON:
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		case strings.IndexByte(shortEscaped, c) >= 0:
			dst = append(dst, '\\', `"\nrt`[strings.IndexByte(shortEscaped, c)])
		default:
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

const shortEscaped = "\"\\\n\r\t"

func (e Escape) keeps(c byte) bool {
	switch e {
	case InJSON:
		return c >= ' ' && c != '"' && c != '\\'
	case InURL:
		return c > ' ' && c < utf8.RuneSelf-1
	}
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~' || c == '/' && e == InPath
}

// Syntax is the kind of text that a template is.
type Syntax uint8

// Plain and Header write values unchanged.
const (
	Plain Syntax = iota
	Header
	// Path may end in a query.
	Path
	Form
	JSON
)

// Position follows a text, to know how a value has to be written at its end.
type Position struct {
	Syntax Syntax
	// inner is set in a path's query, and in a JSON string.
	inner, afterBackslash bool
}

// Pass moves over literal text.
func (p *Position) Pass(text string) {
	switch p.Syntax {
	case Path:
		p.inner = p.inner || strings.Contains(text, "?")
	case JSON:
		for i := range len(text) {
			p.inner = p.inner != (text[i] == '"' && !p.afterBackslash)
			p.afterBackslash = text[i] == '\\' && !p.afterBackslash
		}
	}
}

// Escape is the way to write a value here.
func (p *Position) Escape() Escape {
	switch {
	case p.Syntax == Form, p.Syntax == Path && p.inner:
		return InQuery
	case p.Syntax == Path:
		return InPath
	case p.inner:
		return InJSON
	}
	return Raw
}
