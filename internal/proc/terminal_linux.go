package proc

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var hasTerminal = sync.OnceValue(func() bool {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil
})

// watchTerminal kills the command if the kernel stops any of it for using the
// terminal from the background.
//
// A session of its own would deny it the terminal, but would also be a scheduler
// autogroup (sched(7)), whose threads together weigh as much as one rival. And
// with the signals ignored, a prompt could turn off the terminal's echo.
func (p *Process) watchTerminal() {
	if !hasTerminal() {
		return
	}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-p.reaped:
			return
		case <-ticker.C:
		}
		if p.tree.contains(stoppedByTerminal) {
			p.usedTerminal.Store(true)
			p.signal((*group).kill)
			return
		}
	}
}

func stoppedByTerminal(m *member) bool {
	if m.state != 'T' {
		return false
	}
	signal := m.signal
	if signal == 0 {
		signal = stopSignal(m.pid)
	}
	return signal == unix.SIGTTIN || signal == unix.SIGTTOU
}

// stopSignal returns the signal that stopped a direct child, or zero. Unlike /proc, it
// also works for a setuid child such as sudo.
func stopSignal(pid int) unix.Signal {
	type childInfo struct {
		_      [3]int32
		_      [0]uintptr // aligns the union
		_, _   int32      // process and user
		status int32
	}
	var info unix.Siginfo
	if unix.Waitid(unix.P_PID, pid, &info, unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT, nil) != nil {
		return 0
	}
	return unix.Signal((*childInfo)(unsafe.Pointer(&info)).status)
}
