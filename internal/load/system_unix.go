//go:build unix

package load

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// processCPU is the user and system time of all this process's threads.
func processCPU() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // fails only for an unknown clock
	return time.Duration(t.Nano())
}

// fileLimit is how many files may be open. Go has raised it as far as it goes.
func fileLimit() uint64 {
	limit := unix.Rlimit{Cur: never}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // fails only for an unknown resource
	return limit.Cur
}

func classifySystem(err error) string {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case unix.ECONNREFUSED, unix.ENOENT, unix.EAGAIN: // the last two: a unix socket that is missing, or full
		return classRefused
	case unix.ECONNRESET, unix.EPIPE, unix.ECONNABORTED:
		return classReset
	case unix.EHOSTUNREACH, unix.ENETUNREACH, unix.ETIMEDOUT:
		return classUnreachable
	case unix.EMFILE, unix.ENFILE:
		return classFiles
	case unix.EADDRNOTAVAIL, unix.EADDRINUSE:
		return classPorts
	}
	return classOther
}
