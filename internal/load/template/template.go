// Package template fills in {{counter}}, {{uuid}}, {{random MIN MAX}} and named values.
package template

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"time"
)

// Template is text with places to fill in.
type Template struct {
	parts []part
	tail  string
	// rows give Append and Fill their named values.
	rows Rows
}

// part is some literal text and the place that follows it.
type part struct {
	text   string
	kind   kind
	escape Escape
	// least and span are a random number's range. index is that of a named value.
	index int32
	least int64
	span  uint64
}

type kind uint8

const (
	counterKind kind = iota
	uuidKind
	randomKind
	dateKind
	namedKind
)

// Literal returns a template that yields text as it stands.
func Literal(text string) Template { return Template{tail: text} }

// Fixed returns the text of a template that has no places.
func (t *Template) Fixed() (text string, ok bool) { return t.tail, len(t.parts) == 0 }

// Append adds the filled-in text to dst.
func (t *Template) Append(dst []byte, counter int64) []byte {
	return t.AppendValues(dst, counter, t.rows.For(counter))
}

// AppendValues is Append with the named values given, by their index.
func (t *Template) AppendValues(dst []byte, counter int64, values []string) []byte {
	for i := range t.parts {
		dst = t.parts[i].append(append(dst, t.parts[i].text...), counter, values, anyRandom)
	}
	return append(dst, t.tail...)
}

// anyRandom draws from the runtime's generator, and so is safe for concurrent use.
var anyRandom = rand.New(runtimeSource{})

type runtimeSource struct{}

func (runtimeSource) Uint64() uint64 { return rand.Uint64() }

// append adds the value of the part's place.
func (p *part) append(dst []byte, counter int64, values []string, random *rand.Rand) []byte {
	switch p.kind {
	case counterKind:
		return strconv.AppendInt(dst, counter, 10)
	case randomKind:
		return strconv.AppendInt(dst, p.least+int64(random.Uint64N(p.span)), 10)
	case dateKind:
		return time.Now().UTC().AppendFormat(dst, "2006-01-02T15:04:05.000000Z")
	case namedKind:
		return p.escape.Append(dst, values[p.index])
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
