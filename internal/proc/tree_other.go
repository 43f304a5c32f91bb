//go:build !linux

package proc

import "time"

type tree struct{}

func newTree(int) *tree { return nil }

// TreeCPU cannot see descendants on this system.
func (p *Process) TreeCPU() (time.Duration, bool) { return 0, false }

// TreeBusy cannot see threads on this system.
func (p *Process) TreeBusy() bool { return false }

// TreePids cannot see descendants on this system.
func (p *Process) TreePids() []int { return nil }

// TreePeak cannot see memory on this system.
func (p *Process) TreePeak() float64 { return 0 }

func (p *Process) wait() error { return p.cmd.Wait() }
