//go:build !linux

package transport

// New returns the fastest Loop that this system has.
func New() (Loop, error) { return NewPortable(), nil }
