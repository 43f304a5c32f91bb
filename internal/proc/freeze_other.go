//go:build !linux

package proc

// CanFreeze reports whether Freeze, Thaw and Runnable work on this system.
const CanFreeze = false

// Freeze does nothing on this system.
func (p *Process) Freeze() {}

// Thaw does nothing on this system.
func (p *Process) Thaw() {}

// Runnable cannot see threads on this system.
func (p *Process) Runnable(int) int { return 0 }
