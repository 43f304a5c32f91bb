package proc

import (
	"runtime"
	"sync/atomic"
)

var portable atomic.Bool

// BePortable confines this program to what macOS offers: signals, and the CPU time of
// whole processes. It must come before anything is measured.
func BePortable() { portable.Store(true) }

// Portable reports whether threads, sockets and the choice of CPUs are out of reach.
func Portable() bool { return runtime.GOOS != "linux" || portable.Load() }
