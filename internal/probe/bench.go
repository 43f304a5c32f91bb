package probe

import (
	"embed"
	"path/filepath"
	"runtime"
	"strings"
)

//go:embed bench/*.go.in
var benchFiles embed.FS

//go:embed clock_overlay.go.txt
var clockSource []byte

// BenchEnv tells a test binary that holds the probe which of its inherited
// files are the orders, the answers and the shared clock.
const BenchEnv = "TWINLAP_PROBE"

// wrapped lists the functions of package testing that the probe stands in for,
// by file: how each is declared, and how it is declared once renamed.
var wrapped = map[string][]edit{
	"testing/testing.go": {{"func MainStart(", "func twinlapMainStart("}},
	"testing/benchmark.go": {
		{"func (b *B) runN(", "func (b *B) twinlapRunN("},
		{"func (b *B) loopSlowPath(", "func (b *B) twinlapLoopSlowPath("},
		{"func (b *B) StartTimer(", "func (b *B) twinlapStartTimer("},
		{"func (b *B) StopTimer(", "func (b *B) twinlapStopTimer("},
		{"func (b *B) ResetTimer(", "func (b *B) twinlapResetTimer("},
		{"func (b *B) Elapsed(", "func (b *B) twinlapElapsed("},
	},
}

// clockReadings are the two places through which a program learns the time.
var clockReadings = map[string][]edit{
	"runtime/time_nofake.go": {{"\treturn nanotime1()", "\treturn twinlapNanotime()"}},
	"runtime/time.go":        {{"\treturn time_now()", "\treturn twinlapTimeNow()"}},
}

// Bench returns the overlay that puts the benchmark probe into the toolchain at
// goroot. Nothing is added to the user's package, so its names, its TestMain and
// its go directive do not matter.
func Bench(goroot string) (map[string][]byte, error) {
	src := filepath.Join(goroot, "src")
	overlay := map[string][]byte{}
	patches := []map[string][]edit{wrapped}
	// It makes Go compile every package anew, so it is left out where nothing freezes.
	if runtime.GOOS == "linux" {
		patches = append(patches, clockReadings)
		overlay[filepath.Join(src, "runtime", "twinlap.go")] = clockSource
	}
	for _, files := range patches {
		for name, edits := range files {
			path := filepath.Join(src, name)
			source, err := patched(path, edits)
			if err != nil {
				return nil, err
			}
			overlay[path] = source
		}
	}

	added, err := benchFiles.ReadDir("bench")
	if err != nil {
		return nil, err
	}
	for _, file := range added {
		overlay[filepath.Join(src, "testing", strings.TrimSuffix(file.Name(), ".in"))], err = benchFiles.ReadFile("bench/" + file.Name())
		if err != nil {
			return nil, err
		}
	}
	return overlay, nil
}
