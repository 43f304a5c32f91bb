//go:build unix && !linux

package proc

import "os/exec"

func spawn(cmd *exec.Cmd) error {
	// In a session of its own it fails to open the terminal, where in a background
	// group it would be stopped. Only Linux schedules sessions differently.
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	return cmd.Start()
}
