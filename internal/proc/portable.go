package proc

import (
	"runtime"
	"sync/atomic"
)

var portable atomic.Bool

// BePortable restricts this program to what macOS offers: signals, and the CPU time of
// whole processes. Call it before anything is measured.
func BePortable() { portable.Store(true) }

// Portable reports whether inspecting threads and sockets, and pinning to CPUs, are unavailable.
func Portable() bool { return runtime.GOOS != "linux" || portable.Load() }
