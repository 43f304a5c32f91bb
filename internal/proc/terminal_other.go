//go:build !linux

package proc

// watchTerminal has nothing to do: no child is stopped for using the terminal here.
func (p *Process) watchTerminal() {}
