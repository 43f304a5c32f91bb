package journey

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// check is a capture or an assert.
type check struct {
	line int
	run  func(*Walker) error
}

var (
	statusLine    = pattern(`HTTP[ \t/]`)
	versionNumber = pattern(`/(?:1\.[01]|2)`)
	statusCode    = pattern(`[ \t]+(?:[1-9]\d\d|\*)`)
)

func (p *parser) response() {
	s := p.step
	if !p.sees(statusLine) {
		return
	}
	s.StatesStatus, s.statusLine = true, p.line
	p.take("HTTP")
	s.version = strings.TrimPrefix(p.match(versionNumber), "/")
	code := strings.TrimSpace(p.match(statusCode))
	if s.status, _ = strconv.Atoi(code); code == "" { // zero for *
		p.fail("write a response as 'HTTP 200', 'HTTP *', 'HTTP/1.1 200' or 'HTTP/2 200'")
	}
	p.endLine()

	// Hurl captures first, so an assert may use a capture that stands below it. The
	// response is thus read twice: for its captures, and with those known for the rest.
	start := p.scanner
	for _, capturing := range []bool{true, false} {
		if p.err == nil {
			p.scanner = start
			p.checks(capturing)
		}
	}
}

// checks reads all that follows the status, and keeps either the captures or the asserts.
func (p *parser) checks(capturing bool) {
	s := p.step
	read := func(isCapture bool, parse func() func(*Walker) error) {
		line := p.line
		p.skimming = isCapture != capturing
		if run := parse(); !p.skimming {
			s.checks = append(s.checks, check{line, run})
		}
		p.skimming = false
	}
	p.pairs(func(key text) { read(false, func() func(*Walker) error { return p.headerAssert(key) }) })
	p.sections([]string{"[Captures]", "[Asserts]"}, func(section string) {
		if section == "[Captures]" {
			p.pairs(func(key text) { read(true, func() func(*Walker) error { return p.capture(key) }) })
			return
		}
		for p.sees(assertStart) && !p.sees(bodyWord) {
			read(false, p.assert)
			p.endLine()
		}
	})
	if p.sees(requestLine) || p.rest == "" {
		return
	}
	read(false, func() func(*Walker) error {
		c, _ := p.body()
		s.ReadsBody = true
		if c.binary {
			return asserting((*Walker).bytes, "the body", equality(c.value()))
		}
		return asserting((*Walker).text, "the body", equality(c.value()))
	})
}

var (
	assertStart = pattern(`[a-z]`)
	bodyWord    = pattern(`(?:file|base64|hex),|(?:true|false|null)\b`)
)

// headerAssert passes if any header of that name has the value.
func (p *parser) headerAssert(key text) func(*Walker) error {
	name, expected := p.constant(key, "a header's name"), p.plain(p.restOfLine()).value()
	return func(w *Walker) error {
		want, err := expected(w)
		if err != nil {
			return err
		}
		for got := range w.response.Header.Values(name) {
			if got == want.text {
				return nil
			}
		}
		return fmt.Errorf("no %s header has that value", name)
	}
}

func (p *parser) capture(key text) func(*Walker) error {
	name := p.constant(key, "a capture's name")
	find, what := p.query()
	p.take("redact") // accepted and ignored: every capture is redacted
	if !p.atLineEnd() {
		p.unsupported("filter", p.match(word), filterNames)
	}
	if p.skimming {
		return nil
	}
	slot := p.script.slots
	p.script.slots++
	p.bound[name] = binding{slot: slot}
	return func(w *Walker) error {
		v, err := find(w)
		if err == nil && v.kind == nothing {
			return errors.New(what + " found nothing to capture")
		}
		v = v.clone()
		w.values[slot], w.texts[slot] = v, v.text
		return err
	}
}

func (p *parser) assert() func(*Walker) error {
	find, what := p.query()
	return asserting(find, what, p.predicate())
}

func asserting(find source, what string, holds predicate) func(*Walker) error {
	return func(w *Walker) error {
		v, err := find(w)
		if err != nil {
			return err
		}
		switch ok, err := holds(w, v); {
		case err != nil:
			return fmt.Errorf("%s found %v, %w", what, v.kind, err)
		case !ok:
			return fmt.Errorf("the assert failed on what %s found (%v; values are not saved)", what, v.kind)
		}
		return nil
	}
}

// value fills in the content, to be compared.
func (c content) value() source {
	if c.binary {
		return constantly(value{kind: isBytes, text: string(c.data)})
	}
	if fixed, ok := c.template.Fixed(); ok {
		return constantly(stringValue(fixed))
	}
	return func(w *Walker) (value, error) {
		if u, err := w.unusable(c.uses); u != nil {
			return value{}, err
		}
		return stringValue(w.fill(&c.template)), nil
	}
}

func constantly(v value) source { return func(*Walker) (value, error) { return v, nil } }
