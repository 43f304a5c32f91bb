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
// or the command has exited.
func (p *Process) Freeze() Frozen {
	threads := p.threads()
	f := Frozen{running: p.runnable(threads)}
	if !f.Busy() {
		// The work may have passed to a thread that was looked at already.
		f.running = p.runnable(threads)
	}
	// A signal to the process goes to its first thread, which may have to wait
	// milliseconds for a CPU while the others run on. One that runs stops them at once.
	signalled := false
	for _, id := range f.running {
		signalled = unix.Tgkill(p.Pid(), id, unix.SIGSTOP) == nil || signalled
	}
	signalled = signalled || p.cmd.Process.Signal(unix.SIGSTOP) == nil
	f.At = time.Now()

	// WNOWAIT leaves an exit for cmd.Wait to collect.
	for again := signalled; again; {
		var info unix.Siginfo
		again = errors.Is(unix.Waitid(unix.P_PID, p.Pid(), &info, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR)
	}

	f.Stopped, f.threads = time.Now(), p.threadTimes(threads)
	return f
}

// ThreadTimes reads the times of the command's threads, where the system keeps them.
func (p *Process) ThreadTimes() ThreadTimes { return p.threadTimes(p.threads()) }

func (p *Process) threadTimes(threads []int) ThreadTimes {
	times := make(ThreadTimes, len(threads))
	var buf [64]byte
	for _, id := range threads {
		var t ThreadTime
		if _, err := fmt.Sscan(string(p.readThread(id, "schedstat", buf[:])), &t.Ran, &t.Queued); err == nil {
			times[id] = t
		}
	}
	return times
}

// Thaw lets a frozen command go on. Its first thread starts on CPUs()[core]
// where wakeOn has a say, and is free to move from there.
func (p *Process) Thaw(f Frozen, core int) {
	cpus := allowedCPUs()
	var allowed unix.CPUSet
	if starts := wakeOn(len(f.running), cpus, core); len(starts) > 0 &&
		unix.SchedGetaffinity(f.running[0], &allowed) == nil && allowed.Count() == len(cpus) {
		for i, id := range f.running {
			_ = unix.SchedSetaffinity(id, cpuSet(starts[i:i+1]))
		}
		defer func() {
			// All threads, since one of those may have started another meanwhile.
			_ = p.Pin(cpus)
		}()
	}
	_ = p.cmd.Process.Signal(unix.SIGCONT)
}

// wakeOn gives each thread a CPU for the moment of waking, or none where the
// kernel chooses better.
//
// The kernel would keep a lone thread on the CPU that it last had, which may be
// slower than its rival's for a whole round. And where threads need all the
// CPUs, it would wake none on the caller's, and take milliseconds to part two
// that share one. In between, it knows best which CPUs share a core.
func wakeOn(threads int, cpus []int, core int) (starts []int) {
	if len(cpus) < 2 || 1 < threads && threads < len(cpus) {
		return nil
	}
	for i := range threads {
		starts = append(starts, cpus[(core+i)%len(cpus)])
	}
	return starts
}

// Runnable lists the threads that are on a CPU or waiting for one. Unlike CPU
// time, their number does not fall when the machine is busy.
func (p *Process) Runnable() []int { return p.runnable(p.threads()) }

func (p *Process) threads() (ids []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.Pid()))
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *Process) runnable(threads []int) (ids []int) {
	var buf [64]byte // "tid (name) state", where the name has 15 bytes at most
	for _, id := range threads {
		stat := p.readThread(id, "stat", buf[:])
		if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R")) {
			ids = append(ids, id)
		}
	}
	return ids
}

// readThread returns the start of one of a thread's files, or nothing if the
// thread is gone. It takes half the system calls of os.ReadFile.
func (p *Process) readThread(id int, name string, buf []byte) []byte {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/task/%d/%s", p.Pid(), id, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	n, _ := unix.Read(fd, buf)
	_ = unix.Close(fd)
	return buf[:max(n, 0)]
}
