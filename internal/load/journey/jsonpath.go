package journey

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
	"github.com/tidwall/gjson"
)

// The jsonpath library parses RFC 9535 and decides its filters, and gjson finds the nodes.
// The first alone would need every body decoded into maps, which costs several times
// a request, and would select their members in a random order.

// pathParser mends match and search, which panic if their pattern is a member that is missing.
var pathParser = sync.OnceValue(func() *jsonpath.Parser {
	functions := registry.New()
	for _, name := range []string{"match", "search"} {
		original := *functions.Get(name)
		*functions.Get(name) = *spec.Extension(name, spec.FuncLogical, original.Validate, func(args []spec.PathValue) spec.PathValue {
			if spec.ValueFrom(args[1]) == nil {
				return spec.LogicalFalse
			}
			return original.Evaluate(args)
		})
	}
	return jsonpath.NewParser(jsonpath.WithRegistry(functions))
})

func parsePath(text string) (*jsonpath.Path, error) {
	path, err := pathParser().Parse(text)
	if err != nil { // the library's error quotes the path, which may hold a captured secret
		return nil, errors.New("this is not a JSONPath as RFC 9535 defines it; write a name with a dash or a space as $['a-b']")
	}
	return path, nil
}

// validJSON uses the slower encoding/json for a long text, since gjson does not limit
// nesting and could overflow the stack.
func validJSON(text string) bool {
	const short = 10_000
	if len(text) < short {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// selectFrom needs valid JSON.
func selectFrom(document string, path *jsonpath.Path) value {
	root := gjson.Parse(document)
	var room [8]gjson.Result
	nodes := append(room[:0], root)
	for _, segment := range path.Query().Segments() {
		parents := len(nodes)
		for i := range parents {
			nodes = appendSelected(nodes, segment, nodes[i], root)
		}
		nodes = nodes[parents:]
	}
	if len(nodes) == 1 {
		return fromJSON(nodes[0])
	}
	items := make([]value, len(nodes))
	for i, node := range nodes {
		items[i] = fromJSON(node)
	}
	return oneOrMany(items)
}

func appendSelected(found []gjson.Result, segment *spec.Segment, node, root gjson.Result) []gjson.Result {
	for _, selector := range segment.Selectors() {
		found = appendChildren(found, selector, node, root)
	}
	if segment.IsDescendant() {
		for _, c := range children(node) {
			found = appendSelected(found, segment, c.Result, root)
		}
	}
	return found
}

func appendChildren(found []gjson.Result, selector spec.Selector, node, root gjson.Result) []gjson.Result {
	switch s := selector.(type) {
	case spec.Name:
		if node.IsObject() {
			for name, member := range node.All() {
				if name.Str == string(s) {
					return append(found, member)
				}
			}
		}
	case spec.Index, spec.SliceSelector:
		if node.IsArray() {
			for _, item := range s.Select(node.Array(), nil) {
				found = append(found, item.(gjson.Result))
			}
		}
	case spec.WildcardSelector:
		for _, c := range children(node) {
			found = append(found, c.Result)
		}
	case *spec.FilterSelector:
		var whole any
		if strings.Contains(s.String(), "$") {
			whole = root.Value()
		}
		for _, c := range children(node) {
			if s.Eval(c.Value(), whole) {
				found = append(found, c.Result)
			}
		}
	}
	return found
}

type child struct {
	name string
	gjson.Result
}

// children lists an array's items, or an object's members by name, as Hurl orders them.
func children(node gjson.Result) (all []child) {
	if node.Type != gjson.JSON {
		return nil
	}
	for name, member := range node.All() {
		all = append(all, child{name.Str, member})
	}
	slices.SortStableFunc(all, func(a, b child) int { return cmp.Compare(a.name, b.name) })
	return all
}
