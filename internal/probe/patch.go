// Package probe holds the code that is overlaid into users' programs, and into
// their linker.
package probe

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed */*.go.in
var sources embed.FS

// overlay edits files of the toolchain at goroot, and adds our folders' files to its packages.
func overlay(goroot string, edits map[string][]edit, packages map[string]string) (files map[string][]byte, err error) {
	src, files := filepath.Join(goroot, "src"), map[string][]byte{}
	for name, edits := range edits {
		path := filepath.Join(src, name)
		if files[path], err = patched(path, edits); err != nil {
			return nil, err
		}
	}
	for folder, pkg := range packages {
		added, _ := sources.ReadDir(folder) // it is embedded
		for _, file := range added {
			files[filepath.Join(src, pkg, strings.TrimSuffix(file.Name(), ".in"))], _ = sources.ReadFile(folder + "/" + file.Name())
		}
	}
	return files, nil
}

// edit replaces the start of a line.
type edit struct{ from, to string }

// patched reads a file of the toolchain, and makes each edit in exactly one place.
func patched(path string, edits []edit) ([]byte, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		from, to := []byte("\n"+e.from), []byte("\n"+e.to)
		if bytes.Count(source, from) != 1 {
			return nil, fmt.Errorf("%s does not have %q as Go 1.26 and 1.27 do", path, e.from)
		}
		source = bytes.Replace(source, from, to, 1)
	}
	return source, nil
}
