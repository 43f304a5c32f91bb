package build

import (
	gobuild "go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// query is the part of some patterns that one go command can answer.
type query struct {
	// module is the folder to ask in; empty is the side's own.
	module   string
	patterns []string
	// benchmarkFiles, relative to module, is set if a wildcard reached it.
	benchmarkFiles []string
}

// route shares patterns out among the modules that they reach, since the go
// command stops at each go.mod. missing holds those that are in no module.
func (s *Side) route(patterns []string) (queries []*query, missing map[string]string) {
	missing = make(map[string]string)
	ask := func(module, pattern string) *query {
		at := slices.IndexFunc(queries, func(q *query) bool { return q.module == module })
		if at < 0 {
			at, queries = len(queries), append(queries, &query{module: module})
		}
		queries[at].patterns = append(queries[at].patterns, pattern)
		return queries[at]
	}
	ownMod := findUp(s.Dir, "go.mod")
	for _, pattern := range patterns {
		pattern = s.source.pattern(pattern)
		path := filepath.Join(s.Dir, pattern)
		top := s.source.patternFolder(pattern)
		if top == "" || s.tool.settings["GOMOD"] == "" {
			ask("", pattern)
			continue
		}
		var nested []nestedModule
		if path == filepath.Join(top, "...") {
			nested = nestedModules(top)
		}
		switch mod := findUp(top, "go.mod"); {
		case mod == "" && len(nested) == 0:
			missing[dotted(s.Dir, path)] = pattern + " is in no Go module: there is no go.mod in its folder or above; name a folder in a module, or ./... for all"
		case mod == "":
		case mod == ownMod:
			ask("", pattern)
		default:
			ask(filepath.Dir(mod), dotted(filepath.Dir(mod), path))
		}
		for _, m := range nested {
			if len(m.benchmarkFiles) > 0 {
				ask(m.dir, "./...").benchmarkFiles = m.benchmarkFiles
			}
		}
	}
	return queries, missing
}

// patternFolder is the folder in which a pattern starts to match. It is empty
// for import paths, for files, and outside the source.
func (s *source) patternFolder(pattern string) string {
	if !gobuild.IsLocalImport(filepath.ToSlash(pattern)) || strings.HasSuffix(pattern, ".go") {
		return ""
	}
	if fixed, _, wild := strings.Cut(pattern, "..."); wild {
		pattern, _ = filepath.Split(fixed)
	}
	folder := filepath.Join(s.dir, pattern)
	if _, inside := within(s.root, resolved(folder)); !inside {
		return ""
	}
	return folder
}

// dotted spells path as a pattern for a go command that runs in dir.
func dotted(dir, path string) string {
	rel, _ := filepath.Rel(dir, path)
	if rel = filepath.ToSlash(rel); gobuild.IsLocalImport(rel) {
		return rel
	}
	return "./" + rel
}

type nestedModule struct {
	dir string
	// benchmarkFiles are the test files that seem to hold one, relative to dir.
	benchmarkFiles []string
}

var benchmarkFunc = regexp.MustCompile(`(?m)^\s*func\s+Benchmark`)

// nestedModules finds the modules below top, without running the go command:
// those of tools and examples often need downloads, or do not resolve at all.
func nestedModules(top string) (modules []nestedModule) {
	// The separator makes the walk follow top if it is a symbolic link.
	start := top + string(filepath.Separator)
	_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == start {
			return nil // the go command reports a folder that it cannot read
		}
		name := entry.Name()
		hidden := name[0] == '.' || name[0] == '_'
		switch {
		case entry.IsDir() && (hidden || name == "testdata" || name == "vendor" || name == "node_modules"):
			return filepath.SkipDir
		case entry.IsDir() && exists(path, "go.mod"):
			modules = append(modules, nestedModule{dir: path})
		case !hidden && strings.HasSuffix(name, "_test.go"):
			// Of the modules that hold the file, the innermost was found last.
			for i, m := range slices.Backward(modules) {
				if rel, inside := within(m.dir, path); inside {
					if text, _ := os.ReadFile(path); benchmarkFunc.Match(text) {
						modules[i].benchmarkFiles = append(modules[i].benchmarkFiles, rel)
					}
					break
				}
			}
		}
		return nil
	})
	return modules
}
