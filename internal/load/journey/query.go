package journey

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// source finds a value in the latest response, or among the walk's own.
type source func(*Walker) (value, error)

var queryNames = []string{"status", "version", "url", "header", "cookie", "body", "bytes", "jsonpath", "regex", "variable", "duration"}

// query reads a query and its filters. what is their names, for error messages.
func (p *parser) query() (find source, what string) {
	name := p.match(word)
	p.step.ReadsBody = p.step.ReadsBody || slices.Contains([]string{"body", "bytes", "jsonpath", "regex"}, name)
	switch name {
	case "status":
		find = func(w *Walker) (value, error) { return intValue(w.response.Status), nil }
	case "version":
		find = func(w *Walker) (value, error) { return stringValue(w.response.Header.Version), nil }
	case "duration":
		find = func(w *Walker) (value, error) { return intValue(w.response.Took.Milliseconds()), nil }
	case "url":
		find = func(w *Walker) (value, error) { return stringValue(w.url()), nil }
	case "body":
		find = (*Walker).text
	case "bytes":
		find = (*Walker).bytes
	case "header":
		find = headerSource(p.constant(p.quoted(`"`), "a header's name"))
	case "cookie":
		find = p.cookieSource(p.constant(p.quoted(`"`), "a cookie's name"))
	case "variable":
		find, _ = p.variableSource(p.constant(p.quoted(`"`), "a variable's name"))
	case "jsonpath":
		find = filtered((*Walker).json, name, p.jsonPath())
	case "regex":
		find = filtered((*Walker).text, name, p.filter(name))
	default:
		p.unsupported("query", name, queryNames)
	}
	for what = name; ; what += " " + name {
		p.spaces()
		if name = word().FindString(p.rest); !slices.Contains(filterNames, name) {
			return find, what
		}
		p.take(name)
		find = filtered(find, name, p.filter(name))
	}
}

func headerSource(name string) source {
	return func(w *Walker) (value, error) {
		var items []value
		for text := range w.response.Header.Values(name) {
			items = append(items, stringValue(text))
		}
		return oneOrMany(items), nil
	}
}

func (p *parser) variableSource(name string) (find source, known bool) {
	bound, known := p.lookUp(name)
	if !known || bound.isConstant() {
		return constantly(bound.constant.typed()), known
	}
	return func(w *Walker) (value, error) { return w.values[bound.slot].typed(), nil }, true
}

// prepared compiles an argument such as a regular expression: once if it is constant,
// and otherwise on each use.
func prepared[T any](p *parser, argument text, prepare func(string) (T, error)) func(*Walker) (T, error) {
	c := p.plain(argument)
	if fixed, ok := c.template.Fixed(); ok && !p.skimming {
		made, err := prepare(fixed)
		if err != nil {
			p.fail("%w", err)
		}
		return func(*Walker) (T, error) { return made, nil }
	}
	find := c.value()
	return func(w *Walker) (made T, err error) {
		v, err := find(w)
		if err != nil {
			return made, err
		}
		return prepare(v.text)
	}
}

var slashed = pattern(`/(?:\\/|[^/\n])*/`)

func (p *parser) regex() func(*Walker) (*regexp.Regexp, error) {
	var expr text
	if p.spaces(); p.sees(slashed) {
		written := p.match(slashed)
		expr = text{{text: strings.ReplaceAll(written[1:len(written)-1], `\/`, "/")}}
	} else {
		expr = p.quoted(`"`)
	}
	return prepared(p, expr, func(text string) (*regexp.Regexp, error) {
		re, err := regexp.Compile(text)
		if bad, ok := errors.AsType[*syntax.Error](err); ok { // the library's error quotes the expression, which may hold a secret
			err = fmt.Errorf("this is not a regular expression that Go can read: %s", bad.Code)
		}
		return re, err
	})
}
