//go:build linux || darwin

package proc

import "syscall"

func groupExists(id int) bool { return syscall.Kill(-id, 0) == nil }
