package probe

import (
	"os"
	"os/exec"
	"syscall"
)

// handDown lets the child inherit f, and returns the number that it has there.
// The handles of os.Pipe are inheritable.
func handDown(cmd *exec.Cmd, f *os.File) uintptr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, syscall.Handle(f.Fd()))
	return f.Fd()
}
