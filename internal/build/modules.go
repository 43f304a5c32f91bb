package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// For returns the side as it is in the module of one of its packages, which may
// select another workspace and another Go release.
func (s *Side) For(pkg Package) *Side { return cmp.Or(pkg.side, s) }

// inModule returns a side whose go command runs in the folder of another module.
func (s *Side) inModule(ctx context.Context, dir string) (*Side, error) {
	return s.builder.modules.get(fmt.Sprintf("%p %q", s, dir), func() (*Side, error) {
		work, err := s.moduleWorkspace(dir)
		if err != nil {
			return nil, err
		}
		m := new(*s)
		m.moduleEnv = []string{"GOWORK=" + work}
		m.Flags = slices.Clone(s.Flags)
		// These name files from the user's folder.
		for _, flag := range []string{"overlay", "pgo"} {
			if file, _ := s.flag(flag); !slices.Contains([]string{"", "auto", "off"}, file) {
				m.Flags = append(m.Flags, "-"+flag+"="+from(s.Dir, file))
			}
		}
		if err := m.findToolchain(ctx, dir); err != nil {
			return nil, err
		}
		if s.linker != "" {
			m.linker, err = s.builder.linkers.get(m.GOROOT, func() (string, error) { return s.builder.buildLinker(ctx, m.tool) })
		}
		return m, err
	})
}

// moduleWorkspace readies the module in dir, and returns its GOWORK. One that
// the workspace does not use is built alone, where the go command would refuse.
func (s *Side) moduleWorkspace(dir string) (string, error) {
	work := s.tool.settings["GOWORK"]
	if chosen := lookupEnv(slices.Concat(os.Environ(), s.buildEnv()), "GOWORK"); chosen == "" || chosen == "auto" {
		nearest := findUp(dir, "go.work")
		if _, inside := within(s.source.root, resolved(nearest)); inside && nearest != work && uses(nearest, dir) {
			return nearest, s.source.relocateWork(nearest, s.source.origin(filepath.Dir(nearest)))
		}
	}
	if uses(work, dir) {
		return work, nil
	}
	return "off", s.source.relocateLoneMod(filepath.Join(dir, "go.mod"))
}

// uses reports whether a go.work file has the module in dir.
func uses(work, dir string) bool {
	if !filepath.IsAbs(work) {
		return false
	}
	data, _ := os.ReadFile(work)
	file, err := modfile.ParseWork(work, data, nil)
	return err == nil && slices.ContainsFunc(file.Use, func(use *modfile.Use) bool {
		return resolved(from(filepath.Dir(work), use.Path)) == resolved(dir)
	})
}

// unlisted stands for a module with benchmarks that the go command cannot list.
// It fails when it is built, as a broken package does, so the other modules still run.
func (s *Side) unlisted(q *query, err error) Package {
	data, _ := os.ReadFile(filepath.Join(q.module, "go.mod"))
	folder := dotted(s.Dir, q.module)
	return Package{
		ImportPath: cmp.Or(modfile.ModulePath(data), folder), Dir: q.module, Folder: folder, TestFiles: q.benchmarkFiles,
		err: err,
	}
}
