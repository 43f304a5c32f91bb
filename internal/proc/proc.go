// Package proc starts, pins, freezes, accounts for and reaps child processes.
// No child, nothing else in its process group and no temporary folder outlives
// this program, however it ends.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Process is a started command together with everything that it starts. Once
// the command itself exits, the rest is killed.
type Process struct {
	cmd      *exec.Cmd
	began    time.Time
	output   excerpt
	pipes    *pipes
	reaped   chan struct{} // closed when cmd.ProcessState is set
	done     chan struct{}
	err      error
	tree     *tree
	groupCPU groupCPU

	usedTerminal atomic.Bool

	mu    sync.Mutex
	group *group // nil once its number may belong to somebody else
}

// ErrTerminal is the error of a command that was killed for using the terminal.
var ErrTerminal = errors.New("it tried to use the terminal, as for a password prompt, which it cannot do here; give it what it asks for in a file or the environment")

// Start runs cmd in a process group of its own, on all the CPUs allowed to this
// program. Output that the caller has not redirected is kept for Output.
//
// Start takes over cmd.Wait, which closes the pipes of cmd.StdoutPipe: to read
// a child's output to its end, pass a writer or one end of an os.Pipe.
func Start(cmd *exec.Cmd) (*Process, error) { return startWaiting(cmd, (*Process).wait) }

// startWaiting is Start with a custom function to reap the command. The rest of the
// group is killed only after wait returns.
func startWaiting(cmd *exec.Cmd, wait func(*Process) error) (*Process, error) {
	p := &Process{cmd: cmd, reaped: make(chan struct{}), done: make(chan struct{})}
	out, err := drain(cmd, &p.output)
	if err != nil {
		return nil, err
	}
	p.pipes, p.began = out, time.Now()
	p.group, err = startGroup(cmd)
	out.started()
	if err != nil {
		out.wait()
		return nil, err
	}
	p.tree = newTree(p.Pid())
	go p.watchTerminal()
	go func() {
		if p.err = wait(p); p.usedTerminal.Load() {
			p.err = ErrTerminal
		}
		close(p.reaped)
		p.mu.Lock()
		p.group.release()
		p.group = nil
		p.mu.Unlock()
		out.wait()
		close(p.done)
	}()
	return p, nil
}

// Error is the failure of a command, with what the command printed.
type Error struct {
	Program string
	Err     error
	Output  string
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", e.Program, e.Err, e.Output))
}

func (e *Error) Unwrap() error { return e.Err }

// Run runs cmd to its end and returns its standard output, unless the caller
// has redirected that. A command that fails gives an *Error; one that ctx ends
// is killed, and gives the context's error.
func Run(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	p, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Kill()
		return nil, ctx.Err()
	}
	if p.err != nil {
		var printed excerpt
		_, _ = printed.Write(stdout.Bytes())
		output := strings.TrimSpace(printed.String() + "\n" + p.Output())
		return stdout.Bytes(), &Error{Program: filepath.Base(cmd.Path), Err: p.err, Output: output}
	}
	return stdout.Bytes(), nil
}

// Pid is the command's process ID, which on Unix is also that of its group.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed when the command has exited and its output has been read. A
// frozen process has not exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is how the command ended; it is nil until Done is closed.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Output is what the command has printed so far, without secrets, and without
// the middle if long.
func (p *Process) Output() string { return p.output.String() }

// Stop asks the group to end, kills it after grace, and waits for Done.
func (p *Process) Stop(grace time.Duration) {
	p.signal((*group).terminate)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// Kill ends the group at once, frozen or not, and waits for Done.
func (p *Process) Kill() {
	p.signal((*group).kill)
	<-p.done
}

func (p *Process) signal(send func(*group)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		send(p.group)
	}
}

// CPU is the processor time that all threads of the command have used, or
// false where that cannot be seen. A thread that is on a CPU at this moment may
// be behind by one scheduler tick. After the command's exit the time is known
// on every system, and on Unix includes the children that it waited for.
func (p *Process) CPU() (time.Duration, bool) {
	select {
	case <-p.reaped:
	default:
		if used, err := cpuClock(p.Pid()); err == nil || errors.Is(err, errors.ErrUnsupported) {
			return used, err == nil
		}
		// The clock disappears when the process is reaped, just before p.reaped is closed.
		select {
		case <-p.reaped:
		case <-time.After(time.Second):
			return 0, false
		}
	}
	state := p.cmd.ProcessState
	if state == nil {
		return 0, false
	}
	return state.UserTime() + state.SystemTime(), true
}
