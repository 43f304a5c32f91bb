//go:build unix && !linux

package gobench

import (
	"os"
	"os/exec"
)

// inherit passes the pipes to cmd, and returns their numbers there.
func inherit(cmd *exec.Cmd, orders, answers *os.File) (*sharedClock, string, error) {
	cmd.ExtraFiles = []*os.File{orders, answers}
	return nil, "3 4", nil
}
