package transport

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel       = windows.NewLazySystemDLL("kernel32.dll")
	queryCounter = kernel.NewProc("QueryPerformanceCounter").Addr()
	firstCount   = query(queryCounter)
	perSecond    = query(kernel.NewProc("QueryPerformanceFrequency").Addr())
)

// query calls one of those two, which never fail.
func query(function uintptr) (count int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&count)))
	return count
}

// Now is monotonic time in nanoseconds. Here time.Since moves only with the
// timer's interrupt, by up to 16 ms at once.
func Now() int64 {
	count := query(queryCounter) - firstCount
	return count/perSecond*1e9 + count%perSecond*1e9/perSecond
}
