package proc

import (
	"syscall"
	"time"
)

func (u *Usage) await(p *Process) error {
	err := p.wait()
	u.Ended, u.Left = time.Now(), groupExists(p.Pid())
	if state := p.cmd.ProcessState; state != nil {
		u.Peak = state.SysUsage().(*syscall.Rusage).Maxrss // in bytes here
	}
	return err
}

// Stopped is always false: timed commands are not frozen on this system.
func (t *Timed) Stopped() bool { return false }
