package proc

import (
	"io"
	"os/exec"
	"strings"
	"time"
)

// Usage is what a command took, from its start to its exit.
type Usage struct {
	Began, Ended time.Time
	// CPU includes, on Unix, the descendants that were waited for.
	CPU time.Duration
	// Queued is how long its first thread was ready but had no CPU, where that is known.
	Queued time.Duration
	// Peak is the most memory that any one of its processes held, in bytes, or zero if
	// that is unknown. A peak of Floor or less cannot be told from twinlap's own.
	Peak, Floor int64
	// Lone is set if it is known to have had no children. Written is then how many
	// bytes it wrote to anything but its standard output and error.
	Lone    bool
	Written int64
	// Left is set if a process of its group outlived it, and had to be killed.
	Left bool
}

// Wall is the time on the clock.
func (u Usage) Wall() time.Duration { return u.Ended.Sub(u.Began) }

// Timed is a process whose usage is recorded.
type Timed struct {
	*Process
	usage  Usage
	stdout excerpt
}

// StartTimed is Start for a command that is measured as a whole. Its standard
// output is a pipe, which is copied to stdout.
func StartTimed(cmd *exec.Cmd, stdout io.Writer) (t *Timed, err error) {
	t = new(Timed)
	cmd.Stdout = io.MultiWriter(stdout, &t.stdout)
	t.Process, err = startWaiting(cmd, func(p *Process) error {
		err := t.usage.await(p)
		t.usage.Began = p.began
		if state := cmd.ProcessState; state != nil {
			t.usage.CPU = state.UserTime() + state.SystemTime()
		}
		return err
	})
	return t, err
}

// Usage waits for Done.
func (t *Timed) Usage() Usage {
	<-t.done
	u := t.usage
	u.Written -= t.stdout.total + t.output.total
	return u
}

// Output is the standard output so far, and then the standard error.
func (t *Timed) Output() string {
	return strings.TrimSpace(t.stdout.String() + "\n" + t.Process.Output())
}
