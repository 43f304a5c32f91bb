package probe

import "maps"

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

// clockHooks are the two places through which a program learns the time, and the one
// where its timers fire.
var clockHooks = map[string][]edit{
	"runtime/time_nofake.go": {{"\treturn nanotime1()", "\treturn twinlapNanotime()"}},
	"runtime/time.go":        {{"\treturn time_now()", "\treturn twinlapTimeNow()"}, {"\tf := t.f", "\ttwinlapCountTimer(t); f := t.f"}},
}

// watchHooks are where it meets a trap, and where it names files to the kernel.
var watchHooks = map[string][]edit{
	"runtime/signal_unix.go": {{"\tdelayedSignal := ", "\tif sig == _SIGTRAP && twinlapTrap(c) { return }; delayedSignal := "}},
	"syscall/syscall.go":     {{"func ByteSliceFromString(", "func twinlapByteSliceFromString("}},
}

// Bench returns the overlay that puts the benchmark probe into the toolchain at
// goroot, for the system goos. Nothing is added to the user's package, so its names,
// its TestMain and its go directive do not matter.
func Bench(goroot, goos string) (map[string][]byte, error) {
	edits, added := maps.Clone(wrapped), map[string]string{"bench": "testing"}
	// Hooks make Go compile every package anew, so they are left out where they are of no use.
	if goos != "windows" {
		maps.Copy(edits, clockHooks)
		added["runtime"] = "runtime"
	}
	if goos == "linux" {
		maps.Copy(edits, watchHooks)
		added["syscall"] = "syscall"
	}
	return overlay(goroot, edits, added)
}
