package proc

import "time"

// CanFreeze reports whether Freeze and Thaw work on this system.
const CanFreeze = false

// Freeze does nothing on this system.
func (p *Process) Freeze() Frozen { return Frozen{At: time.Now()} }

// Thaw does nothing on this system.
func (p *Process) Thaw(Frozen, int) {}

// ThreadTimes cannot see threads on this system.
func (p *Process) ThreadTimes() ThreadTimes { return nil }
