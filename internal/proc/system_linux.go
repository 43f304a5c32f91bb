package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// This file is the Linux counterpart of system_darwin.go.

func waitid(pid, options int) error {
	return unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), options, nil)
}

// cpuClock reads the clock that clock_getcpuclockid(3) names.
func cpuClock(pid int) (time.Duration, error) {
	const schedulerClock = 2 // CPUCLOCK_SCHED counts nanoseconds; the others count ticks
	var now unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now)
	return time.Duration(now.Nano()), err
}

// cpuTimes gives a process's CPU time, and that of the children which it has waited for.
func cpuTimes(pid int) (own, children time.Duration, err error) {
	s, _ := readStat(procDir(pid))
	own, err = cpuClock(pid)
	return own, s.waited, err
}

// groupPids lists the processes in the command's group.
func (p *Process) groupPids() (pids []int) {
	p.tree.contains(func(m *member) bool {
		if m.group == p.Pid() {
			pids = append(pids, m.pid)
		}
		return false
	})
	return pids
}
