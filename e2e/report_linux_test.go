package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/twinlap/twinlap/internal/result"
)

// onTerminal runs twinlap on a pseudo-terminal of 30 columns, and returns all
// that it wrote there.
func onTerminal(t *testing.T, env []string, args ...string) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	skipWithout(t, err)
	defer screen.Close()
	fd := int(screen.Fd())
	skipWithout(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	skipWithout(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 30}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	skipWithout(t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	skipWithout(t, err)

	cmd := twinlapCommand(t, args...)
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	cmd.Stdout, cmd.Stderr = terminal, terminal
	err = cmd.Start()
	terminal.Close()
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := io.ReadAll(screen) // It ends in an error, once the other side has closed.
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, shown)
	}
	return string(shown)
}

func TestReportIsColouredOnlyWhereWanted(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		shown := onTerminal(t, []string{setting}, "report", filepath.Join(sampleRuns(t), "study.json"))
		if strings.Contains(shown, "\x1b") != want {
			t.Errorf("with %s, want colour %t:\n%q", setting, want, shown)
		}
	}
}

func TestReportProgressStaysOnOneLine(t *testing.T) {
	t.Parallel()
	shown := onTerminal(t, []string{"NO_COLOR=1"}, "load", "-c", "1", "--rate", "20", "-d", "2s", okServer(t))
	progress, _, erased := strings.Cut(shown, "\r\x1b[KGET ")
	if !erased || !regexp.MustCompile(`^(\r[^\r\n\x1b]{0,29}\x1b\[K)*$`).MatchString(progress) {
		t.Errorf("the status wrapped, or was left on the screen:\n%q", shown)
	}
}

func TestReportOfAKilledRunHoldsWhatHadFinished(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, `
-- go.mod --
module example.com/killed
-- killed_test.go --
package killed

import "testing"

var sink uint64

func spin(n int) func(*testing.B) {
	return func(b *testing.B) {
		for i := 0; i < b.N*n; i++ {
			sink = sink*31 + 1
		}
	}
}

func BenchmarkDecided(b *testing.B) {
	b.Run("impl=short", spin(100))
	b.Run("impl=long", spin(2000))
}

func BenchmarkEndless(b *testing.B) {
	b.Run("impl=a", spin(100))
	b.Run("impl=b", spin(100))
}
`)
	cmd := twinlapCommand(t, "bench", "--by", "impl", "--margin", "0.001%", "--budget", "5m", "--out", "out")
	cmd.Dir = dir
	p, wait := startCommand(t, cmd)
	eventually(t, "a verdict is saved", func() bool {
		run, err := result.Read(filepath.Join(dir, "out", "run.json"))
		return err == nil && len(run.Comparisons) > 0 && run.Comparisons[0].Verdict == result.Slower
	})
	p.Kill()
	wait()
	if text := runTwinlap(t, dir, "report", "out").wantCode(t, 0).stdout; !strings.Contains(text, "x slower than short") || !strings.Contains(text, "Interrupted") {
		t.Errorf("the killed run reads:\n%s", text)
	}
}
