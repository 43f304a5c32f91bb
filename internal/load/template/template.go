// Package template fills in {{counter}}, {{uuid}} and {{random MIN MAX}}.
package template

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/usage"
)

// Template is text with places to fill in.
type Template struct {
	parts []part
	tail  string
}

// part is some literal text and the place that follows it.
type part struct {
	text  string
	kind  string
	least int64
	span  uint64
}

// Literal returns a template that yields text as it stands.
func Literal(text string) Template { return Template{tail: text} }

// Parse reads a template. Every "{{" must open a known place.
func Parse(text string) (Template, error) {
	var t Template
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			t.tail = text
			return t, nil
		}
		for strings.HasPrefix(text[start+1:], "{{") { // in "{{{counter}}", the first brace is text
			start++
		}
		inside, rest, closed := strings.Cut(text[start+2:], "}}")
		p, ok := parsePlace(strings.Fields(inside))
		if !ok || !closed {
			return t, usage.Errorf("%.20q is not a template: write {{counter}}, {{uuid}} or {{random MIN MAX}}, with MIN at most MAX",
				text[start:len(text)-len(rest)])
		}
		p.text = text[:start]
		t.parts, text = append(t.parts, p), rest
	}
}

func parsePlace(words []string) (part, bool) {
	switch {
	case len(words) == 1:
		return part{kind: words[0]}, words[0] == "counter" || words[0] == "uuid"
	case len(words) == 3 && words[0] == "random":
		least, errLeast := strconv.ParseInt(words[1], 10, 64)
		most, errMost := strconv.ParseInt(words[2], 10, 64)
		span := uint64(most-least) + 1
		return part{kind: "random", least: least, span: span}, errLeast == nil && errMost == nil && least <= most && span > 0
	}
	return part{}, false
}

// Fixed returns the text of a template that has no places.
func (t *Template) Fixed() (text string, ok bool) { return t.tail, len(t.parts) == 0 }

// Append adds the filled-in text to dst.
func (t *Template) Append(dst []byte, counter int64) []byte {
	for i := range t.parts {
		p := &t.parts[i]
		dst = append(dst, p.text...)
		switch p.kind {
		case "counter":
			dst = strconv.AppendInt(dst, counter, 10)
		case "random":
			dst = strconv.AppendInt(dst, p.least+int64(rand.Uint64N(p.span)), 10)
		case "uuid":
			dst = appendUUID(dst)
		}
	}
	return append(dst, t.tail...)
}

// appendUUID adds a random (version 4) UUID, without allocating.
func appendUUID(dst []byte) []byte {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:8], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}
