package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// cpuName is the processor's model, where the system tells it.
func cpuName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }

// enableControlCodes asks the console to obey them, which it does only on request.
func enableControlCodes(f *os.File) bool {
	console := windows.Handle(f.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
