package probe

import (
	"go/build"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// This covers the build constraints that Linux does not: in twinlap, its tests and all
// that it overlays. Checking types from source is far quicker than compiling.
func TestOtherSystemsTypeCheck(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // nearly all that it allocates stays in use
	goroot := build.Default.GOROOT
	program := must(filepath.Abs("unpack")) // any main package will do
	for _, system := range []string{"darwin/arm64", "windows/amd64"} {
		goos, goarch, _ := strings.Cut(system, "/")
		overlay := must(Bench(goroot, goos))
		overlay[filepath.Join(program, ServerFile)] = ServerSource
		maps.Copy(overlay, must(Program(goroot, program, CountFile)))
		maps.Copy(overlay, must(Program(goroot, program, ProfileFile)))
		loaded := must(packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes, Dir: filepath.Join("..", ".."),
			Env: append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"), Tests: true, Overlay: overlay,
		}, "./..."))
		if n := packages.PrintErrors(loaded); n > 0 || len(loaded) == 0 {
			t.Errorf("%s: %d errors in %d packages", system, n, len(loaded))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
