package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// fileFormat is the version of study and project files that this release reads.
	fileFormat = "1"
	// MaxFileBytes is some thirty times the largest built-in study file.
	MaxFileBytes = 64 << 10
	// maxDepth is twice the nesting that a study needs. The parser's time and memory
	// grow with the square of the depth.
	maxDepth = 10
)

// file remembers the first mistake in a YAML file, so that reading it needs no check at each step.
type file struct {
	path string
	err  error
}

func (f *file) errorf(line int, format string, args ...any) error {
	if f.err == nil {
		f.err = usage.Errorf("%s:%d: %w", f.path, max(line, 1), fmt.Errorf(format, args...))
	}
	return f.err
}

// ReadFile reads a study or project file, and returns its keys other than format.
func ReadFile(path string) (*Mapping, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if len(text) > MaxFileBytes {
		err = fmt.Errorf("%s is over the limit of %d kB; move large bodies to a body-file", path, MaxFileBytes>>10)
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	return Parse(path, string(text))
}

// Parse is ReadFile for a text that has been read.
func Parse(path, text string) (*Mapping, error) {
	f := &file{path: path}
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if err := f.checkTokens(tokens); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(tokens, 0)
	if mistake, ok := errors.AsType[yaml.Error](err); ok && mistake.GetToken() != nil {
		return nil, f.errorf(mistake.GetToken().Position.Line, "not valid YAML (%s); check the quotes, and that spaces are neither tabs nor no-break spaces", mistake.GetMessage())
	} else if err != nil {
		return nil, f.errorf(1, "%w", err)
	}
	docs := slices.DeleteFunc(tree.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(docs) == 0 {
		return nil, f.errorf(1, "the file is empty; it begins with 'format: %s'", fileFormat)
	}
	if len(docs) > 1 {
		return nil, f.errorf(docs[1].Body.GetToken().Position.Line, "a second YAML document begins here; a file holds one")
	}
	top := Node{file: f, node: docs[0].Body, key: "the file", line: 1}.Mapping()
	// A newer format may have keys that this release would call mistakes.
	if format := top.Take("format"); !format.Given() {
		top.Errorf("the file must begin with 'format: %s'", fileFormat)
	} else if format.Text() != fileFormat {
		format.Errorf("this twinlap reads format %s, not %.20q; a newer one may", fileFormat, format.Text())
	}
	return top, f.err
}

// checkTokens refuses the parts of YAML by which a small file can become huge.
func (f *file) checkTokens(tokens token.Tokens) error {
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
			return f.errorf(t.Position.Line, "YAML anchors, aliases and tags are not read; quote a value that begins with &, * or !")
		}
		if max(brackets, dashes) > maxDepth {
			return f.errorf(t.Position.Line, "lists are nested too deeply")
		}
	}
	return nil
}
