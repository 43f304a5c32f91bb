package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestCPU(t *testing.T) {
	busy, idle := start(t, Shell("while :; do :; done")), start(t, Shell("sleep 600"))
	const enough = 100 * time.Millisecond
	eventually(t, "it has used some CPU", func() bool {
		used, ok := busy.CPU()
		return ok && used > enough
	})
	if used, ok := idle.CPU(); !ok || used > enough/2 {
		t.Errorf("an idle process has used %v, %t", used, ok)
	}
	busy.Kill()
	if used, ok := busy.CPU(); !ok || used < enough {
		t.Errorf("after its exit it has used %v, %t", used, ok)
	}
}

// TestIdleThreads is the program that TestPin pins.
func TestIdleThreads(t *testing.T) {
	if os.Getenv("IDLE_THREADS") == "" {
		t.Skip("run by TestPin")
	}
	fmt.Println("ready")
	time.Sleep(patience)
}

func TestPin(t *testing.T) {
	cpus := CPUs()
	if len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	last := cpus[len(cpus)-1]
	only := fmt.Sprintf("Cpus_allowed_list:\t%d\n", last)
	cmd := exec.Command(os.Args[0], "-test.run=^TestIdleThreads$")
	cmd.Env = append(os.Environ(), "IDLE_THREADS=1")

	// The child must neither inherit the pin of the thread that asked for it,
	// nor die with that thread.
	var p *Process
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := PinThread([]int{last})
		if err == nil {
			p, err = Start(cmd)
		}
		started <- err
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	eventually(t, "it is ready", func() bool { return p.Output() != "" })

	count := func() (pinned, threads int) {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.Pid()))
		for _, file := range files {
			status, _ := os.ReadFile(file)
			pinned += strings.Count(string(status), only)
		}
		return pinned, len(files)
	}
	if pinned, threads := count(); pinned > 0 || threads < 2 {
		t.Fatalf("%d of %d threads are pinned already", pinned, threads)
	}
	if err := p.Pin([]int{last}); err != nil {
		t.Fatal(err)
	}
	if pinned, threads := count(); pinned != threads {
		t.Errorf("%d of %d threads are pinned", pinned, threads)
	}
}
