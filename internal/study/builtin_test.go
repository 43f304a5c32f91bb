package study

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/twinlap/twinlap/internal/usage"
)

// release is a library with one study, whose source is code.
func release(code string) Library {
	return Library{fstest.MapFS{
		"go.mod":                  {Data: []byte("module example.com/m\n\ngo 1.26.0\n\nrequire example.com/tool v1.0.0\n")},
		"studies/demo/main.go":    {Data: []byte(code)},
		"studies/demo/study.yaml": {Data: []byte(preamble + "bench: [{name: X, by: v}]")},
	}}
}

// releaseWithLibrary has a study with requirements of its own.
func releaseWithLibrary() Library {
	l := release(`package main; import "example.com/lib"`)
	files := l.Builtin.(fstest.MapFS)
	files["studies/demo/study.mod"] = &fstest.MapFile{Data: []byte("module study\n\ngo 1.26.0\n\nrequire example.com/lib v1.0.0\n")}
	files["studies/demo/study.sum"] = &fstest.MapFile{Data: []byte("sums")}
	return l
}

// privateCache points os.UserCacheDir at a new folder, on every system.
func privateCache(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func mustOpen(t *testing.T, l Library, name string) *File {
	t.Helper()
	f, err := l.Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func content(t *testing.T, elem ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestUnpackedStudiesKeepTheirPathAndAreMended(t *testing.T) {
	privateCache(t)
	dir := mustOpen(t, release("package main"), "demo").Dir
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, "path", mustOpen(t, release("package main"), "demo").Dir, dir)
	equal(t, "main.go", content(t, dir, "main.go"), "package main")
}

func TestUnpackedStudyHasItsOwnRequirements(t *testing.T) {
	privateCache(t)
	const head = "module example.com/m/studies/demo\n\ngo 1.26.0\n"
	equal(t, "go.mod", content(t, mustOpen(t, release("package main"), "demo").Dir, "go.mod"), head)
	dir := mustOpen(t, releaseWithLibrary(), "demo").Dir
	equal(t, "go.mod", content(t, dir, "go.mod"), head+"\nrequire example.com/lib v1.0.0\n")
	equal(t, "go.sum", content(t, dir, "go.sum"), "sums")
}

func TestOldReleasesLeaveTheCache(t *testing.T) {
	privateCache(t)
	var dir string
	for i := range keptReleases + 3 {
		dir = mustOpen(t, release(strings.Repeat("x", i)), "demo").Dir
	}
	releases, err := os.ReadDir(filepath.Join(dir, "..", "..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "releases", len(releases), keptReleases)
}

func TestCopyIsAModuleAndComesBeforeTheBuiltin(t *testing.T) {
	privateCache(t)
	here := t.TempDir()
	t.Chdir(here)
	plain, withLibrary := release(`package main; import "net/http"`), releaseWithLibrary()
	if err := plain.Copy("demo", "demo"); err != nil {
		t.Fatal(err)
	}
	equal(t, "go.mod", content(t, "demo", "go.mod"), "module study\n\ngo 1.26.0\n")
	equal(t, "folder", mustOpen(t, plain, "demo").Dir, filepath.Join(here, "demo"))

	if err := withLibrary.Copy("demo", "demo"); !usage.Is(err) {
		t.Errorf("copying over a study gave error %v", err)
	}
	equal(t, "main.go", content(t, "demo", "main.go"), `package main; import "net/http"`)

	if err := withLibrary.Copy("demo", "other"); err != nil {
		t.Fatal(err)
	}
	equal(t, "go.mod", content(t, "other", "go.mod"), "module study\n\ngo 1.26.0\n\nrequire example.com/lib v1.0.0\n")
	equal(t, "go.sum", content(t, "other", "go.sum"), "sums")
	left, _ := filepath.Glob(filepath.Join("other", "study.*"))
	equal(t, "study files", strings.Join(left, " "), filepath.Join("other", FileName))
}
