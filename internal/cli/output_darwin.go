package cli

import (
	"os"
	"syscall"
)

// cpuName is the processor's model, where the system tells it.
func cpuName() string {
	name, _ := syscall.Sysctl("machdep.cpu.brand_string")
	return name
}

func enableControlCodes(*os.File) bool { return true }
