package proc

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// await reaps the command, after reading the /proc files that reaping removes.
func (u *Usage) await(p *Process) error {
	p.pipes.widen()
	dir := procDir(p.Pid())
	// Once it has exited, only root may open this.
	counts, _ := os.Open(dir + "/io")
	defer counts.Close()
	p.await(unix.WEXITED)
	u.Ended = time.Now()

	var buf [4096]byte
	var ran, read int64
	_, _ = fmt.Sscan(string(readSmall(dir+"/schedstat", buf[:])), &ran, &u.Queued)
	n, _ := counts.Read(buf[:])
	_, ioErr := fmt.Sscanf(string(buf[:n]), "rchar: %d\nwchar: %d", &read, &u.Written)
	// Any child has page faults, however little time it takes.
	const childFaults = 8 // the index of cminflt among the fields after the name
	stat := readSmall(dir+"/stat", buf[:])
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	childless := len(fields) > childFaults && parseInt(fields[childFaults]) == 0

	err := p.wait()
	u.Left = groupExists(p.Pid())
	u.Lone = ioErr == nil && childless && !u.Left
	if state := p.cmd.ProcessState; state != nil {
		u.notePeak(int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10) //nolint:unconvert // it has 32 bits on some systems
	}
	return err
}

// widen enlarges the pipes, so that a command that prints a lot does not block on them.
func (p *pipes) widen() {
	const mostUnprivileged = 1 << 20
	for _, r := range p.readers {
		if conn, err := r.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, mostUnprivileged) })
		}
	}
}

// notePeak keeps a peak only if it is the command's own. A child shares this program's
// memory until it calls exec, and the kernel counts our peak as its first.
func (u *Usage) notePeak(peak int64) {
	// The kernel sums its per-CPU page counters lazily, so our own peak may read low.
	const slack = 2 << 20
	own := peakResident(os.Getpid())
	if u.Floor = own + slack; own > 0 && peak > u.Floor {
		u.Peak = peak
	}
}

// Stopped reports whether Freeze stopped the command; it is false if it had already exited.
func (t *Timed) Stopped() bool {
	s, ok := readStat(procDir(t.Pid()))
	return ok && s.state == 'T'
}
