//go:build !linux && !darwin

package proc

import "time"

func (u *Usage) await(p *Process) error {
	err := p.wait()
	u.Ended = time.Now()
	return err
}

// Stopped is always false: timed commands are not frozen on this system.
func (t *Timed) Stopped() bool { return false }
