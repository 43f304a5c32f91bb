//go:build !linux

package proc

// Sockets cannot be seen on this system.
func (p *Process) Sockets() (Sockets, bool) { return Sockets{}, false }
