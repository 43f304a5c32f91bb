package gobench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/reach"
	"github.com/twinlap/twinlap/internal/redact"
)

// command says how to start a test binary.
type command struct {
	path, dir string
	env       []string
	supply    *provision.Source
	// flags are twinlap's, and come before the user's args.
	flags, args []string
	// patience is the longest wait for a line from the binary.
	patience time.Duration
	// watch, if set, records the changed code and files that the process reaches.
	watch *reach.Watch
}

// child is a running test binary and the pipes to its probe.
type child struct {
	*proc.Process
	orders, answers *os.File
	lines           *bufio.Reader
	clock           *sharedClock
	lease           *provision.Lease

	patience time.Duration
	hung     atomic.Bool
	unwatch  func() bool
}

var (
	// errExited means that the test binary exited with status 0.
	errExited = errors.New("the test binary exited early")
	errHung   = errors.New("no progress")
)

// start runs the binary and waits for the probe's first line, which proves that
// the go command did not ignore the overlay.
func (c command) start(ctx context.Context) (*child, error) {
	ch, err := c.spawn(ctx, func(cmd *exec.Cmd, orders, answers *os.File) (*sharedClock, error) {
		clock, files, err := inherit(cmd, orders, answers)
		cmd.Env = append(cmd.Env, probe.BenchEnv+"="+files)
		if err == nil && c.watch != nil {
			err = c.watch.Attach(cmd)
		}
		return clock, err
	})
	if err != nil {
		return nil, err
	}
	if c.watch != nil {
		c.watch.Follow(ch.Pid())
	}
	if _, _, err := ch.read(); err != nil {
		ch.close()
		if errors.Is(err, errExited) {
			err = errors.New("the test binary lacks twinlap's probe: the go command ignored -overlay")
		}
		return nil, err
	}
	return ch, nil
}

// spawn runs the binary, once connect has given it its ends of the pipes.
func (c command) spawn(ctx context.Context, connect func(cmd *exec.Cmd, orders, answers *os.File) (*sharedClock, error)) (*child, error) {
	ch := &child{patience: c.patience}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		closeFiles(theirOrders, orders)
		return nil, err
	}
	ch.orders, ch.answers, ch.lines = orders, answers, bufio.NewReader(answers)

	cmd := exec.Command(c.path, slices.Concat([]string{"-test.run=^$"}, c.flags, c.args)...)
	if ch.lease, err = c.supply.Lease(ctx, c.dir, c.env); err == nil {
		cmd.Dir, cmd.Env = c.dir, slices.Concat(c.env, ch.lease.Env, []string{"PWD=" + c.dir})
		ch.clock, err = connect(cmd, theirOrders, theirAnswers)
	}
	if err == nil {
		ch.Process, err = proc.Start(cmd)
	}
	closeFiles(theirOrders, theirAnswers)
	if err != nil {
		ch.release()
		return nil, err
	}
	ch.unwatch = context.AfterFunc(ctx, ch.Kill)
	return ch, nil
}

// selecting returns the command that runs just the named benchmarks. procs is
// GOMAXPROCS, or zero for the default.
func (c command) selecting(names []string, procs int) command {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	}
	c.flags = []string{"-test.bench=" + strings.Join(patterns, "|")}
	if procs > 0 {
		c.flags = append(c.flags, "-test.cpu="+strconv.Itoa(procs))
	}
	return c
}

// close kills the child if it still runs.
func (c *child) close() {
	c.unwatch()
	c.Kill()
	c.release()
}

func (c *child) release() {
	closeFiles(c.orders, c.answers)
	c.clock.close()
	c.lease.Release()
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// order sends one line. If the child is gone, the next read says why.
func (c *child) order(line string) { _, _ = c.orders.WriteString(line + "\n") }

// read returns the first word of the probe's next line, and the rest. At the
// child's end it returns errExited, or the failure with the child's output.
func (c *child) read() (word, rest string, err error) {
	defer proc.AfterAwake(c.patience, c.giveUp)()
	line, err := c.lines.ReadString('\n')
	if err == nil {
		word, rest, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		return word, rest, nil
	}

	<-c.Done()
	switch {
	case c.hung.Load():
		return "", "", fmt.Errorf("%w for %w", errHung, failure(fmt.Sprintf("%v; if it is that slow and not hung, raise --budget", c.patience), c.Output()))
	case c.Err() != nil:
		return "", "", failure("the test binary failed: "+c.Err().Error(), c.Output())
	}
	return "", "", errExited
}

func (c *child) giveUp() {
	c.hung.Store(true)
	c.Kill()
}

func failure(summary, output string) error {
	return errors.New(strings.TrimSpace(summary + "\n" + redact.Output(output)))
}

// departure is the probe's report that a benchmark's function has returned.
type departure struct {
	name string
	// status is "ran", "parent", "skipped" or "failed".
	status string
	output string
}

func parseDeparture(rest string) (d departure, err error) {
	_, err = fmt.Sscanf(rest, "%q %s %q", &d.name, &d.status, &d.output)
	return d, err
}
