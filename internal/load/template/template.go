// Package template fills in {{counter}}, {{uuid}} and {{random MIN MAX}}.
package template

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode/utf8"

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

// maxPlaces bounds the memory of a template, and the time to fill it in.
const maxPlaces = 1_000_000

// Parse reads a template. In text, every "{{" must open a known place. Binary data
// may hold one by chance.
func Parse(text string) (t Template, err error) {
	const longestPlace = 80
	isBinary := !utf8.ValidString(text) || strings.Contains(text, "\x00")
	for from := 0; ; {
		start := strings.Index(text[from:], "{{")
		if start < 0 {
			t.tail = text
			return t, nil
		}
		for start += from; strings.HasPrefix(text[start+1:], "{{"); { // in "{{{counter}}", the first brace is text
			start++
		}
		inside, _, closed := strings.Cut(text[start+2:min(len(text), start+longestPlace)], "}}")
		p, ok := parsePlace(strings.Fields(inside))
		switch {
		case len(t.parts) == maxPlaces:
			return t, usage.Errorf("a template has over %d places: use fewer", maxPlaces)
		case ok && closed:
			p.text = text[:start]
			t.parts, text, from = append(t.parts, p), text[start+len("{{}}")+len(inside):], 0
		case isBinary:
			from = start + 2
		case closed:
			return t, usage.Errorf("%q is not a template: %s", "{{"+inside+"}}", forms)
		default:
			return t, usage.Errorf("a {{ is not closed: %s", forms)
		}
	}
}

const forms = "write {{counter}}, {{uuid}} or {{random MIN MAX}}, with MIN at most MAX"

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
		dst = t.parts[i].append(append(dst, t.parts[i].text...), counter, anyRandom)
	}
	return append(dst, t.tail...)
}

// anyRandom draws from the runtime's generator, and so is safe for concurrent use.
var anyRandom = rand.New(runtimeSource{})

type runtimeSource struct{}

func (runtimeSource) Uint64() uint64 { return rand.Uint64() }

// append adds the value of the part's place.
func (p *part) append(dst []byte, counter int64, random *rand.Rand) []byte {
	switch p.kind {
	case "counter":
		return strconv.AppendInt(dst, counter, 10)
	case "random":
		return strconv.AppendInt(dst, p.least+int64(random.Uint64N(p.span)), 10)
	}
	return appendUUID(dst, random)
}

// appendUUID adds a random (version 4) UUID, without allocating.
func appendUUID(dst []byte, random *rand.Rand) []byte {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:8], random.Uint64())
	binary.BigEndian.PutUint64(id[8:], random.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}
