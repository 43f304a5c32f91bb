//go:build !linux

package proc

// Promptly just runs f on this system.
func Promptly(f func() error) error { return f() }
