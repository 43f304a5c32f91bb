package study

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/twinlap/twinlap/internal/usage"
)

// Starter names the small study that is there only to be copied.
const Starter = "starter"

// Copy writes a built-in study, or the starter, into a folder that is new or
// empty, as a module of its own.
func (l Library) Copy(name, dir string) error {
	if names := append(l.Names(), Starter); !slices.Contains(names, name) {
		return usage.Errorf("there is no built-in study %q; %s", name, usage.Suggest(name, names))
	}
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0:
		return usage.Errorf("%s is not empty; name a new folder", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return usage.Errorf("%w; name a new folder", err)
	}

	builtin, err := readTree(l.Builtin)
	if err != nil {
		return err
	}
	files := builtin.under("studies/" + name)
	if err := addModule(files, builtin); err != nil {
		return err
	}
	return files.write(dir)
}

// addModule gives files a go.mod. If they use any library, it requires all that
// twinlap's own does, since only the go command can tell which of those are needed.
func addModule(files, builtin tree) error {
	module, err := modfile.Parse("go.mod", builtin["go.mod"], nil)
	if err != nil {
		return err
	}
	libraries, err := usesLibraries(files)
	switch {
	case err != nil:
		return err
	case !libraries:
		files["go.mod"] = fmt.Appendf(nil, "module study\n\ngo %s\n", module.Go.Version)
		return nil
	}
	if err := module.AddModuleStmt("study"); err != nil {
		return err
	}
	files["go.mod"], files["go.sum"] = modfile.Format(module.Syntax), builtin["go.sum"]
	return nil
}

// usesLibraries reports whether any import lies outside the standard library,
// whose paths have no dot.
func usesLibraries(files tree) (bool, error) {
	for name, content := range files {
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly)
		if err != nil {
			return false, err
		}
		for _, imported := range file.Imports {
			if strings.Contains(imported.Path.Value, ".") {
				return true, nil
			}
		}
	}
	return false, nil
}
