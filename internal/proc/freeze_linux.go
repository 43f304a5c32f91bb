package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// CanFreeze reports whether Freeze, Thaw and Runnable work on this system.
const CanFreeze = true

// Freeze stops every thread of the command, and returns once all have stopped
// or the command has exited. It tells when the command ceased to run, and
// whether any of its threads was runnable until then.
func (p *Process) Freeze() (at time.Time, busy bool) {
	// A signal to the process goes to its first thread, which may have to wait
	// milliseconds for a CPU while the others run on. One that runs stops them at once.
	for _, thread := range p.runnable() {
		busy = unix.Tgkill(p.Pid(), thread, unix.SIGSTOP) == nil || busy
	}
	if !busy && p.cmd.Process.Signal(unix.SIGSTOP) != nil {
		return time.Now(), false
	}
	at = time.Now()
	// WNOWAIT leaves an exit for cmd.Wait to collect.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, p.Pid(), &info, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	return at, busy
}

// Thaw lets a frozen command go on.
func (p *Process) Thaw() { _ = p.cmd.Process.Signal(unix.SIGCONT) }

// Runnable counts the threads that are on a CPU or waiting for one. Unlike CPU
// time, the count does not fall when the machine is busy.
func (p *Process) Runnable() int { return len(p.runnable()) }

func (p *Process) runnable() (ids []int) {
	dir := fmt.Sprintf("/proc/%d/task/", p.Pid())
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		fd, err := unix.Open(dir+thread.Name()+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		var buf [64]byte // "tid (name) state", where the name has 15 bytes at most
		n, _ := unix.Read(fd, buf[:])
		_ = unix.Close(fd)
		stat := buf[:max(n, 0)]
		if id, err := strconv.Atoi(thread.Name()); err == nil && bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			ids = append(ids, id)
		}
	}
	return ids
}
