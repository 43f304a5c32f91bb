//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const patience = 2 * time.Minute

func start(t *testing.T, cmd *exec.Cmd) *Process {
	t.Helper()
	p, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for begin := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(begin) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// lifeline returns the end of a pipe for a family of processes to inherit, and
// a function that waits until the last of them is gone.
func lifeline(t *testing.T) (*os.File, func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	return w, func() {
		t.Helper()
		w.Close()
		defer r.Close()
		_ = r.SetReadDeadline(time.Now().Add(patience))
		if _, err := io.ReadAll(r); err != nil {
			t.Fatalf("a process has survived: %v", err)
		}
	}
}

func TestRun(t *testing.T) {
	out, err := Run(t.Context(), Shell(`echo "a  b"; echo noise >&2`))
	if string(out) != "a  b\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	_, err = Run(t.Context(), Shell("echo said; echo complained >&2; exit 3"))
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || !strings.HasSuffix(err.Error(), "said\ncomplained") {
		t.Errorf("got %v", err)
	}
	if _, err = Run(t.Context(), exec.Command("twinlap-no-such-program")); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestGrandchildrenGoWithTheChild(t *testing.T) {
	for line, want := range map[string]error{"sleep 600 & touch forked": nil, "sleep 600 & touch forked; wait": context.Canceled} {
		held, allGone := lifeline(t)
		cmd := Shell(line)
		cmd.Dir, cmd.ExtraFiles = t.TempDir(), []*os.File{held}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		ended := make(chan error, 1)
		go func() {
			_, err := Run(ctx, cmd)
			ended <- err
		}()
		eventually(t, "it has a child", func() bool {
			_, err := os.Stat(filepath.Join(cmd.Dir, "forked"))
			return err == nil
		})
		if want != nil {
			cancel()
		}
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("%s: got %v", line, err)
		}
		cancel()
		allGone()
	}
}

func TestStop(t *testing.T) {
	const loop = "; echo ready; while :; do sleep 0.01; done"
	polite, stubborn := start(t, Shell("trap 'echo bye; exit 0' TERM"+loop)), start(t, Shell("trap '' TERM"+loop))
	eventually(t, "both are ready", func() bool { return polite.Output() != "" && stubborn.Output() != "" })

	if err := syscall.Kill(-polite.Pid(), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	select {
	case <-polite.Done():
		t.Fatal("a frozen process counts as ended")
	case <-time.After(50 * time.Millisecond):
	}
	if polite.Stop(patience); polite.Err() != nil || !strings.HasSuffix(polite.Output(), "bye") {
		t.Errorf("a frozen process did not end in good order: %v, %q", polite.Err(), polite.Output())
	}
	if stubborn.Stop(50 * time.Millisecond); !strings.Contains(fmt.Sprint(stubborn.Err()), "killed") {
		t.Errorf("got %v", stubborn.Err())
	}
}

func TestFloodOfOutput(t *testing.T) {
	p := start(t, Shell("echo first; yes | head -c 20000000; echo last >&2"))
	<-p.Done()
	if out := p.Output(); !strings.HasPrefix(out, "first") || !strings.HasSuffix(out, "last") || len(out) > 2*(headBytes+tailBytes) {
		t.Errorf("kept %d bytes: %.20q", len(out), out)
	}
}

func TestExcerptDoesNotDependOnHowWritesAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var e excerpt
		want := ""
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3*tailBytes), 0, 8).Draw(t, "sizes") {
			part := strings.Repeat(string(rune('a'+i)), size)
			_, _ = e.Write([]byte(part))
			want += part
		}
		if lost := len(want) - headBytes - tailBytes; lost > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", want[:headBytes], lost, want[headBytes+lost:])
		}
		if e.String() != want {
			t.Fatalf("got %d bytes, want %d", len(e.String()), len(want))
		}
	})
}

// TestDoomedParent is the program that TestNothingSurvives kills.
func TestDoomedParent(t *testing.T) {
	parent := os.Getenv("DOOMED_IN")
	if parent == "" {
		t.Skip("run by TestNothingSurvives")
	}
	dir, _, err := TempDir(parent, "with \"odd\"\nname")
	if err != nil {
		t.Fatal(err)
	}
	for i, freeze := range []bool{false, true} {
		cmd := Shell(fmt.Sprintf("trap '' HUP; mkdir %d; touch %[1]d/file; chmod 500 %[1]d; sleep 600 & echo ready; wait", i))
		cmd.Dir, cmd.ExtraFiles = dir, []*os.File{os.NewFile(3, "lifeline")}
		p := start(t, cmd)
		eventually(t, "it is ready", func() bool { return p.Output() != "" })
		if freeze {
			_ = syscall.Kill(-p.Pid(), syscall.SIGSTOP)
		}
		defer runtime.KeepAlive(cmd)
	}
	fmt.Println("ready")
	time.Sleep(patience)
}

func TestNothingSurvives(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		parent := t.TempDir()
		held, allGone := lifeline(t)
		cmd := exec.Command(os.Args[0], "-test.run=^TestDoomedParent$")
		cmd.Env, cmd.ExtraFiles = append(os.Environ(), "DOOMED_IN="+parent), []*os.File{held}
		out, err := cmd.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		p := start(t, cmd)
		if line, err := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
			t.Fatalf("got %q, %v", line, err)
		}
		// To the whole group, as a terminal or a CI runner would.
		if err := syscall.Kill(-p.Pid(), sig); err != nil {
			t.Fatal(err)
		}
		allGone()
		eventually(t, "the folder is gone", func() bool {
			left, err := os.ReadDir(parent)
			return err == nil && len(left) == 0
		})
	}
}

func TestShutdownCleansUpAtOnce(t *testing.T) {
	dir, _, err := TempDir(t.TempDir(), "x")
	if err != nil {
		t.Fatal(err)
	}
	// A folder that was given back may be somebody else's by now.
	reused := filepath.Join(t.TempDir(), "reused")
	remove, err := OwnDir(reused)
	if err != nil {
		t.Fatal(err)
	}
	remove()
	if err := os.Mkdir(reused, 0o700); err != nil {
		t.Fatal(err)
	}
	Shutdown()
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the temporary folder: %v", err)
	}
	if _, err := os.Stat(reused); err != nil {
		t.Error(err)
	}
}
