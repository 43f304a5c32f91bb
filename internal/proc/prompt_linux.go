package proc

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// shortSlice is the least time slice that sched_setattr(2) grants. Since Linux
// 6.12 a thread with a shorter slice than its rivals gets a busy CPU as soon as
// it wakes. Its share of the CPU stays the same, so this takes no privilege.
const shortSlice = 100 * time.Microsecond

// Promptly runs f on a thread that preempts other programs when it wakes, instead of
// waiting for their time slice to end. Older kernels ignore the request.
func Promptly(f func() error) error {
	if Portable() {
		return f()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setSlice(shortSlice)
	defer setSlice(0) // the kernel's default
	return f()
}

func setSlice(slice time.Duration) {
	// Under other policies the field means something else.
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Runtime = uint64(slice)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}
