package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func helper(test string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+test+"$")
	cmd.Env = append(os.Environ(), "HELPER=1", "SELF="+os.Args[0], "GORACE=atexit_sleep_ms=0")
	return cmd
}

const (
	burnt = 60 * time.Millisecond
	burn  = `"$SELF" -test.run='^TestBurning$'`
)

// TestBurning uses CPU time, says how much, and with STAY set goes to sleep.
func TestBurning(t *testing.T) {
	if os.Getenv("HELPER") == "" {
		t.Skip("run by the tests of TreeCPU")
	}
	var used time.Duration
	for used < burnt {
		used, _ = cpuClock(os.Getpid())
	}
	fmt.Println("used", int64(used))
	if os.Getenv("STAY") != "" {
		time.Sleep(patience)
	}
}

func script(line string) *exec.Cmd {
	cmd := Shell(line)
	cmd.Env = helper("").Env
	return cmd
}

func reported(p *Process) (total time.Duration) {
	for line := range strings.Lines(p.Output()) {
		var used time.Duration
		if _, err := fmt.Sscanf(line, "used %d", &used); err == nil {
			total += used
		}
	}
	return total
}

func TestTreeCPUCountsEndedChildrenOnce(t *testing.T) {
	for _, watched := range []bool{true, false} {
		p := start(t, script(burn+"; ("+burn+"; "+burn+"; :); echo done; kill -STOP $$"))
		var last time.Duration
		read := func() {
			used, ok := p.TreeCPU()
			if !ok || used < last {
				t.Fatalf("got %v, %t after %v", used, ok, last)
			}
			last = used
		}
		eventually(t, "they have ended", func() bool {
			if watched {
				read()
			}
			return strings.HasSuffix(p.Output(), "done")
		})
		if read(); last < reported(p)-2*clockTick {
			t.Errorf("watched %t: got %v, and they used %v", watched, last, reported(p))
		}
		p.Kill()
		read()
		if want, _ := p.CPU(); (last - want).Abs() > time.Millisecond {
			t.Errorf("watched %t: got %v, and the kernel says %v", watched, last, want)
		}
	}
}

func TestTreeCPUCountsThoseThatOutliveTheLeader(t *testing.T) {
	for _, watched := range []bool{true, false} {
		p := start(t, script("export STAY=1; ("+burn+" &); "+burn+" & wait"))
		eventually(t, "both have worked", func() bool { return strings.Count(p.Output(), "used") == 2 })
		if watched {
			eventually(t, "both are counted", func() bool {
				used, _ := p.TreeCPU()
				return used >= reported(p)
			})
		}
		if err := syscall.Kill(p.Pid(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		<-p.Done()
		if used, ok := p.TreeCPU(); !ok || used < reported(p) {
			t.Errorf("watched %t: got %v, %t, and they used %v", watched, used, ok, reported(p))
		}
	}
}

func TestTreeBusy(t *testing.T) {
	p := start(t, Shell("(while :; do :; done) & echo $!; wait"))
	var child int
	eventually(t, "it has a child", func() bool {
		_, err := fmt.Sscan(p.Output(), &child)
		leader, _ := readStat(procDir(p.Pid()))
		return err == nil && leader.state == 'S'
	})
	eventually(t, "it is busy", p.TreeBusy)
	if err := syscall.Kill(child, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is idle", func() bool { return !p.TreeBusy() })
}

func TestBirths(t *testing.T) {
	self, now := os.Getpid(), time.Now()
	for name, c := range map[string]struct {
		births
		latest int
		found  bool
	}{
		"nothing new":      {births{latest: self, looked: now}, self, false},
		"a new ID":         {births{latest: self - 1, looked: now}, self, true},
		"a slow fork":      {births{self, now, []absentID{{self, now, now}}}, self, true},
		"IDs wrapped":      {births{latest: self + 1, looked: now}, 1, true},
		"IDs not shown":    {births{looked: now}, 0, true},
		"a long time away": {births{latest: self}, self, true},
	} {
		if got := slices.Contains(c.next(c.latest, now), self); got != c.found {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func BenchmarkTreeCPU(b *testing.B) {
	cmd := helper("TestBurning")
	cmd.Env = append(cmd.Env, "STAY=1")
	p, err := Start(cmd)
	if err != nil {
		b.Fatal(err)
	}
	defer p.Kill()
	for p.Output() == "" {
		time.Sleep(time.Millisecond)
	}
	for b.Loop() {
		p.TreeCPU()
	}
}
