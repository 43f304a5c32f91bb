package build

import (
	gobuild "go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// compiledFiles tells which files under root become part of a package.
type compiledFiles struct {
	root string
	// embeds holds the go:embed patterns of each folder that has been looked at.
	embeds map[string][]string
}

var hiddenElement = regexp.MustCompile(`(^|/)[._]`)

var cgoExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".m", ".s", ".S", ".syso"}

func (c compiledFiles) includes(name string) bool {
	dir, ext := filepath.Dir(name), filepath.Ext(name)
	if info, err := os.Lstat(filepath.Join(c.root, name)); err != nil || info.IsDir() || hasElement(dir, "node_modules") {
		return false
	}
	if ext == ".go" && !strings.HasSuffix(name, "_test.go") || slices.Contains(cgoExtensions, ext) && hasCode(c.root, dir) {
		// The go command sees no package in these folders.
		if !hasElement(dir, "testdata") && !hiddenElement.MatchString(filepath.ToSlash(name)) {
			return true
		}
	}
	for ; !c.embedded(dir, name); dir = filepath.Dir(dir) {
		if dir == "." {
			return false
		}
	}
	return true
}

// embedded reports whether the package in dir, tests apart, embeds a file.
func (c compiledFiles) embedded(dir, name string) bool {
	patterns, known := c.embeds[dir]
	if !known {
		// A package with errors still has its patterns.
		pkg, _ := gobuild.ImportDir(filepath.Join(c.root, dir), 0)
		patterns = pkg.EmbedPatterns
		c.embeds[dir] = patterns
	}
	for _, pattern := range patterns {
		// A pattern that matches a folder takes all in it.
		for rel, _ := within(dir, name); rel != "."; rel = filepath.Dir(rel) {
			if matched, _ := path.Match(strings.TrimPrefix(pattern, "all:"), filepath.ToSlash(rel)); matched {
				return true
			}
		}
	}
	return false
}
