//go:build !linux

package proc

import "time"

// CanFreeze reports whether Freeze, Thaw and Runnable work on this system.
const CanFreeze = false

// Freeze does nothing on this system.
func (p *Process) Freeze() Frozen { return Frozen{At: time.Now()} }

// Thaw does nothing on this system.
func (p *Process) Thaw(Frozen, int) {}

// Runnable cannot see threads on this system.
func (p *Process) Runnable() []int { return nil }

// ThreadTimes cannot see threads on this system.
func (p *Process) ThreadTimes() ThreadTimes { return nil }
