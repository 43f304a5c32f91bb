package postgres

import "syscall"

// tempParent is the user's own temporary folder.
const tempParent = ""

// sharedMemory is the only kind that PostgreSQL has here.
const sharedMemory = "windows"

// handOver has nothing to do: the server runs as the user.
func handOver(string) (syscall.SysProcAttr, error) { return syscall.SysProcAttr{}, nil }

// freeOnExit has nothing to do: Windows frees shared memory with its last user.
func freeOnExit(string) {}
