package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// CanFreeze reports whether Freeze, Thaw and Runnable work on this system.
const CanFreeze = true

// Freeze stops every thread of the command, and returns once all have stopped
// or the command has exited.
func (p *Process) Freeze() {
	if p.cmd.Process.Signal(unix.SIGSTOP) != nil {
		return
	}
	// WNOWAIT leaves an exit for cmd.Wait to collect.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, p.Pid(), &info, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
}

// Thaw lets a frozen command go on.
func (p *Process) Thaw() { _ = p.cmd.Process.Signal(unix.SIGCONT) }

// Runnable counts the threads that are on a CPU or waiting for one, up to
// limit. Unlike CPU time, the count does not fall when the machine is busy.
func (p *Process) Runnable(limit int) int {
	dir := fmt.Sprintf("/proc/%d/task/", p.Pid())
	threads, _ := os.ReadDir(dir)
	count := 0
	for _, thread := range threads {
		if count == limit {
			break
		}
		fd, err := unix.Open(dir+thread.Name()+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		var buf [64]byte // "tid (name) state", where the name has 15 bytes at most
		n, _ := unix.Read(fd, buf[:])
		_ = unix.Close(fd)
		stat := buf[:max(n, 0)]
		if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			count++
		}
	}
	return count
}
