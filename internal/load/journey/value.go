package journey

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// value is what a query finds. A list or an object from JSON keeps that as its text.
type value struct {
	kind  kind
	text  string
	items []value
}

type kind uint8

const (
	nothing kind = iota
	isString
	isNumber
	isBoolean
	isNull
	isList
	isObject
	isBytes
	// untyped came from a row or --var. Its spelling tells its kind, where that matters.
	untyped
)

func (k kind) String() string {
	return [...]string{"nothing", "a string", "a number", "a boolean", "null", "a list", "an object", "bytes", "a string"}[k]
}

// printable reports whether such a value can stand in a text.
func (k kind) printable() bool { return k != nothing && k != isList && k != isObject && k != isBytes }

func stringValue(text string) value { return value{kind: isString, text: text} }

func intValue[T int | int64](n T) value {
	return value{kind: isNumber, text: strconv.FormatInt(int64(n), 10)}
}

// oneOrMany is how Hurl reads both several headers and what a JSONPath selects.
func oneOrMany(items []value) value {
	switch len(items) {
	case 0:
		return value{}
	case 1:
		return items[0]
	}
	return value{kind: isList, items: items}
}

func inferKind(text string) kind {
	switch {
	case text == "true", text == "false":
		return isBoolean
	case text == "null":
		return isNull
	case text != "" && strings.Trim(text, "0123456789+-.eE") == "" && gjson.Valid(text):
		return isNumber
	}
	return isString
}

func (v value) typed() value {
	if v.kind == untyped {
		v.kind = inferKind(v.text)
	}
	return v
}

func (v value) clone() value {
	v.text, v.items = strings.Clone(v.text), slices.Clone(v.items)
	for i := range v.items {
		v.items[i] = v.items[i].clone()
	}
	return v
}

func fromJSON(r gjson.Result) value {
	switch {
	case r.Type == gjson.String:
		return stringValue(r.Str)
	case r.Type == gjson.Number:
		return value{kind: isNumber, text: r.Raw}
	case r.IsBool():
		return value{kind: isBoolean, text: strconv.FormatBool(r.Bool())}
	case r.IsArray():
		return value{kind: isList, text: r.Raw}
	case r.IsObject():
		return value{kind: isObject, text: r.Raw}
	}
	return value{kind: isNull, text: "null"}
}

// members lists a list's items, or an object's names and values in turn, sorted by name.
func (v value) members() (members []value) {
	if v.text == "" {
		return v.items
	}
	for _, m := range children(gjson.Parse(v.text)) {
		if v.kind == isObject {
			members = append(members, stringValue(m.name))
		}
		members = append(members, fromJSON(m.Result))
	}
	return members
}

// size counts a list's items, an object's members, or bytes.
func (v value) size() int {
	switch v.kind {
	case isList:
		return len(v.members())
	case isObject:
		return len(v.members()) / 2
	}
	return len(v.text)
}

func (v value) isInteger() bool { return v.kind == isNumber && !strings.ContainsAny(v.text, ".eE") }

func (v value) equals(other value) bool {
	switch {
	case v.kind != other.kind:
		return false
	case v.kind == isNumber:
		return v.text == other.text || v.compare(other) == 0
	case v.kind == isList, v.kind == isObject:
		return slices.EqualFunc(v.members(), other.members(), value.equals)
	}
	return v.text == other.text
}

// compare orders two numbers or two strings. An ID may have more digits than a float holds.
func (v value) compare(other value) int {
	const longest = 1000 // reading a number takes time by the square of its length
	if v.kind == isString {
		return cmp.Compare(v.text, other.text)
	}
	x, _ := strconv.ParseFloat(v.text, 64) // one that is too large is infinite
	y, _ := strconv.ParseFloat(other.text, 64)
	if x != y || !v.isInteger() || !other.isInteger() || len(v.text)+len(other.text) > longest {
		return cmp.Compare(x, y)
	}
	var a, b big.Int
	a.SetString(v.text, 10)
	b.SetString(other.text, 10)
	return a.Cmp(&b)
}
