package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// The watchdog is this program run again with watchdogEnv set. It reads what to
// clean up from a pipe, and cleans up when the pipe closes, which happens however
// the parent ends.
const watchdogEnv = "TWINLAP_WATCHDOG"

// The orders that a watchdog takes, each followed by a quoted ID, path or chore.
const (
	addGroup  = "+group"
	dropGroup = "-group"
	addDir    = "+dir"
	dropDir   = "-dir"
	addChore  = "+chore"
	dropChore = "-chore"
)

// Taking over here, and not in main, gives test binaries a watchdog too.
func init() {
	if os.Getenv(watchdogEnv) != "" {
		signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
		watch(os.Stdin)
		// os.Exit would have a race-detecting binary sleep for a second.
		syscall.Exit(0)
	}
}

func watch(orders io.Reader) {
	groups, dirs, chores := make(map[string]bool), make(map[string]bool), make(map[string]bool)
	for lines := bufio.NewScanner(orders); lines.Scan(); {
		var order, subject string
		if _, err := fmt.Sscanf(lines.Text(), "%s %q", &order, &subject); err != nil {
			continue // cut short by the parent's death
		}
		switch order {
		case addGroup:
			groups[subject] = true
		case dropGroup:
			delete(groups, subject)
		case addDir:
			dirs[subject] = true
		case dropDir:
			delete(dirs, subject)
		case addChore:
			chores[subject] = true
		case dropChore:
			delete(chores, subject)
		}
	}
	for group := range groups {
		if id, err := strconv.Atoi(group); err == nil && id > 1 {
			killGroup(id)
		}
	}
	for dir := range dirs {
		_ = RemoveAll(dir)
	}
	for chore := range chores {
		runChore(chore)
	}
}

// watchdog is the parent's handle on the watchdog process.
type watchdog struct {
	mu     sync.Mutex
	cmd    *exec.Cmd
	orders io.WriteCloser
}

var guard watchdog

// start makes sure that the watchdog runs.
func (w *watchdog) start() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		return nil
	}
	self, err := executable()
	if err != nil {
		return fmt.Errorf("start the clean-up process: %w", err)
	}
	cmd := &exec.Cmd{Path: self, Args: []string{"watchdog"}, Env: append(os.Environ(), watchdogEnv+"=1")}
	detach(cmd)
	orders, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the clean-up process: %w", err)
	}
	w.cmd, w.orders = cmd, orders
	return nil
}

func executable() (string, error) {
	if runtime.GOOS == "linux" {
		// This works for a binary that has been replaced, and gives the watchdog a
		// name of its own, so that killing twinlap by name spares it.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (w *watchdog) tell(order, subject string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		// Should somebody have killed the watchdog, an orderly exit still cleans up.
		_, _ = fmt.Fprintf(w.orders, "%s %q\n", order, subject)
	}
}

// Shutdown cleans up whatever is left, and waits for that. Without it the same
// happens a moment after the program has ended.
func Shutdown() {
	guard.mu.Lock()
	defer guard.mu.Unlock()
	if guard.cmd != nil {
		_ = guard.orders.Close()
		_ = guard.cmd.Wait()
		guard.cmd = nil
	}
}
