package probe

import (
	"embed"
	"path/filepath"
	"strings"
)

//go:embed bench/*.go.in
var benchFiles embed.FS

// BenchEnv tells a test binary that holds the probe which of its inherited
// files are the orders, the answers and the shared clock.
const BenchEnv = "TWINLAP_PROBE"

// wrapped lists the functions of package testing that the probe stands in for,
// by file: how each is declared, and how it is declared once renamed.
var wrapped = map[string][]edit{
	"testing.go": {{"func MainStart(", "func twinlapMainStart("}},
	"benchmark.go": {
		{"func (b *B) runN(", "func (b *B) twinlapRunN("},
		{"func (b *B) StartTimer(", "func (b *B) twinlapStartTimer("},
		{"func (b *B) StopTimer(", "func (b *B) twinlapStopTimer("},
		{"func (b *B) ResetTimer(", "func (b *B) twinlapResetTimer("},
		{"func (b *B) Elapsed(", "func (b *B) twinlapElapsed("},
	},
}

// Bench returns the overlay that puts the benchmark probe into package testing
// of the toolchain at goroot. Nothing is added to the user's package, so its
// names, its TestMain and its go directive do not matter.
func Bench(goroot string) (map[string][]byte, error) {
	dir := filepath.Join(goroot, "src", "testing")
	overlay := map[string][]byte{}
	for name, renames := range wrapped {
		path := filepath.Join(dir, name)
		source, err := patched(path, renames)
		if err != nil {
			return nil, err
		}
		overlay[path] = source
	}

	added, err := benchFiles.ReadDir("bench")
	if err != nil {
		return nil, err
	}
	for _, file := range added {
		overlay[filepath.Join(dir, strings.TrimSuffix(file.Name(), ".in"))], err = benchFiles.ReadFile("bench/" + file.Name())
		if err != nil {
			return nil, err
		}
	}
	return overlay, nil
}
