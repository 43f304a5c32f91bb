package settings

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/twinlap/twinlap/internal/usage"
)

// Node is the value of a key in a file, or the lack of one. A method that is asked for
// the wrong shape notes the mistake, and returns nothing.
type Node struct {
	file *file
	node ast.Node
	key  string
	// line is that of the key or, if it is missing, of where it belongs.
	line int
}

// Given reports whether the file has the key.
func (n Node) Given() bool { return n.node != nil }

// Place is the file and line.
func (n Node) Place() string { return fmt.Sprintf("%s:%d", n.file.path, n.line) }

// Path resolves a path that the file gives.
func (n Node) Path(path string) string { return inDir(filepath.Dir(n.file.path), path) }

// Errorf notes a mistake at this place.
func (n Node) Errorf(format string, args ...any) { _ = n.file.errorf(n.line, format, args...) }

// Check notes err, unless it is nil.
func (n Node) Check(err error) {
	if err != nil {
		n.Errorf("%w", err)
	}
}

// Err is the first mistake that was noted in the file.
func (n Node) Err() error { return n.file.err }

// Text is a single value as it was typed, so that 1.10 and 010 stay what they are.
func (n Node) Text() string {
	switch node := n.node.(type) {
	case nil:
	case *ast.NullNode:
		n.Errorf("%s has no value; give one or leave it out", n.key)
	case *ast.LiteralNode:
		return node.Value.Value
	case ast.ScalarNode:
		return node.GetToken().Value
	default:
		n.Errorf("%s must be a single value; quote one that begins with [ or { or holds ': '", n.key)
	}
	return ""
}

// List returns the items of a list.
func (n Node) List() (items []Node) {
	list, ok := n.node.(*ast.SequenceNode)
	if !ok {
		if n.Given() {
			n.Errorf("%s must be a list: [a, b], or lines that begin with '- '", n.key)
		}
		return nil
	}
	for _, item := range list.Values {
		items = append(items, Node{n.file, item, "each item of " + n.key, item.GetToken().Position.Line})
	}
	return items
}

// OneOrMore is List, but takes a single value for a list of one.
func (n Node) OneOrMore() []Node {
	if _, single := n.node.(ast.ScalarNode); single {
		return []Node{n}
	}
	return n.List()
}

// Pairs yields the keys of a mapping as they are spelt, and their values.
func (n Node) Pairs() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		mapping, ok := n.node.(*ast.MappingNode)
		if !ok {
			if n.Given() {
				n.Errorf("%s must be made of 'key: value' pairs", n.key)
			}
			return
		}
		for _, pair := range mapping.Values {
			key := pair.Key.GetToken()
			if !yield(key.Value, Node{n.file, pair.Value, key.Value, key.Position.Line}) {
				return
			}
		}
	}
}

// Mapping is a node whose keys twinlap knows, in any letter case.
type Mapping struct {
	Node
	values []Node
	known  []string
}

// Mapping reads n as a mapping. Call Take for each known key, and then Done.
func (n Node) Mapping() *Mapping {
	m := &Mapping{Node: n}
	for key, value := range n.Pairs() {
		value.key = strings.ToLower(key)
		if slices.ContainsFunc(m.values, func(other Node) bool { return other.key == value.key }) {
			value.Errorf("%s is given twice", value.key)
		}
		m.values = append(m.values, value)
	}
	return m
}

// Take returns the value of a key, and marks the key as known to Done.
func (m *Mapping) Take(key string) Node {
	if !slices.Contains(m.known, key) {
		m.known = append(m.known, key)
	}
	if at := slices.IndexFunc(m.values, func(value Node) bool { return value.key == key }); at >= 0 {
		return m.values[at]
	}
	return Node{file: m.file, key: key, line: m.line}
}

// Done refuses the keys that nobody has taken.
func (m *Mapping) Done() {
	for _, value := range m.values {
		if !slices.Contains(m.known, value.key) {
			value.Errorf("unknown key %.40q; %s", value.key, usage.Suggest(value.key, slices.Sorted(slices.Values(m.known))))
		}
	}
}
