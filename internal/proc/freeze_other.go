//go:build !linux

package proc

import "time"

// CanFreeze reports whether Freeze, Thaw and Runnable work on this system.
const CanFreeze = false

// Freeze does nothing on this system.
func (p *Process) Freeze() (at time.Time, busy bool) { return time.Now(), false }

// Thaw does nothing on this system.
func (p *Process) Thaw() {}

// Runnable cannot see threads on this system.
func (p *Process) Runnable() int { return 0 }
