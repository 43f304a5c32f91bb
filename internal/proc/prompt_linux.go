package proc

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// shortTurn is the least time slice that sched_setattr(2) grants. Since Linux
// 6.12 a thread with a shorter slice than its rivals gets a busy CPU as soon as
// it wakes. Its share of the CPU stays the same, so this takes no privilege.
const shortTurn = 100 * time.Microsecond

// Promptly runs f on a thread that need not wait out another program's turn
// when it wakes. Older kernels ignore the request.
func Promptly(f func() error) error {
	if Portable() {
		return f()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setTurn(shortTurn)
	defer setTurn(0) // the kernel's default
	return f()
}

func setTurn(turn time.Duration) {
	// Under other policies the field means something else.
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Runtime = uint64(turn)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}
