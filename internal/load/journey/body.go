package journey

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/load/template"
)

// content is a body, or a value to compare one with.
type content struct {
	template template.Template
	uses     []use
	// data is set in place of template for bytes that are not text.
	data      []byte
	binary    bool
	mediaType string
}

var jsonStart = pattern(`[\[{"]|-?\d|(?:true|false|null)\b`)

// body reads a request's body or an expected one. found is false if none begins here.
func (p *parser) body() (c content, found bool) {
	switch {
	case p.at("<"):
		p.fail("twinlap does not find the end of bare XML: put it between ```xml and ```")
	case p.sees(jsonStart):
		c = p.json()
	default:
		if c, found = p.literal(); !found {
			return c, false
		}
	}
	p.endLine()
	return c, true
}

// literal reads the kinds of body that a predicate may hold too.
func (p *parser) literal() (c content, found bool) {
	var err error
	switch {
	case p.take("```"):
		return p.multiline(), true
	case p.at("`"):
		return p.plain(p.quoted("`")), true
	case p.take("file,"):
		c.data = p.file(p.fileName())
	case p.take("base64,"):
		c.data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(p.until(";")), ""), "="))
	case p.take("hex,"):
		c.data, err = hex.DecodeString(strings.TrimSpace(p.until(";")))
	default:
		return c, false
	}
	if err != nil {
		p.fail("these bytes are not valid base64 or hex")
	}
	c.binary = true
	return c, true
}

func (p *parser) plain(t text) (c content) {
	var b template.Builder
	c.uses = p.add(&b, t, template.Raw)
	c.template = b.Template()
	return c
}

func (p *parser) multiline() (c content) {
	language := p.match(word)
	if p.spaces(); language != "" && language != "json" && language != "xml" && language != "raw" {
		p.unsupported("kind of multiline string", language, []string{"json", "xml", "raw"})
	}
	if !p.take("\n") {
		p.fail("a multiline string begins on the line after ```")
	}
	line, raw := p.line, p.until("```")
	switch language {
	case "raw":
		c.template = template.Literal(raw)
	case "json":
		c = p.inJSON(p.verbatim(raw, line), false)
	case "xml":
		c = p.plain(p.verbatim(raw, line))
		c.mediaType = "application/xml"
	default:
		c = p.plain(p.verbatim(raw, line))
	}
	return c
}

// json reads a value, to be sent as it is written.
func (p *parser) json() content {
	// The decoder finds the end, in a copy where each place is a number of the same length.
	probe := &placesAsNumbers{rest: p.rest}
	decoder, line := json.NewDecoder(probe), p.line
	if err := decoder.Decode(new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			p.advance(int(syntax.Offset) - 1)
		}
		p.fail("this body is not valid JSON")
	}
	raw := p.advance(int(decoder.InputOffset()))
	if slices.ContainsFunc(jsonEscape().FindAllString(raw, -1), func(escape string) bool { return len(escape) == len(`\uD800`) }) {
		p.failAt(line, `this body has half of a character: \uD800 to \uDFFF come in pairs`)
	}
	return p.inJSON(p.verbatim(raw, line), true)
}

// jsonEscape finds a pair of surrogates, half of one, or the start of any other escape.
var jsonEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.`)
})

// placesAsNumbers reads a text with the digit 1 for each byte of a place.
type placesAsNumbers struct {
	rest string
	left int // bytes of the current place that are still to be replaced
}

var placeShape = pattern(`\{\{[^{}\n"]*\}\}`)

func (r *placesAsNumbers) Read(into []byte) (n int, err error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	for ; n < len(into) && r.rest != ""; n, r.rest = n+1, r.rest[1:] {
		if r.left == 0 && strings.HasPrefix(r.rest, "{{") {
			r.left = len(placeShape().FindString(r.rest))
		}
		if into[n] = r.rest[0]; r.left > 0 {
			into[n], r.left = '1', r.left-1
		}
	}
	return n, nil
}

// inJSON builds a JSON body, escaping the values inside its strings. If strict, a value
// outside a string must be a number, true, false or null.
func (p *parser) inJSON(t text, strict bool) content {
	var b template.Builder
	c, position := content{mediaType: "application/json"}, template.Position{Syntax: template.JSON}
	for _, piece := range t {
		bare := strict && piece.isPlace && position.Escape() == template.Raw
		for _, u := range p.add(&b, text{piece}, position.Escape()) {
			u.bare = bare
			c.uses = append(c.uses, u)
		}
		if !piece.isPlace {
			position.Pass(piece.text)
		} else if bound, _ := p.lookUp(piece.text); bare && bound.isConstant() && inferKind(bound.constant.text) == isString {
			p.failAt(piece.line, needsQuotes, piece.text)
		}
	}
	c.template = b.Template()
	return c
}

const needsQuotes = "{{%s}} is not a number, true, false or null, so in JSON it needs quotes"

// fileName reads what follows "file,".
func (p *parser) fileName() string {
	p.spaces()
	name := p.constant(p.chars("; \t#\n"), "a file's name")
	if p.spaces(); name == "" || !p.take(";") {
		p.fail(`write a file as 'file,NAME;', with \ before a space`)
	}
	return name
}

func (p *parser) file(name string) []byte {
	if p.err != nil {
		return nil
	}
	data, err := p.readBody(name)
	if p.grow(len(data)); err != nil {
		p.fail("%w", err)
	}
	return data
}

func (p *parser) requestBody(form, multipart []pair) {
	s, line := p.step, p.line
	c, found := p.body()
	switch {
	case found && len(form)+len(multipart) > 0 || len(form) > 0 && len(multipart) > 0:
		p.failAt(line, "a request has just one of [Form], [Multipart] and a body")
	case len(form) > 0:
		c = content{template: p.form(form), mediaType: "application/x-www-form-urlencoded"}
	case len(multipart) > 0:
		c = p.multipart(multipart)
	}
	s.uses, s.contentType = append(s.uses, c.uses...), c.mediaType
	switch fixed, ok := c.template.Fixed(); {
	case c.binary:
		s.body.fixed = c.data
	case ok:
		s.body.fixed = []byte(fixed)
	default:
		s.body.template = &c.template
	}
}

// fileTypes are those that Hurl gives. The system's table would differ between agents.
var fileTypes = map[string]string{
	".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
	".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
}

var inQuotes = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")

func (p *parser) multipart(parts []pair) content {
	var b template.Builder
	boundary := "twinlap" + rand.Text()
	for _, part := range parts {
		b.AddText("--" + boundary + "\r\nContent-Disposition: form-data; name=\"" + inQuotes.Replace(p.constant(part.key, "a part's name")) + `"`)
		if part.file == "" {
			b.AddText("\r\n\r\n")
			p.send(&b, part.value, template.Raw)
		} else {
			mediaType := cmp.Or(p.constant(part.value, "a file's type"), fileTypes[path.Ext(part.file)], "application/octet-stream")
			b.AddText(`; filename="` + inQuotes.Replace(part.file) + "\"\r\nContent-Type: " + mediaType + "\r\n\r\n")
			b.AddText(string(part.data))
		}
		b.AddText("\r\n")
	}
	b.AddText("--" + boundary + "--\r\n")
	return content{template: b.Template(), mediaType: "multipart/form-data; boundary=" + boundary}
}
