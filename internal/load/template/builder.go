package template

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/twinlap/twinlap/internal/usage"
)

// These bound the memory of a template, and the time to fill it in.
const (
	maxPlaces = 1_000_000
	maxText   = 256 << 20
)

// Builder puts a Template together, piece by piece.
type Builder struct {
	// Inputs are the names that Parse knows.
	Inputs Inputs

	parts []part
	text  strings.Builder
	size  int
}

// Parse reads a template.
func (in Inputs) Parse(text string, syntax Syntax) (Template, error) {
	b := Builder{Inputs: in}
	if err := b.Parse(text, syntax); err != nil {
		return Template{}, err
	}
	return b.Template(), nil
}

// Template returns what has been built.
func (b *Builder) Template() Template {
	return Template{parts: b.parts, tail: b.text.String(), rows: b.Inputs.Rows}
}

// AddText adds literal text.
func (b *Builder) AddText(text string) {
	b.text.WriteString(text)
	b.size += len(text)
}

// AddValue adds a place for the named value of that index.
func (b *Builder) AddValue(index int, escape Escape) {
	b.add(part{kind: namedKind, index: int32(index), escape: escape})
}

// AddBuiltIn adds a place such as {{counter}}, given the text between its braces. It
// reports whether that text names a built-in.
func (b *Builder) AddBuiltIn(inside string) bool {
	switch words := strings.Fields(inside); {
	case len(words) == 1:
		k, ok := builtIn[words[0]]
		if ok {
			b.add(part{kind: k})
		}
		return ok
	case len(words) == 3 && words[0] == "random":
		least, errLeast := strconv.ParseInt(words[1], 10, 64)
		most, errMost := strconv.ParseInt(words[2], 10, 64)
		if span := uint64(most-least) + 1; errLeast == nil && errMost == nil && least <= most && span > 0 {
			b.add(part{kind: randomKind, least: least, span: span})
			return true
		}
	}
	return false
}

// The last two are Hurl's.
var builtIn = map[string]kind{"counter": counterKind, "uuid": uuidKind, "newUuid": uuidKind, "newDate": dateKind}

func (b *Builder) add(p part) {
	p.text = b.text.String()
	b.text.Reset()
	b.parts = append(b.parts, p)
}

// Parse adds text in which every "{{" must open a known place. In binary data, where
// "{{" may occur by chance, an unknown one is kept as text.
func (b *Builder) Parse(text string, syntax Syntax) error {
	const longestPlace = 80
	isBinary := !utf8.ValidString(text) || strings.Contains(text, "\x00")
	position := Position{Syntax: syntax}
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			b.AddText(text)
			return nil
		}
		for strings.HasPrefix(text[start+1:], "{{") { // in "{{{counter}}", the first brace is text
			start++
		}
		b.AddText(text[:start])
		position.Pass(text[:start])
		inside, _, closed := strings.Cut(text[start+2:min(len(text), start+longestPlace)], "}}")
		known, err := false, error(nil)
		if closed {
			known, err = b.addPlace(inside, &position)
		}
		switch {
		case err != nil:
			return err
		case len(b.parts) > maxPlaces || b.size > maxText:
			return usage.Errorf("a template has over %d places or %d MB: use fewer", maxPlaces, maxText>>20)
		case known:
			text = text[start+len("{{}}")+len(inside):]
		case isBinary:
			b.AddText("{{")
			text = text[start+2:]
		case closed:
			return usage.Errorf("%q is not a template: %s%s", "{{"+inside+"}}", forms, b.Inputs.Hint())
		default:
			return usage.Errorf("a {{ is not closed: %s", forms)
		}
	}
}

const forms = "write {{counter}}, {{uuid}} or {{random MIN MAX}}, with MIN at most MAX"

func (b *Builder) addPlace(inside string, position *Position) (known bool, err error) {
	const unfit = "{{%s}} stands in a header, but has a line break or other control character in "
	name, inHeader := strings.TrimSpace(inside), position.Syntax == Header
	if value, ok := b.Inputs.Vars[name]; ok {
		if inHeader && !httpguts.ValidHeaderFieldValue(value) {
			return false, usage.Errorf(unfit+"its --var: remove that", name)
		}
		b.AddText(position.Escape().Text(value))
		return true, nil
	}
	column := b.Inputs.Column(name)
	if column < 0 {
		return b.AddBuiltIn(inside), nil
	}
	for i := 0; inHeader && i < len(b.Inputs.Rows); i++ {
		if !httpguts.ValidHeaderFieldValue(b.Inputs.Rows[i][column]) {
			return false, usage.Errorf(unfit+"row %d of --rows: remove that", name, i+1)
		}
	}
	b.AddValue(column, position.Escape())
	return true, nil
}
