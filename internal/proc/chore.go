package proc

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// choreEnv names the chore that this program has been run again to do.
const choreEnv = "TWINLAP_CHORE"

// Chore is clean-up that the watchdog cannot do by itself. The watchdog takes over
// before other packages are initialised, so it runs this program once more for it.
type Chore struct{ name string }

// NewChore must be called from a package-level variable's initialiser: in a process
// that was started for this chore, it calls do and exits.
func NewChore(name string, do func(input string)) Chore {
	if os.Getenv(choreEnv) == name {
		if input, err := io.ReadAll(os.Stdin); err == nil {
			do(string(input))
		}
		syscall.Exit(0)
	}
	return Chore{name}
}

// Schedule has the chore done when this program ends, after its children, unless
// cancel is called first. The input travels only through pipes, so it may hold a secret.
func (c Chore) Schedule(input string) (cancel func(), err error) {
	if err := guard.start(); err != nil {
		return nil, err
	}
	order := c.name + " " + input
	guard.tell(addChore, order)
	return func() { guard.tell(dropChore, order) }, nil
}

// runChore runs in the watchdog, after the parent has gone, so it cannot report errors.
func runChore(order string) {
	self, err := executable()
	if err != nil {
		return
	}
	name, input, _ := strings.Cut(order, " ")
	cmd := &exec.Cmd{Path: self, Args: []string{"watchdog"}, Stdin: strings.NewReader(input)}
	cmd.Env = append(os.Environ(), watchdogEnv+"=", choreEnv+"="+name)
	_ = cmd.Run()
}
