//go:build unix

package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// holderEnv makes the test binary start a cluster, print its folder, and wait to be killed.
const holderEnv = "TWINLAP_TEST_HOLD_CLUSTER"

func TestMain(m *testing.M) {
	if os.Getenv(holderEnv) == "" {
		os.Exit(m.Run())
	}
	c, err := Start(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Println(c.dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func requireInstalled(t *testing.T) {
	t.Helper()
	if _, err := findPrograms(); err != nil && os.Getenv("TWINLAP_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// findClient returns psql, which need not be beside the server's programs.
func findClient(t *testing.T) string {
	t.Helper()
	for _, dir := range append(searchPath(), os.Getenv(binEnv)) {
		if path, err := exec.LookPath(filepath.Join(dir, "psql")); err == nil {
			return path
		}
	}
	t.Fatal("PostgreSQL is installed without psql")
	return ""
}

func TestClusterIsPrivateAndGoesWhenStopped(t *testing.T) {
	requireInstalled(t)
	t.Setenv("PGDATA", "/nonexistent")
	t.Setenv("PGPORT", "1")
	c, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()

	psql := exec.CommandContext(t.Context(), findClient(t), "--no-psqlrc", "--no-align", "--tuples-only",
		"--command=SELECT 'addresses:' || current_setting('listen_addresses')", "--dbname="+c.URL)
	if out, err := psql.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "addresses:\n") {
		t.Errorf("it answers %q, error %v", out, err)
	}
	if info, err := os.Stat(c.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("its folder: %v, %v", info, err)
	}
	left := leftovers(t, c.dir)
	c.Stop()
	if what := left(); what != "" {
		t.Errorf("%s is left", what)
	}
}

func TestClusterGoesWhenItsOwnerIsKilled(t *testing.T) {
	requireInstalled(t)
	holder := exec.CommandContext(t.Context(), os.Args[0])
	holder.Env, holder.Stderr = append(os.Environ(), holderEnv+"=1"), os.Stderr
	_, noInput := holder.StdinPipe()
	output, noOutput := holder.StdoutPipe()
	if err := errors.Join(noInput, noOutput, holder.Start()); err != nil {
		t.Fatal(err)
	}
	dir, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	left := leftovers(t, strings.TrimSpace(dir))
	if left() == "" {
		t.Fatal("no cluster is running")
	}

	if err := holder.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = holder.Wait()
	for deadline := time.Now().Add(time.Minute); left() != ""; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is left", left())
		}
	}
}

// leftovers returns a function that names some part of the running cluster in
// dir that still exists. The memory goes only with the last of its processes.
func leftovers(t *testing.T, dir string) func() string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	var key, id int
	if _, err := fmt.Sscan(strings.Split(string(text), "\n")[6], &key, &id); err != nil {
		t.Fatal(err)
	}
	return func() string {
		if _, err := unix.SysvShmCtl(id, unix.IPC_STAT, new(unix.SysvShmDesc)); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EIDRM) {
			return "shared memory, or a process that uses it"
		}
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
		return ""
	}
}

func TestMissingProgramsNameTheInstallCommand(t *testing.T) {
	t.Setenv(binEnv, t.TempDir())
	_, err := Start(t.Context())
	if !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "install postgresql") {
		t.Errorf("got error %v", err)
	}
}

func TestMajorVersion(t *testing.T) {
	for bin, want := range map[string]int{
		"/usr/lib/postgresql/9.6/bin": 9, "/usr/pgsql-17/bin": 17,
		"/opt/homebrew/opt/postgresql@16/bin": 16, "/usr/local/opt/postgresql/bin": 0,
	} {
		if got := majorVersion(bin); got != want {
			t.Errorf("%s: got %d, want %d", bin, got, want)
		}
	}
}
