// Package postgres makes databases that are gone however this program ends: on the
// user's server, or in a throw-away cluster from the programs that are installed.
// That listens only on a socket in a private folder, so it needs no password.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// startTimeout is ample for a start that usually takes a second.
	startTimeout = 2 * time.Minute
	// stopGrace is how long a client that is still connected may delay the end.
	stopGrace = 2 * time.Second

	user = "twinlap"
	// port only names the socket. It is given so that $PGPORT cannot mislead a client.
	port = "5432"
)

// settings keep the cluster quiet beside a measurement, and inside its folder.
var settings = []string{
	"listen_addresses=",
	"port=" + port,
	"max_connections=1000", // every variant's server has a pool of its own
	"shared_buffers=256MB",
	"fsync=off",
	"autovacuum=off",
	// One side's writes must not bring on a checkpoint in the other's turn, and
	// the one that comes with each drop must not make the next writes dearer.
	"checkpoint_timeout=1d",
	"max_wal_size=4GB",
	"full_page_writes=off",
	"dynamic_shared_memory_type=" + sharedMemory,
}

// Cluster is a running server.
type Cluster struct {
	// URL connects to it as its superuser, and holds no secret.
	URL string

	dir    string
	remove func()
	server *proc.Process
	ledger *proc.Ledger
}

// Start makes a cluster and waits until it accepts connections. The error wraps
// ErrNotInstalled when that is the cause.
func Start(ctx context.Context) (*Cluster, error) {
	bin, err := findPrograms()
	if err != nil {
		return nil, err
	}
	c := new(Cluster)
	if c.dir, c.remove, err = proc.TempDir(tempParent, "twinlap-postgres-"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := c.start(ctx, bin); err != nil {
		c.Stop()
		return nil, fmt.Errorf("PostgreSQL did not start; to use another server, set DB_URL: %w", err)
	}
	c.URL = "postgres:///postgres?" + url.Values{"host": {c.dir}, "port": {port}, "user": {user}, "sslmode": {"disable"}}.Encode()
	return c, nil
}

// Stop ends the server and removes its files.
func (c *Cluster) Stop() {
	if c.server != nil {
		c.server.Stop(stopGrace)
	}
	c.remove()
}

func (c *Cluster) start(ctx context.Context, bin string) error {
	owner, err := handOver(c.dir)
	if err != nil {
		return err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = c.dir, new(owner)
		// The user's PG variables describe some other server.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
		return cmd
	}

	initdb := command("initdb", "--username="+user, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	if _, err := proc.Run(ctx, initdb); err != nil {
		return err
	}
	args := []string{"-k", c.dir}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	if c.server, err = proc.Start(command("postgres", args...)); err != nil {
		return err
	}
	c.ledger = c.server.NewLedger(backendDatabase)
	return c.awaitReady(ctx)
}

// awaitReady reads the server's state from its lock file, as pg_ctl does.
func (c *Cluster) awaitReady(ctx context.Context) error {
	// The numbers of these lines, from 0, are in PostgreSQL's utils/pidfile.h.
	const memoryLine, statusLine = 6, 7
	for {
		text, _ := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid")) // not there at first
		lines := strings.Split(string(text), "\n")
		if len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready" {
			freeOnExit(lines[memoryLine])
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.server.Done():
			return errors.New(c.server.Output())
		case <-time.After(5 * time.Millisecond):
		}
	}
}
