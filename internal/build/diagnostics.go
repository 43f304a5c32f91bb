package build

import (
	"context"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
)

// Diagnostics returns the files that the compiler's -json flag writes for the
// packages of the named files. Each is compiled once more for that, on first use.
func (c *Code) Diagnostics(ctx context.Context, names []string) ([][]byte, error) {
	c.compiling.Lock()
	defer c.compiling.Unlock()
	var folders []string
	for _, name := range names {
		if folder := path.Dir(name); c.packages[folder] != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return c.logs[folder] != "" }); len(missing) > 0 {
		if err := c.compileWithLogs(ctx, missing); err != nil {
			return nil, err
		}
	}
	var files [][]byte
	for _, folder := range folders {
		logs := os.DirFS(c.logs[folder])
		found, _ := fs.Glob(logs, "*/*.json") // the pattern is sound
		for _, name := range found {
			data, err := fs.ReadFile(logs, name)
			if err != nil {
				return nil, err
			}
			files = append(files, data)
		}
	}
	return files, nil
}

func (c *Code) compileWithLogs(ctx context.Context, folders []string) error {
	s := c.side
	// The go command does not cache the logs. A new folder in the flag makes it compile.
	dir, err := os.MkdirTemp(s.builder.dir, "diagnostics-")
	if err != nil {
		return err
	}
	args, err := s.compileArguments(c.target, dir, filepath.Join(dir, "unused"))
	if err != nil {
		return err
	}
	logs := make(map[string]string)
	for i, folder := range folders {
		logs[folder] = filepath.Join(dir, strconv.Itoa(i))
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(logs[folder]), "/")}
		args = append(args, "-gcflags="+c.packages[folder]+"="+strings.TrimSpace(c.compilerFlags(folder)+" -json=0,"+address.String()))
	}
	// Stopping the linker makes the command fail, so only missing logs show a real failure.
	_, err = proc.Run(ctx, s.tool.command(slices.Concat(args, []string{"-ldflags=" + stopLinker}, c.target.Package.arguments(c.target.Test))...))
	if err != nil && (ctx.Err() != nil || slices.ContainsFunc(folders, func(folder string) bool { return !exists(logs[folder]) })) {
		return s.failed(err)
	}
	maps.Copy(c.logs, logs)
	return nil
}

// compilerFlags is what the user's -gcflags give the package in folder. The go
// command takes only the last that matches, so ours must repeat it.
func (c *Code) compilerFlags(folder string) string {
	s, importPath := c.side, c.packages[folder]
	for _, value := range s.flagValues("gcflags") {
		pattern, flags := c.target.Package.ImportPath, strings.TrimSpace(value)
		if flags != "" && !strings.HasPrefix(flags, "-") {
			pattern, flags, _ = strings.Cut(flags, "=")
		}
		name := importPath
		if strings.HasPrefix(pattern, ".") && pattern != "..." {
			pattern = filepath.ToSlash(filepath.Join(resolved(s.tool.dir), pattern))
			name = filepath.ToSlash(filepath.Join(resolved(s.source.root), folder))
		}
		prefix, open := strings.CutSuffix(pattern, "...")
		if pattern == "all" || pattern == "work" || pattern == name || open && strings.HasPrefix(name+"/", prefix) {
			return flags
		}
	}
	return ""
}
