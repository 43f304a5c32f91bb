package journey

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// predicate judges a value. An error says that it cannot judge one of that kind, which
// fails an assert with or without "not".
type predicate func(*Walker, value) (bool, error)

var errKind = errors.New("to which the predicate does not apply")

// comparisons judge a value by another.
var comparisons = map[string]func(got, want value) (bool, error){
	"==":         func(got, want value) (bool, error) { return got.equals(want), nil },
	"!=":         func(got, want value) (bool, error) { return !got.equals(want), nil },
	">":          ordered(1, 1),
	">=":         ordered(0, 1),
	"<":          ordered(-1, -1),
	"<=":         ordered(-1, 0),
	"startsWith": textual(strings.HasPrefix),
	"endsWith":   textual(strings.HasSuffix),
	"includes":   includes,
	"contains": func(got, want value) (bool, error) {
		if got.kind == isList {
			return includes(got, want)
		}
		return textual(strings.Contains)(got, want)
	},
}

// properties judge a value alone.
var properties = map[string]func(value) (bool, error){
	"exists":       func(value) (bool, error) { return true, nil },
	"isBoolean":    ofKind(isBoolean),
	"isNumber":     ofKind(isNumber),
	"isString":     ofKind(isString),
	"isList":       ofKind(isList, isBytes),
	"isObject":     ofKind(isObject),
	"isCollection": ofKind(isList, isBytes, isObject),
	"isInteger":    func(v value) (bool, error) { return v.isInteger(), nil },
	"isFloat":      func(v value) (bool, error) { return v.kind == isNumber && !v.isInteger(), nil },
	"isEmpty": func(v value) (bool, error) {
		return v.size() == 0, needs(v.kind == isString || !v.kind.printable())
	},
	"isUuid": func(v value) (bool, error) { return uuidShape().MatchString(v.text), needs(v.kind == isString) },
	"isIsoDate": func(v value) (bool, error) {
		_, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(v.text), " ", "T", 1))
		return err == nil, needs(v.kind == isString)
	},
}

const dashedUUID = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`

var uuidShape = pattern(`(?:[[:xdigit:]]{32}|(?:urn:uuid:)?` + dashedUUID + `|\{` + dashedUUID + `\})$`)

func needs(applies bool) error {
	if applies {
		return nil
	}
	return errKind
}

func ofKind(kinds ...kind) func(value) (bool, error) {
	return func(v value) (bool, error) { return slices.Contains(kinds, v.kind), nil }
}

func ordered(least, most int) func(got, want value) (bool, error) {
	return func(got, want value) (bool, error) {
		if got.kind != want.kind || got.kind != isString && got.kind != isNumber {
			return false, errKind
		}
		order := got.compare(want)
		return least <= order && order <= most, nil
	}
}

func textual(has func(text, part string) bool) func(got, want value) (bool, error) {
	return func(got, want value) (bool, error) {
		return has(got.text, want.text), needs(got.kind == want.kind && (got.kind == isString || got.kind == isBytes))
	}
}

func includes(got, want value) (bool, error) {
	if got.kind != isList {
		return false, errKind
	}
	return slices.ContainsFunc(got.members(), want.equals), nil
}

var operator = pattern(`[=!<>]=|[<>]|[A-Za-z]\w*`)

func (p *parser) predicate() predicate {
	name := p.match(operator)
	negated := name == "not"
	if p.spaces(); negated {
		name = p.match(operator)
		p.spaces()
	}
	var holds predicate
	switch {
	case (name == "startsWith" || name == "endsWith") && (p.sees(number) || p.sees(keyword)):
		p.fail("%s takes a string: put the value in quotes", name)
	case comparisons[name] != nil:
		holds = comparing(comparisons[name], p.operand())
	case properties[name] != nil:
		property := properties[name]
		holds = func(_ *Walker, v value) (bool, error) { return property(v) }
	case name == "matches":
		holds = matching(p.regex())
	default:
		p.unsupported("filter or predicate", name, slices.Concat(filterNames, slices.Sorted(maps.Keys(comparisons)), []string{"matches"}, slices.Sorted(maps.Keys(properties))))
	}
	return func(w *Walker, v value) (bool, error) {
		if v.kind == nothing {
			return negated, nil
		}
		ok, err := holds(w, v)
		return ok != negated, err
	}
}

func equality(expected source) predicate { return comparing(comparisons["=="], expected) }

func comparing(compare func(got, want value) (bool, error), expected source) predicate {
	return func(w *Walker, got value) (bool, error) {
		want, err := expected(w)
		if err != nil {
			return false, err
		}
		return compare(got, want)
	}
}

func matching(find func(*Walker) (*regexp.Regexp, error)) predicate {
	return func(w *Walker, v value) (bool, error) {
		re, err := find(w)
		if err != nil {
			return false, err
		}
		return re.MatchString(v.text), needs(v.kind == isString)
	}
}

var keyword = pattern(`(?:true|false|null)\b`)

// operand reads what a value is compared with. A variable without quotes keeps its kind.
func (p *parser) operand() source {
	switch {
	case p.sees(number):
		return constantly(value{kind: isNumber, text: p.match(number)})
	case p.sees(keyword):
		return constantly(value{kind: untyped, text: p.match(keyword)}.typed())
	case p.at(`"`):
		return p.plain(p.quoted(`"`)).value()
	case p.take("{{"):
		place := p.place()
		if find, known := p.variableSource(place.text); known {
			return find
		}
		filled := p.plain(text{place}).value()
		return func(w *Walker) (value, error) {
			v, err := filled(w)
			return value{kind: inferKind(v.text), text: v.text}, err
		}
	}
	c, found := p.literal()
	if !found {
		p.fail(`expected a value to compare with, such as 3, true, "text" or {{name}}`)
	}
	return c.value()
}
