package probe

import (
	"maps"
	"runtime"
)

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

// hooks are the two places through which a program learns the time, the one at which
// it meets a trap, and the one through which it names files to the kernel.
var hooks = map[string][]edit{
	"runtime/time_nofake.go": {{"\treturn nanotime1()", "\treturn twinlapNanotime()"}},
	"runtime/time.go":        {{"\treturn time_now()", "\treturn twinlapTimeNow()"}},
	"runtime/signal_unix.go": {{"\tdelayedSignal := ", "\tif sig == _SIGTRAP && twinlapTrap(c) { return }; delayedSignal := "}},
	"syscall/syscall.go":     {{"func ByteSliceFromString(", "func twinlapByteSliceFromString("}},
}

// Bench returns the overlay that puts the benchmark probe into the toolchain at
// goroot. Nothing is added to the user's package, so its names, its TestMain and
// its go directive do not matter.
func Bench(goroot string) (map[string][]byte, error) {
	edits, added := maps.Clone(wrapped), map[string]string{"bench": "testing"}
	// They make Go compile every package anew, so they are left out where they are of no use.
	if runtime.GOOS == "linux" {
		maps.Copy(edits, hooks)
		added["runtime"], added["syscall"] = "runtime", "syscall"
	}
	return overlay(goroot, edits, added)
}
