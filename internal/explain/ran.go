package explain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// linesThatRan finds, on one side, the functions that the stacks pass through, and the
// constants, variables and types that those name. Each line has the CPU time of its function.
func linesThatRan(s side, text map[string][]string, stacks []stack, cpu ledger) map[position]float64 {
	sampled := make(map[position]bool)
	for _, st := range stacks {
		for _, f := range st.frames {
			sampled[f.position] = sampled[f.position] || st.side == s
		}
	}
	files, ran, named := token.NewFileSet(), make(map[position]float64), make(map[string]bool)
	linesOf := func(n ast.Node) (lines []position) {
		start, end := files.PositionFor(n.Pos(), false), files.PositionFor(n.End(), false)
		for line := start.Line; line <= end.Line; line++ {
			lines = append(lines, position{start.Filename, line})
		}
		return lines
	}
	declarations := make(map[string][]ast.Node)
	// take marks code if any line of it has a sample.
	take := func(n ast.Node) {
		lines, seen, amount := linesOf(n), false, 0.0
		for _, at := range lines {
			seen, amount = seen || sampled[at], amount+cpu.amount(s, at)
		}
		if !seen {
			return
		}
		for _, at := range lines {
			ran[at] = amount
		}
		for inner := range ast.Preorder(n) {
			if name, ok := inner.(*ast.Ident); ok {
				named[name.Name] = true
			}
		}
	}
	for name, lines := range text {
		// Assembly does not parse, and has no declarations.
		file, _ := parser.ParseFile(files, name, strings.Join(lines, "\n"), parser.SkipObjectResolution)
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				take(n)
			case *ast.TypeSpec:
				declarations[n.Name.Name] = append(declarations[n.Name.Name], n)
			case *ast.ValueSpec:
				take(n)
				for _, name := range n.Names {
					declarations[name.Name] = append(declarations[name.Name], n)
				}
			default:
				return true
			}
			return false
		})
	}
	for name := range named {
		for _, n := range declarations[name] {
			for _, at := range linesOf(n) {
				ran[at] = max(ran[at], 0) // present, with no time of its own
			}
		}
	}
	return ran
}
