package proc

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// TestSelfStopping is the program that TestSuspended resumes.
func TestSelfStopping(t *testing.T) {
	if os.Getenv("HELPER") == "" {
		t.Skip("run by TestSuspended")
	}
	Suspended()
	runtime.LockOSThread()
	if err := syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	fmt.Println(int64(Suspended()))
}

func TestSuspended(t *testing.T) {
	t.Parallel()
	p := start(t, helper("TestSelfStopping"))
	eventually(t, "it has stopped", func() bool { return stopSignal(p.Pid()) == syscall.SIGSTOP })
	const pause = ShortestSuspend + beatInterval
	time.Sleep(pause)
	if err := syscall.Kill(p.Pid(), syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	<-p.Done()
	var got time.Duration
	if _, err := fmt.Sscan(p.Output(), &got); err != nil || got < pause {
		t.Errorf("stopped for %v, it says %q", pause, p.Output())
	}
}
