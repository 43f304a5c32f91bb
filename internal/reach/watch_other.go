//go:build !linux

package reach

import (
	"errors"
	"os/exec"
)

// Watch can follow no process on this system.
type Watch struct{}

// Watch returns one that refuses to attach.
func (*Change) Watch(func()) *Watch { return new(Watch) }

// Attach fails.
func (*Watch) Attach(*exec.Cmd) error { return errors.New("watching a process needs Linux") }

// Follow does nothing.
func (*Watch) Follow(int) {}

// Take finds nothing.
func (*Watch) Take() Hits { return Hits{} }

// Close does nothing.
func (*Watch) Close() {}
