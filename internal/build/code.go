package build

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/proc"
)

// Code is the part of a Binary's source that is in the user's repository. Its
// files are named from the top of the repository, with slashes.
type Code struct {
	side   *Side
	target Target
	// folders holds each package's folder under both names that the compiler may
	// give it: its path, and with -trimpath its import path.
	folders map[string]string
	// packages holds the import path of each folder.
	packages map[string]string
	// logs says where the diagnostics are of each folder that has been asked for.
	logs      map[string]string
	compiling sync.Mutex
}

// Code lists the user's own packages in the binary. Vendored ones are not among them.
func (bin *Binary) Code(ctx context.Context) (*Code, error) {
	if c := bin.code.Load(); c != nil {
		return c, nil
	}
	s, t := bin.side, bin.target
	args := slices.Concat([]string{"list", "-e", "-deps", "-buildvcs=false", "-f={{if not .Standard}}{{.ImportPath}}\t{{.Dir}}{{end}}"}, s.Flags)
	if t.Test {
		args = append(args, "-test")
	}
	out, err := proc.Run(ctx, s.tool.command(append(args, t.Package.arguments(t.Test)...)...))
	if err != nil {
		return nil, s.failed(err)
	}
	c := &Code{side: s, target: t, folders: make(map[string]string), packages: make(map[string]string), logs: make(map[string]string)}
	add := func(importPath, dir string) {
		rel, inside := within(resolved(s.source.root), resolved(dir))
		_, downloaded := within(s.tool.settings["GOMODCACHE"], dir)
		if folder := filepath.ToSlash(rel); inside && !downloaded && !hasElement(rel, "vendor") && c.packages[folder] == "" {
			c.folders[filepath.ToSlash(dir)], c.folders[importPath], c.packages[folder] = folder, folder, importPath
		}
	}
	add(t.Package.ImportPath, t.Package.Dir)
	for line := range strings.Lines(string(out)) {
		if name, dir, _ := strings.Cut(strings.TrimSpace(line), "\t"); dir != "" {
			importPath, _, _ := strings.Cut(name, " ") // as in "a [b.test]"
			add(importPath, dir)
		}
	}
	bin.code.Store(c)
	return c, nil
}

// Name takes a path from a profile or from the compiler. It returns "" for a file that is not the user's.
func (c *Code) Name(file string) string {
	dir, base := path.Split(filepath.ToSlash(file))
	folder, own := c.folders[path.Clean(dir)]
	if !own || !exists(c.side.source.root, folder, base) {
		return ""
	}
	return path.Join(folder, base)
}

// Read returns a file as it was compiled.
func (c *Code) Read(name string) ([]byte, error) {
	file := filepath.Join(c.side.source.root, filepath.FromSlash(name))
	own, err := c.side.ownOverlay()
	if err != nil {
		return nil, err
	}
	for replaced, content := range own.Replace {
		if resolved(replaced) == resolved(file) {
			return os.ReadFile(content)
		}
	}
	return os.ReadFile(file)
}
