//go:build unix

package provision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/twinlap/twinlap/internal/postgres"
	"github.com/twinlap/twinlap/internal/proc"
)

// holderEnv makes the test binary take leases, say so, and go on taking them until it is killed.
const holderEnv = "TWINLAP_TEST_HOLD_LEASES"

func TestMain(m *testing.M) {
	if os.Getenv(holderEnv) == "" {
		m.Run()
		proc.Shutdown()
		return
	}
	ctx := context.Background()
	source := must(new(Provider).For(ctx, Spec{Postgres: true}, nil))
	fmt.Println(address(must(source.Lease(ctx, "", nil))))
	go func() {
		for range 50 {
			must(source.Lease(ctx, "", nil))
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func address(l *Lease) string { return strings.TrimPrefix(l.Env[0], "DB_URL=") }

func newProvider(t *testing.T) *Provider {
	t.Helper()
	t.Setenv("DB_URL", "")
	_, noClient := exec.LookPath("psql")
	if err := errors.Join(postgres.Missing(), noClient); err != nil && os.Getenv("TWINLAP_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	p := new(Provider)
	t.Cleanup(p.Close)
	return p
}

// connect returns a connection that stays open until the test ends.
func connect(t *testing.T, address string) *pgconn.PgConn {
	conn := must(pgconn.Connect(t.Context(), address))
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// ask returns the first value that the last statement gives, if any.
func ask(conn *pgconn.PgConn, sql string) string {
	results := must(conn.Exec(context.Background(), sql).ReadAll())
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func askOnce(address, sql string) string {
	conn := must(pgconn.Connect(context.Background(), address))
	defer conn.Close(context.Background())
	return ask(conn, sql)
}

const (
	password      = "open sesame&1"
	listDatabases = "SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database"
)

// startUsersServer starts a cluster in which the role "me" needs a password, and owns
// the database "shop". It returns the superuser's address and the socket's folder.
func startUsersServer(t *testing.T) (admin, host string) {
	cluster := must(postgres.Start(t.Context()))
	t.Cleanup(cluster.Stop)
	host = must(url.Parse(cluster.URL)).Query().Get("host")
	if err := os.WriteFile(filepath.Join(host, "data", "pg_hba.conf"), []byte("local all twinlap trust\nlocal all all scram-sha-256\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{
		"SELECT pg_reload_conf()",
		"CREATE ROLE me LOGIN CREATEDB PASSWORD '" + password + "'",
		"CREATE ROLE weak LOGIN PASSWORD '" + password + "'",
		"CREATE DATABASE shop OWNER me",
		"CREATE DATABASE twinlap_aaaaaaaaaaaaaaaaaaaa_000001 OWNER me", // another run's
	} {
		askOnce(cluster.URL, sql)
	}
	return cluster.URL, host
}
