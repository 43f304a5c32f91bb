package proc

import (
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// spawner runs functions on a thread that never ends and is never pinned. A
// child inherits the CPUs of the thread that forks it, and gets its Pdeathsig
// when that thread exits, even if the program goes on.
var spawner = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

func spawn(cmd *exec.Cmd) error {
	// This kills the child if we die before the watchdog has been told of it.
	if cmd.SysProcAttr.Pdeathsig == 0 {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	}
	started := make(chan error)
	spawner() <- func() { started <- cmd.Start() }
	return <-started
}
