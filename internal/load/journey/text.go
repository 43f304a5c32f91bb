package journey

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/twinlap/twinlap/internal/load/template"
)

// text is a string from the file, split into literal pieces and places such as {{name}}.
type text []piece

// piece is literal text, or with isPlace what stands between braces.
type piece struct {
	text    string
	isPlace bool
	line    int
}

// String has each place as it was written.
func (t text) String() string {
	var b strings.Builder
	for _, piece := range t {
		if piece.isPlace {
			piece.text = "{{" + piece.text + "}}"
		}
		b.WriteString(piece.text)
	}
	return b.String()
}

// binding is what a name stands for: a constant, or else a slot of the walk.
type binding struct {
	constant value
	slot     int
}

func (b binding) isConstant() bool { return b.constant.kind != nothing }

func (p *parser) lookUp(name string) (binding, bool) {
	if b, ok := p.bound[name]; ok {
		return b, true
	}
	if given, ok := p.inputs.Vars[name]; ok {
		return binding{constant: value{kind: untyped, text: given}}, true
	}
	column := p.inputs.Column(name)
	return binding{slot: column}, column >= 0
}

// place reads what follows "{{".
func (p *parser) place() piece {
	line, inside := p.line, p.until("}}")
	if strings.Contains(inside, "\n") {
		p.failAt(line, "the closing }} is missing")
	}
	return piece{text: strings.TrimSpace(inside), isPlace: true, line: line}
}

// chars reads up to one of ends, and undoes Hurl's escapes.
func (p *parser) chars(ends string) (t text) {
	for p.rest != "" && !strings.Contains(ends, p.rest[:1]) {
		switch {
		case p.take("{{"):
			t = append(t, p.place())
		case p.take(`\`):
			t = append(t, piece{text: p.escaped()})
		default:
			n := 1 + strings.IndexAny(p.rest[1:], ends+`{\`)
			if n == 0 {
				n = len(p.rest)
			}
			t = append(t, piece{text: p.advance(n)})
		}
	}
	return t
}

func (p *parser) escaped() string {
	if p.take("u{") {
		code, err := strconv.ParseInt(p.until("}"), 16, 32)
		if err != nil || !utf8.ValidRune(rune(code)) {
			p.fail(`\u{…} needs the hexadecimal number of a character`)
		}
		return string(rune(code))
	}
	c := p.advance(1)
	if i := strings.IndexAny("bfnrt", c); i >= 0 {
		return "\b\f\n\r\t"[i : i+1]
	}
	if !strings.ContainsAny(c, "#\"`\\/:; {}") {
		p.fail(`a backslash begins no known escape: write \\ for one that is meant`)
	}
	return c
}

// restOfLine reads a value without quotes, which ends at a comment.
func (p *parser) restOfLine() text {
	p.spaces()
	from := p.rest
	t := p.chars("#\n")
	written := from[:len(from)-len(p.rest)]
	if padding := written[len(strings.TrimRight(written, " \t")):]; len(t) > 0 {
		t[len(t)-1].text = strings.TrimSuffix(t[len(t)-1].text, padding)
	}
	return t
}

// quoted reads a string between two of the given marks.
func (p *parser) quoted(mark string) text {
	p.spaces()
	p.expect(mark)
	t := p.chars(mark + "\n")
	p.expect(mark)
	return t
}

// verbatim finds the places in text that has no escapes.
func (p *parser) verbatim(raw string, line int) (t text) {
	inner := parser{scanner: scanner{rest: raw, line: line}}
	for strings.Contains(inner.rest, "{{") {
		t = append(t, piece{text: inner.until("{{")}, inner.place())
	}
	if inner.err != nil {
		p.failAt(inner.errLine, "%w", inner.err)
	}
	return append(t, piece{text: inner.rest})
}

// add puts t into b, with its values written as escape says. It returns the slots that it uses.
func (p *parser) add(b *template.Builder, t text, escape template.Escape) (uses []use) {
	for _, piece := range t {
		bound, known := binding{}, false
		if piece.isPlace {
			bound, known = p.lookUp(piece.text)
		}
		switch {
		case p.err != nil, p.skimming && piece.isPlace:
		case !piece.isPlace:
			b.AddText(piece.text)
		case known && bound.isConstant():
			p.grow(len(bound.constant.text))
			b.AddText(escape.Text(bound.constant.text))
		case known:
			b.AddValue(bound.slot, escape)
			uses = append(uses, use{name: piece.text, slot: bound.slot, line: piece.line})
		case b.AddBuiltIn(piece.text):
		case template.IsName(piece.text):
			p.failAt(piece.line, "{{%.40s}} has no value: capture it in an earlier step%s", piece.text, p.inputs.Hint())
		default:
			p.failAt(piece.line, "only a name can stand between {{ and }}")
		}
	}
	return uses
}

// send is add for a part of the request. It records the slots in the step.
func (p *parser) send(b *template.Builder, t text, escape template.Escape) {
	p.step.uses = append(p.step.uses, p.add(b, t, escape)...)
}

// sendEscaped escapes literal text too.
func (p *parser) sendEscaped(b *template.Builder, t text, escape template.Escape) {
	for _, piece := range t {
		if !piece.isPlace {
			piece.text = escape.Text(piece.text)
		}
		p.send(b, text{piece}, escape)
	}
}

func (p *parser) sent(t text) template.Template {
	var b template.Builder
	p.send(&b, t, template.Raw)
	return b.Template()
}

// knownStart cuts off as much of t as is known before the run.
func (p *parser) knownStart(t text) (known string, rest text) {
	var start strings.Builder
	for ; len(t) > 0; t = t[1:] {
		var b template.Builder
		p.add(&b, t[:1], template.Raw)
		built := b.Template()
		fixed, ok := built.Fixed()
		if !ok {
			break
		}
		start.WriteString(fixed)
	}
	return start.String(), t
}

// constant is for text that must be known before the run.
func (p *parser) constant(t text, what string) string {
	fixed, rest := p.knownStart(t)
	if len(rest) > 0 {
		p.failAt(rest[0].line, "%s must be known before the run: write it out, or give it with --var", what)
	}
	return fixed
}

// A key may hold places, and does not begin like a section.
const keyCharacter = `(?:[\pL\pN_.@$\]-]|\\u\{\w+\}|\\.|\{\{[^{}\n]*\}\})`

var keyAndColon = pattern(keyCharacter + `(?:` + keyCharacter + `|\[)*[ \t]*:`)

// pairs calls read after the key of each "key: value" line.
func (p *parser) pairs(read func(key text)) {
	for p.sees(keyAndColon) {
		key := p.chars(": \t")
		p.spaces()
		p.expect(":")
		p.spaces()
		read(key)
		p.endLine()
	}
}

var sectionHead = pattern(`\[[A-Za-z]+\]`)

// sections calls read after the head of each, with its name.
func (p *parser) sections(known []string, read func(name string)) {
	seen := map[string]bool{}
	// A JSON body may look like a head.
	for p.sees(sectionHead) && !p.at("[true]") && !p.at("[false]") && !p.at("[null]") {
		name := p.match(sectionHead)
		if short, ok := sectionAliases[name]; ok {
			name = short
		}
		if !slices.Contains(known, name) {
			p.fail("%.40s is no section that can stand here: those are %s", name, strings.Join(known, ", "))
		} else if seen[name] {
			p.fail("%s is given twice: merge the two", name)
		}
		seen[name] = true
		p.endLine()
		read(name)
	}
}

var sectionAliases = map[string]string{"[QueryStringParams]": "[Query]", "[FormParams]": "[Form]", "[MultipartFormData]": "[Multipart]"}
