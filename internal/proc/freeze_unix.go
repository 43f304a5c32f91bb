//go:build unix

package proc

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// CanFreeze reports whether Freeze and Thaw work on this system.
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
	signalled := p.stopThreads(f.running) || p.cmd.Process.Signal(unix.SIGSTOP) == nil
	if f.At = time.Now(); signalled {
		p.await(unix.WSTOPPED | unix.WEXITED)
	}
	f.Stopped, f.threads = time.Now(), p.threadTimes(threads)
	return f
}

// Thaw resumes a frozen command. Where threads can be placed, the busiest (see Rank)
// starts on CPUs()[core], and is free to move from there.
func (p *Process) Thaw(f Frozen, core int) {
	defer p.placeThreads(f.running, core)()
	_ = p.cmd.Process.Signal(unix.SIGCONT)
}

// ThreadTimes reads the times of the command's threads, where they can be seen.
func (p *Process) ThreadTimes() ThreadTimes { return p.threadTimes(p.threads()) }

// await waits until the command is in one of the states, and leaves an exit for cmd.Wait to collect.
func (p *Process) await(states int) {
	for errors.Is(waitid(p.Pid(), states|unix.WNOWAIT), unix.EINTR) {
		continue
	}
}
