package study

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/twinlap/twinlap/internal/usage"
)

// word is a single value as it was typed, so that 1.10 and 010 stay what they
// are. It knows its line, for the error that it may cause later.
type word struct {
	text string
	line int // 0 when the key was left out
}

func (w *word) UnmarshalYAML(node ast.Node) error {
	w.text, w.line = node.GetToken().Value, lineOf(node)
	if block, ok := node.(*ast.LiteralNode); ok {
		w.text = block.Value.Value
	}
	return nil
}

func (w word) given() bool { return w.line > 0 }

func texts(words []word) (all []string) {
	for _, w := range words {
		all = append(all, w.text)
	}
	return all
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

// source names a study file in errors.
type source struct{ path string }

func (s source) at(line int) string { return fmt.Sprintf("%s:%d", s.path, max(line, 1)) }

func (s source) errorf(line int, format string, args ...any) error {
	return usage.Errorf("%s: %w", s.at(line), fmt.Errorf(format, args...))
}

// decode fills in doc, once the text is known to have its shape.
func (s source) decode(text []byte, doc *document) error {
	tokens := lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err := s.checkTokens(tokens); err != nil {
		return err
	}
	tree, err := parser.Parse(tokens, 0)
	if err != nil {
		return s.located(err)
	}
	docs := slices.DeleteFunc(tree.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(docs) == 0 {
		return s.errorf(1, "the file is empty; 'twinlap new DIR' makes a study to start from")
	}
	if len(docs) > 1 {
		return s.errorf(lineOf(docs[1].Body), "a second YAML document begins here; a file holds one study")
	}
	// A newer format may have keys that this release would call mistakes.
	if err := s.checkFormat(docs[0].Body); err != nil {
		return err
	}
	if err := s.checkShape("the file", docs[0].Body, reflect.TypeFor[document]()); err != nil {
		return err
	}
	return s.located(yaml.NodeToValue(docs[0].Body, doc))
}

// maxDepth is twice the nesting that a study needs. The parser's time and memory
// grow with the square of the depth.
const maxDepth = 10

// checkTokens refuses the parts of YAML by which a small file can become huge.
func (s source) checkTokens(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.AnchorType, token.AliasType, token.TagType:
			return s.errorf(t.Position.Line, "a study file has no YAML anchors, aliases or tags; quote a value that begins with &, * or !")
		}
		if max(brackets, dashes) > maxDepth {
			return s.errorf(t.Position.Line, "lists are nested too deeply")
		}
	}
	return nil
}

// located rewords an error of the YAML library to name the line.
func (s source) located(err error) error {
	if mistake, ok := errors.AsType[yaml.Error](err); ok && mistake.GetToken() != nil {
		return s.errorf(mistake.GetToken().Position.Line, "not valid YAML (%s); check the quotes, and that spaces are neither tabs nor no-break spaces", mistake.GetMessage())
	}
	if err != nil {
		return usage.Errorf("%s: %w", s.path, err)
	}
	return nil
}

func (s source) checkFormat(root ast.Node) error {
	if mapping, ok := root.(*ast.MappingNode); ok {
		for _, pair := range mapping.Values {
			if !strings.EqualFold(pair.Key.GetToken().Value, "format") {
				continue
			}
			if format := pair.Value.GetToken().Value; format != strconv.Itoa(fileFormat) {
				return s.errorf(lineOf(pair.Key), "this twinlap reads format %d, not %.20q; a newer one may", fileFormat, format)
			}
			return nil
		}
	}
	return s.errorf(lineOf(root), "a study file begins with 'format: %d'", fileFormat)
}

// checkShape compares the value of a key with the type that is to hold it. The
// library would too, but in terms of Go and without knowing what was meant.
func (s source) checkShape(key string, node ast.Node, want reflect.Type) error {
	list, isList := node.(*ast.SequenceNode)
	mapping, isMapping := node.(*ast.MappingNode)
	switch {
	case node.Type() == ast.NullType:
		return s.errorf(lineOf(node), "%s has no value; give one or leave it out", key)
	case want.Kind() == reflect.Pointer:
		return s.checkShape(key, node, want.Elem())
	case want.Kind() == reflect.Int:
		if _, err := strconv.ParseUint(node.GetToken().Value, 10, 16); err != nil {
			return s.errorf(lineOf(node), "%s must be a whole number from 0 to 65535", key)
		}
	case want.Kind() == reflect.Bool:
		if node.Type() != ast.BoolType {
			return s.errorf(lineOf(node), "%s must be true or false", key)
		}
	case want == reflect.TypeFor[word]():
		if isList || isMapping {
			return s.errorf(lineOf(node), "%s must be a single value; quote one that begins with [ or { or holds ': '", key)
		}
	case want.Kind() == reflect.Slice && !isList:
		return s.errorf(lineOf(node), "%s must be a list: [a, b], or lines that begin with '- '", key)
	case want.Kind() == reflect.Slice:
		for _, item := range list.Values {
			if err := s.checkShape("each item of "+key, item, want.Elem()); err != nil {
				return err
			}
		}
	case !isMapping:
		return s.errorf(lineOf(node), "%s must be made of 'key: value' pairs", key)
	default:
		return s.checkPairs(mapping, want)
	}
	return nil
}

func (s source) checkPairs(mapping *ast.MappingNode, want reflect.Type) error {
	seen := make(map[string]bool)
	for _, pair := range mapping.Values {
		key, ok := pair.Key.(*ast.StringNode)
		if !ok {
			return s.errorf(lineOf(pair.Key), "the key %.40q must be a word; quote it if it is meant as one", pair.Key.GetToken().Value)
		}
		var value reflect.Type
		if want.Kind() == reflect.Map {
			value = want.Elem()
		} else {
			key.Value = strings.ToLower(key.Value)
			known := keysOf(want)
			if value = known[key.Value]; value == nil {
				return s.errorf(lineOf(key), "unknown key %.40q; %s", key.Value, Suggest(key.Value, slices.Sorted(maps.Keys(known))))
			}
		}
		if seen[key.Value] {
			return s.errorf(lineOf(key), "%s is given twice", key.Value)
		}
		seen[key.Value] = true
		if err := s.checkShape(key.Value, pair.Value, value); err != nil {
			return err
		}
	}
	// The name's line stands for its whole entry in later errors.
	if want.Kind() == reflect.Struct && keysOf(want)["name"] != nil && !seen["name"] {
		return s.errorf(lineOf(mapping), "this entry needs a name")
	}
	return nil
}

func keysOf(entry reflect.Type) map[string]reflect.Type {
	keys := make(map[string]reflect.Type)
	for _, field := range reflect.VisibleFields(entry) {
		if field.IsExported() && !field.Anonymous {
			keys[field.Tag.Get("yaml")] = field.Type
		}
	}
	return keys
}

// Suggest words the next step after a name that is not among the known ones:
// the nearest if it is near enough to have been meant, or else all of them.
func Suggest(name string, known []string) string {
	// Two edits undo a swap of two letters; longer names may be further off.
	best, limit := "", max(2, len(name)/3)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	if best == "" {
		return "choose from " + strings.Join(known, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}
