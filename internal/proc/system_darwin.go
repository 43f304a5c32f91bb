package proc

import (
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Neither Go nor x/sys wraps waitid or proc_info on macOS, so this file calls them
// directly. The names in the comments are those of Apple's kernel, xnu.

func waitid(pid, options int) error {
	const byPid = 1     // P_PID
	var info [16]uint64 // siginfo_t has 104 bytes
	if _, _, errno := syscall.Syscall6(syscall.SYS_WAITID, byPid, uintptr(pid), uintptr(unsafe.Pointer(&info)), uintptr(options), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// rusageInfo is rusage_info_v1 of bsd/sys/resource.h. Its times are in Mach ticks.
type rusageInfo struct {
	_                      [16]byte
	user, system           uint64
	_                      [8]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

// ticksPerSecond is 24 million on Apple's processors, and a billion on Intel's.
var ticksPerSecond = sync.OnceValues(func() (uint64, error) { return unix.SysctlUint64("hw.tbfrequency") })

// cpuTimes gives a process's CPU time, and that of the children which it has waited for.
func cpuTimes(pid int) (own, children time.Duration, err error) {
	const pidRusage, version = 9, 1 // PROC_INFO_CALL_PIDRUSAGE, RUSAGE_INFO_V1
	var info rusageInfo
	if _, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, pidRusage, uintptr(pid), version, 0, uintptr(unsafe.Pointer(&info)), 0); errno != 0 {
		return 0, 0, errno
	}
	rate, err := ticksPerSecond()
	tick := float64(time.Second) / float64(rate)
	return time.Duration(float64(info.user+info.system) * tick), time.Duration(float64(info.childUser+info.childSystem) * tick), err
}

func cpuClock(pid int) (time.Duration, error) {
	own, _, err := cpuTimes(pid)
	return own, err
}

// groupPids lists the processes in the command's group.
func (p *Process) groupPids() (pids []int) {
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", p.Pid())
	for i := range members {
		pids = append(pids, int(members[i].Proc.P_pid))
	}
	slices.Sort(pids) // parents first, lest a child that ends meanwhile count twice
	return pids
}
