package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func TestExec(t *testing.T) {
	t.Parallel()
	runScripts(t, "exec")
}

// countTo is a command of one process that only computes. mark tells it from others.
func countTo(n int, mark string) string {
	return fmt.Sprintf(`sh -c 'i=0; while [ $i -lt %d ]; do i=$((i+1)); done' %s`, n, mark)
}

func TestExecSlicesCommandsThatCompute(t *testing.T) {
	o := runTwinlap(t, t.TempDir(), "exec", "--json", "--margin=20%", countTo(30_000, "a"), countTo(90_000, "b")).wantCode(t, 0)
	c := decodeJSON[result.Run](t, o).Comparisons[0]
	// A machine whose speed drifts may have plain runs take over from the slices, but the pilot must not.
	if c.Verdict != result.Slower || c.Mode != "sliced" && !strings.Contains(c.ModeReason, "plain run") && !strings.Contains(c.ModeReason, "when it is paused") {
		t.Errorf("got %s, %s (%s), want slower, sliced", c.Verdict, c.Mode, c.ModeReason)
	}
}

// commandStates lists the state of each process, other than twinlap, whose last argument is mark.
func commandStates(mark string) (states []byte) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		line, _ := os.ReadFile(file)
		stat, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "stat"))
		if _, state, found := strings.Cut(string(stat), ") "); found && strings.HasSuffix(string(line), "\x00"+mark+"\x00") {
			states = append(states, state[0])
		}
	}
	return states
}

func TestExecKilledLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		line  string
		state byte
	}{
		"frozen":     {countTo(60_000, "MARK"), 'T'},
		"grandchild": {"sh -c 'sleep 600; :' MARK & wait", 'S'},
	} {
		t.Run(name, func(t *testing.T) {
			mark := fmt.Sprint(name, os.Getpid())
			line := strings.ReplaceAll(test.line, "MARK", mark)
			cmd := twinlapCommand(t, "exec", "--margin=0.01%", line, line)
			cmd.Dir = t.TempDir()
			_, wait := startCommand(t, cmd)
			eventually(t, "a command is "+name, func() bool { return slices.Contains(commandStates(mark), test.state) })
			if err := cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			wait()
			eventually(t, "no command is left", func() bool { return len(commandStates(mark)) == 0 })
		})
	}
}
