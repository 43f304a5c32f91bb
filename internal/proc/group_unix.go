//go:build unix

package proc

import (
	"os/exec"
	"strconv"
	"syscall"
)

// group is a process group.
type group struct{ id int }

func startGroup(cmd *exec.Cmd) (*group, error) {
	if err := guard.start(); err != nil {
		return nil, err
	}
	detach(cmd)
	if err := spawn(cmd); err != nil {
		return nil, err
	}
	g := &group{cmd.Process.Pid}
	guard.tell(addGroup, strconv.Itoa(g.id))
	return g, nil
}

// detach gives cmd a group of its own, which the terminal's Ctrl-C does not reach.
func detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
}

func (g *group) terminate() {
	_ = syscall.Kill(-g.id, syscall.SIGTERM)
	// A frozen process cannot act on a signal.
	_ = syscall.Kill(-g.id, syscall.SIGCONT)
}

func (g *group) kill() { killGroup(g.id) }

// release kills what is left of the group, and forgets it.
func (g *group) release() {
	g.kill()
	guard.tell(dropGroup, strconv.Itoa(g.id))
}

func killGroup(id int) { _ = syscall.Kill(-id, syscall.SIGKILL) }

// Shell returns a command that has the system's shell run a command line.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }
