//go:build unix

package probe

import (
	"os"
	"os/exec"
)

// handDown lets the child inherit f, and returns the number that it has there.
func handDown(cmd *exec.Cmd, f *os.File) uintptr {
	const standardStreams = 3
	cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	return uintptr(standardStreams + len(cmd.ExtraFiles) - 1)
}
