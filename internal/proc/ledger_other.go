//go:build !linux

package proc

import "time"

// Ledger shares out the CPU time of a server's children, on Linux.
type Ledger struct{}

// NewLedger follows nothing on this system.
func (p *Process) NewLedger(func(title string) (name string, known bool)) *Ledger { return new(Ledger) }

// CPU cannot be seen on this system.
func (l *Ledger) CPU(string) (time.Duration, bool) { return 0, false }
