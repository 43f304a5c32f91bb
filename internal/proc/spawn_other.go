//go:build unix && !linux

package proc

import "os/exec"

func spawn(cmd *exec.Cmd) error {
	// In its own session, a child that opens the terminal gets an error; in a background
	// group it would be stopped. Linux cannot do this: see watchTerminal in terminal_linux.go.
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	return cmd.Start()
}
