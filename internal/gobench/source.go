package gobench

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
)

// testSource holds the top-level declarations of a package's test files, by name.
type testSource map[string][]ast.Node

// parseTests ignores syntax errors: the compiler will explain them better.
func parseTests(pkg build.Package) testSource {
	source := testSource{}
	for _, name := range pkg.TestFiles {
		if !filepath.IsAbs(name) {
			name = filepath.Join(pkg.Dir, name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			// It may hold any benchmark, so the package must not be passed over.
			source[brokenFile] = nil
			continue
		}
		for _, decl := range file.Decls {
			source.add(decl)
		}
	}
	return source
}

const brokenFile = "<broken>"

func (s testSource) add(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		s[decl.Name.Name] = append(s[decl.Name.Name], decl)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				s[spec.Name.Name] = append(s[spec.Name.Name], spec)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					s[name.Name] = append(s[name.Name], spec)
				}
			}
		}
	}
}

// mayHold reports whether the package is worth building.
func (s testSource) mayHold(match func(benchmark string) bool) bool {
	for name := range s {
		if name == brokenFile || strings.HasPrefix(name, "Benchmark") && match(name) {
			return true
		}
	}
	return false
}

// text is the code of a benchmark and of all that it names in test files,
// without comments or layout.
func (s testSource) text(benchmark string) string {
	reached := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if reached[name] || name == "_" || s[name] == nil {
			return
		}
		reached[name] = true
		for _, node := range s[name] {
			for n := range ast.Preorder(node) {
				if ident, ok := n.(*ast.Ident); ok {
					visit(ident.Name)
				}
			}
		}
	}
	visit(topName(benchmark))

	var code bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		for _, node := range s[name] {
			// An empty file set has no lines, so the printer lays the code out afresh.
			_ = printer.Fprint(&code, token.NewFileSet(), node)
		}
	}
	return code.String()
}
