package journey

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/load/template"
)

// filter changes a value of one of the kinds that it takes.
type filter struct {
	takes []kind
	apply func(*Walker, value) (value, error)
}

func filtered(find source, name string, f filter) source {
	return func(w *Walker) (value, error) {
		v, err := find(w)
		if err != nil {
			return v, err
		}
		if !slices.Contains(f.takes, v.kind) {
			return v, fmt.Errorf("%s needs %v, and got %v", name, f.takes[0], v.kind)
		}
		return f.apply(w, v)
	}
}

var (
	filterNames = []string{"count", "first", "last", "nth", "jsonpath", "regex", "split", "replace", "toInt", "toString", "urlEncode", "urlDecode"}
	onStrings   = []kind{isString}
)

func (p *parser) filter(name string) filter {
	switch name {
	case "count":
		return filter{[]kind{isList, isBytes}, func(_ *Walker, v value) (value, error) { return intValue(v.size()), nil }}
	case "first":
		return nth(0)
	case "last":
		return nth(-1)
	case "nth":
		n, err := strconv.Atoi(p.constant(p.bareWord(), "the number after nth"))
		if err != nil && !p.skimming {
			p.fail("nth takes a whole number")
		}
		return nth(n)
	case "jsonpath":
		onJSON := p.jsonPath()
		return filter{onStrings, func(w *Walker, v value) (value, error) {
			if !validJSON(v.text) {
				return v, errors.New("jsonpath got a string that is not JSON")
			}
			return onJSON.apply(w, v)
		}}
	case "regex":
		return firstGroup(p.regex())
	case "split":
		return split(p.constant(p.quoted(`"`), "a separator"))
	case "replace":
		old, with := p.constant(p.quoted(`"`), "what to replace"), p.constant(p.quoted(`"`), "a replacement")
		return onText(func(text string) string { return strings.ReplaceAll(text, old, with) })
	case "toInt":
		return filter{[]kind{isString, isNumber}, toInt}
	case "toString":
		return filter{[]kind{isNumber, isString, isBoolean, isNull}, func(_ *Walker, v value) (value, error) { return stringValue(v.text), nil }}
	case "urlEncode":
		return onText(template.InPath.Text)
	}
	return onText(func(text string) string {
		return percentEscape().ReplaceAllStringFunc(text, func(escape string) string {
			b, _ := hex.DecodeString(escape[1:])
			return string(b)
		})
	})
}

// A percent sign that begins no escape stays, where net/url would refuse the whole text.
var percentEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[[:xdigit:]]{2}`) })

func (p *parser) bareWord() text {
	p.spaces()
	return p.chars(" \t#\n")
}

func onText(change func(string) string) filter {
	return filter{onStrings, func(_ *Walker, v value) (value, error) { return stringValue(change(v.text)), nil }}
}

func (p *parser) jsonPath() filter {
	find := prepared(p, p.quoted(`"`), parsePath)
	return filter{onStrings, func(w *Walker, v value) (value, error) {
		path, err := find(w)
		if err != nil {
			return v, err
		}
		return selectFrom(v.text, path), nil
	}}
}

func firstGroup(find func(*Walker) (*regexp.Regexp, error)) filter {
	return filter{onStrings, func(w *Walker, v value) (value, error) {
		re, err := find(w)
		if err != nil {
			return v, err
		}
		if at := re.FindStringSubmatchIndex(v.text); len(at) > 2 && at[2] >= 0 {
			return stringValue(v.text[at[2]:at[3]]), nil
		}
		return value{}, nil
	}}
}

func nth(n int) filter {
	return filter{[]kind{isList}, func(_ *Walker, v value) (value, error) {
		items := v.members()
		if n >= len(items) || n < -len(items) {
			return v, errors.New("the list has no such item")
		}
		return items[(n+len(items))%len(items)], nil
	}}
}

func split(separator string) filter {
	return filter{onStrings, func(_ *Walker, v value) (value, error) {
		list := value{kind: isList}
		for text := range strings.SplitSeq(v.text, separator) {
			list.items = append(list.items, stringValue(text))
		}
		return list, nil
	}}
}

func toInt(_ *Walker, v value) (value, error) {
	if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
		return intValue(n), nil
	}
	if f, err := strconv.ParseFloat(v.text, 64); err == nil && v.kind == isNumber && !v.isInteger() {
		return intValue(int64(f)), nil
	}
	return v, errors.New("toInt got no whole number")
}
