//go:build !linux

package proc

import "time"

type tree struct{}

func newTree(int) *tree { return nil }

// TreeCPU is the processor time of the command's group, or false where that cannot be seen.
func (p *Process) TreeCPU() (time.Duration, bool) { return p.groupCPU.read(p) }

// TreeBusy cannot see threads on this system.
func (p *Process) TreeBusy() bool { return false }

// TreePids lists the processes of the command's group, where they can be seen.
func (p *Process) TreePids() []int { return p.groupPids() }

// TreePeak cannot see memory on this system.
func (p *Process) TreePeak() float64 { return 0 }

func (p *Process) wait() error { return p.cmd.Wait() }
