package proc

import (
	"bytes"
	"fmt"

	"golang.org/x/sys/unix"
)

func (p *Process) threads() []int {
	if Portable() {
		return nil
	}
	return listIDs(procDir(p.Pid()) + "/task")
}

// stopThreads sends SIGSTOP to each running thread, and reports whether any was sent. A
// signal to the process goes to its main thread, which may wait milliseconds for a CPU
// while the others run on; a thread that is on a CPU stops them all at once.
func (p *Process) stopThreads(running []int) (signalled bool) {
	for _, id := range running {
		signalled = unix.Tgkill(p.Pid(), id, unix.SIGSTOP) == nil || signalled
	}
	return signalled
}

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

// placeThreads confines stopped threads to the CPUs that wakeOn gives them, until free is called.
func (p *Process) placeThreads(running []int, core int) (free func()) {
	cpus := allowedCPUs()
	starts := wakeOn(len(running), cpus, core)
	var allowed unix.CPUSet
	if len(starts) == 0 || unix.SchedGetaffinity(running[0], &allowed) != nil || allowed.Count() != len(cpus) {
		return func() {}
	}
	for i, id := range running {
		_ = unix.SchedSetaffinity(id, cpuSet(starts[i:i+1]))
	}
	// All threads, since one of those may have started another meanwhile.
	return func() { _ = p.Pin(cpus) }
}

// wakeOn gives each thread a CPU for the moment of waking, or none where the
// kernel chooses better.
//
// Left alone, the kernel keeps a single thread on its last CPU, which may be slower
// than the other variant's for a whole round. When the threads need every CPU, it avoids
// the caller's, so two share one for some milliseconds. For counts in between, the
// kernel does better, since it knows which CPUs share a core.
func wakeOn(threads int, cpus []int, core int) (starts []int) {
	if len(cpus) < 2 || 1 < threads && threads < len(cpus) {
		return nil
	}
	for i := range threads {
		starts = append(starts, cpus[(core+i)%len(cpus)])
	}
	return starts
}

// runnable lists the threads that are on a CPU or waiting for one.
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

// readThread returns the start of one of a thread's files, or nothing if the thread is gone.
func (p *Process) readThread(id int, name string, buf []byte) []byte {
	return readSmall(fmt.Sprintf("/proc/%d/task/%d/%s", p.Pid(), id, name), buf)
}
