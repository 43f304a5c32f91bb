package proc

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// TestOnATerminal is the program that TestPromptFails gives a terminal.
func TestOnATerminal(t *testing.T) {
	if os.Getenv("HELPER") == "" {
		t.Skip("run by TestPromptFails")
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	frozen := start(t, Shell("kill -STOP $$"))
	for line, want := range map[string]error{
		"read secret </dev/tty":              ErrTerminal,
		"stty -echo </dev/tty":               ErrTerminal,
		"trap : TTIN; head -c 1 /dev/tty; :": ErrTerminal, // only the grandchild stops
		"echo hello >/dev/tty":               nil,
	} {
		if _, err := Run(ctx, Shell(line)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", line, err)
		}
	}
	if err := frozen.Err(); err != nil {
		t.Errorf("a frozen process: %v", err)
	}
}

func TestPromptFails(t *testing.T) {
	t.Parallel()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer master.Close()
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)); err != nil {
		t.Fatal(err)
	}
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	cmd := helper("TestOnATerminal")
	cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if _, err := Run(t.Context(), cmd); err != nil {
		t.Error(err)
	}
}
