package build

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/twinlap/twinlap/internal/usage"
)

// TestFile is a test file as one revision has it or, without one, the working tree.
// Path starts at the top of the repository, or at Selection.Dir.
type TestFile struct{ Revision, Path string }

// carried is a test file that is copied into every revision.
type carried struct {
	// name is relative to the top of the repository.
	name string
	text []byte
	// module is the path of the module that it came from, if any.
	module string
}

// carry gives the file to every source.
func (f TestFile) carry(ctx context.Context, repo *repository, dir string, sources []*source) error {
	c, err := f.read(ctx, repo, dir)
	if err != nil {
		return err
	}
	for _, s := range sources {
		s.advice += "\nWith --bench-from, " + f.Path + " must compile against each revision's code, go.mod and other test files."
		if err := c.into(s); err != nil {
			return fmt.Errorf("give %s to %s: %w", f.Path, s.name, err)
		}
	}
	return nil
}

func (f TestFile) read(ctx context.Context, repo *repository, dir string) (carried, error) {
	read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(repo.root, name)) }
	holder := "the working tree"
	if f.Revision != "" {
		commit, err := repo.resolve(ctx, f.Revision)
		if err != nil {
			return carried{}, fmt.Errorf("--bench-from: %w", err)
		}
		holder, read = f.Revision, func(name string) ([]byte, error) {
			text, err := git(ctx, repo.root, nil, "cat-file", "blob", commit+":"+filepath.ToSlash(name))
			return []byte(text + "\n"), err
		}
	}
	starts := []string{repo.root, resolved(dir)}
	if strings.HasPrefix(filepath.ToSlash(f.Path), "./") { // as git reads it
		starts = starts[1:]
	}
	for _, start := range starts {
		name, inside := within(repo.root, from(start, f.Path))
		if !inside {
			continue
		}
		text, err := read(name)
		if err != nil {
			continue
		}
		if _, _, err := parseGo(name, text); err != nil {
			return carried{}, usage.Errorf("--bench-from: %w", err)
		}
		return carried{name, text, modulePath(filepath.Dir(name), read)}, nil
	}
	return carried{}, usage.Errorf("--bench-from: %s has no file %s; give its path from the top of the repository or from this folder", holder, f.Path)
}

// modulePath is that of the module which holds dir, or empty.
func modulePath(dir string, read func(name string) ([]byte, error)) string {
	for ; ; dir = filepath.Dir(dir) {
		if data, err := read(filepath.Join(dir, "go.mod")); err == nil || dir == "." {
			return modfile.ModulePath(data)
		}
	}
}

// into writes the file into a copy. The other test files stay, since it may use them.
func (c carried) into(s *source) error {
	dir := filepath.Dir(c.name)
	// The tests of a package that is newer than the revision cannot compile in it.
	if hasCode(s.originRoot, dir) && !hasCode(s.root, dir) {
		return nil
	}
	if made, err := s.makeFolder(dir); !made {
		return err
	}
	file, offset, _ := parseGo(c.name, c.text) // read has checked it
	others, err := os.ReadDir(filepath.Join(s.root, dir))
	if err != nil {
		return err
	}
	for _, other := range others {
		if strings.HasSuffix(other.Name(), "_test.go") {
			if err := blankClashes(file, filepath.Join(s.root, dir, other.Name())); err != nil {
				return err
			}
		}
	}
	// The module may have had another path then, such as one without "/v2".
	text, own := slices.Clone(c.text), modulePath(dir, func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(s.root, name)) })
	for _, spec := range slices.Backward(file.Imports) {
		path, _ := strconv.Unquote(spec.Path.Value)
		if rest, found := strings.CutPrefix(path, c.module); found && own != "" && (rest == "" || rest[0] == '/') {
			text = slices.Replace(text, offset(spec.Path.Pos()), offset(spec.Path.End()), []byte(strconv.Quote(own+rest))...)
		}
	}
	return rewrite(filepath.Join(s.root, c.name), text)
}

// blankClashes renames to _ whatever a test file declares that the carried one does too, as
// when a benchmark has moved. Deleting the declaration could leave an import unused.
func blankClashes(carried *ast.File, name string) error {
	text, _ := os.ReadFile(name)
	file, offset, err := parseGo(name, text)
	if err != nil || file.Name.Name != carried.Name.Name {
		return nil // the compiler explains a broken one
	}
	taken, clashes := map[string]bool{}, false
	for _, d := range declarations(carried) {
		taken[d.key] = true
	}
	for _, d := range slices.Backward(declarations(file)) {
		if taken[d.key] && d.key != "init" {
			text, clashes = slices.Replace(text, offset(d.name.Pos()), offset(d.name.End()), '_'), true
		}
	}
	if !clashes {
		return nil
	}
	return rewrite(name, text)
}

func parseGo(name string, text []byte) (file *ast.File, offset func(token.Pos) int, err error) {
	files := token.NewFileSet()
	file, err = parser.ParseFile(files, name, text, parser.SkipObjectResolution)
	return file, func(pos token.Pos) int { return files.Position(pos).Offset }, err
}

// declaration is a top-level name. The key of a method includes its type.
type declaration struct {
	key  string
	name *ast.Ident
}

func declarations(file *ast.File) (all []declaration) {
	add := func(owner string, names ...*ast.Ident) {
		for _, name := range names {
			all = append(all, declaration{owner + name.Name, name})
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(receiver(decl), decl.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add("", spec.Name)
				case *ast.ValueSpec:
					add("", spec.Names...)
				}
			}
		}
	}
	return all
}

// receiver is a method's type with a dot, and empty for a function.
func receiver(decl *ast.FuncDecl) string {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}
