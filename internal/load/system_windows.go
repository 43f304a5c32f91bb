package load

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// processCPU is the user and system time of all this process's threads.
func processCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // one's own handle is always valid
	ticks := func(t windows.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (ticks(kernel) + ticks(user)) * 100 * time.Nanosecond
}

// fileLimit is how many files may be open. Windows sets no limit on sockets.
func fileLimit() uint64 { return never }

func classifySystem(err error) string {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case windows.WSAECONNREFUSED, windows.ERROR_CONNECTION_REFUSED:
		return classRefused
	case windows.WSAECONNRESET, windows.WSAECONNABORTED, windows.ERROR_NETNAME_DELETED:
		return classReset
	case windows.WSAEHOSTUNREACH, windows.WSAENETUNREACH, windows.WSAETIMEDOUT:
		return classUnreachable
	case windows.WSAEMFILE:
		return classFiles
	case windows.WSAEADDRINUSE, windows.WSAENOBUFS:
		return classPorts
	}
	return classOther
}
