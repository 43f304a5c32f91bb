package gobench

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// sharedClock is empty, since no child is ever frozen.
type sharedClock struct{}

func (*sharedClock) add(_, _ time.Duration) {}
func (*sharedClock) close()                 {}

// speaksWithin leaves the waiting to the read that follows.
func (*child) speaksWithin(time.Duration) bool { return true }

// inherit passes the pipes to cmd, and returns their handles, which are the same there.
func inherit(cmd *exec.Cmd, orders, answers *os.File) (*sharedClock, string, error) {
	handles := []syscall.Handle{syscall.Handle(orders.Fd()), syscall.Handle(answers.Fd())}
	for _, h := range handles {
		if err := syscall.SetHandleInformation(h, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return nil, "", err
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: handles}
	return nil, fmt.Sprint(uintptr(handles[0]), uintptr(handles[1])), nil
}
