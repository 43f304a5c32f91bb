//go:build unix

package provision

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/usage"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestShared(t *testing.T) {
	for before, want := range map[string]bool{
		"":                     false,
		"rm -rf data":          true,
		"rm -rf {dir}/data":    false,
		`psql "$DB_URL"`:       false,
		`psql "${DB_URL}"`:     false,
		"rm -f ${PORT}.db":     false,
		"rm -rf $PORTAL_STORE": true,
	} {
		equal(t, before, Spec{Before: before}.Shared(), want)
	}
}

func TestEachProcessGetsACloneOfItsSidesTemplate(t *testing.T) {
	p, ctx, dir := newProvider(t), t.Context(), t.TempDir()
	const seed = `CREATE TABLE t AS SELECT :'side' AS side FROM generate_series(1, 5000);
		ALTER DATABASE :DBNAME SET search_path = public, "my schema"`
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module m\n"), 0o600), os.WriteFile(filepath.Join(dir, "seed.sql"), []byte(seed), 0o600)); err != nil {
		t.Fatal(err)
	}
	b := must(build.New(1))
	defer b.Close()
	sides := must(b.Sides(ctx, build.Selection{Dir: dir, Variants: []build.Variant{must(build.ParseVariant("a=SIDE=a")), must(build.ParseVariant("b=SIDE=b"))}}))
	spec := Spec{PostgresInit: "psql -X {db} -v ON_ERROR_STOP=1 -v side=$SIDE -f seed.sql", Before: `psql -X "$DB_URL" -c "INSERT INTO t VALUES ('{port}')"`}

	leases := make([]*Lease, 4)
	var all sync.WaitGroup
	for i := range leases {
		all.Go(func() {
			leases[i] = must(must(p.For(ctx, spec, sides[i%2])).Lease(ctx, dir, nil, "{port}", fmt.Sprint(i)))
		})
	}
	all.Wait()
	equal(t, "templates", len(p.templates), 2)
	for i, l := range leases {
		conn := connect(t, l.Fill.Replace("{db}"))
		equal(t, "rows", ask(conn, "SELECT string_agg(DISTINCT side, ' ') FROM t"), fmt.Sprint(i, " ", sides[i%2].Name))
		equal(t, "setting", ask(conn, "SHOW search_path"), `public, "my schema"`)
		equal(t, "analysed rows", ask(conn, "SELECT reltuples FROM pg_class WHERE relname = 't'"), "5000")
	}
	for _, l := range leases[1:] {
		l.Release() // with a connection still open
	}
	equal(t, "databases left", strings.Count(askOnce(address(leases[0]), listDatabases), "twinlap_"), 3)

	for _, line := range []string{`printf %s {db}`, `printf %s '{db}'`, `printf %s "{db}"`, `db=; printf %s "${db}"{db}`, `printf %s "$(: \' "'"; printf %s {db})"`} {
		equal(t, line, string(must(proc.Run(ctx, proc.Shell(leases[0].FillShell(line))))), address(leases[0]))
	}
}

func TestDatabaseCPUIsThatOfItsOwnBackends(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	source := must(newProvider(t).For(t.Context(), Spec{Postgres: true}, nil))
	busy, idle := must(source.Lease(t.Context(), "", nil)), must(source.Lease(t.Context(), "", nil))
	cpu := func(l *Lease) time.Duration {
		used, ok := l.DatabaseCPU()
		equal(t, "known", ok, true)
		return used
	}
	const work = "DO $$ BEGIN FOR i IN 1..300000 LOOP PERFORM i; END LOOP; END $$"
	ask(connect(t, address(busy)), work)
	open := cpu(busy)
	if open < 20*time.Millisecond {
		t.Fatalf("an open connection used %v", open)
	}

	// No reading sees this backend while it lives.
	pid := askOnce(address(busy), work+"; SELECT pg_backend_pid()")
	eventually(t, "the backend ends", func() bool { _, err := os.Stat("/proc/" + pid); return err != nil })
	if ended := cpu(busy) - open; ended < open/5 {
		t.Errorf("the same work took %v on an open connection, and %v on one that ended", open, ended)
	}
	equal(t, "the other database", cpu(idle), 0)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func TestUsersServer(t *testing.T) {
	newProvider(t)
	admin, host := startUsersServer(t)
	pairs := fmt.Sprintf("host=%s port=5432 dbname=shop user=me password='%s'", host, password)
	asURL := fmt.Sprintf("postgres://%s@/shop?host=%s&port=5432", url.UserPassword("me", password), host)
	shop := connect(t, pairs)
	ask(shop, "CREATE TABLE orders AS SELECT 42")
	databases := askOnce(admin, listDatabases)
	untouched := func(t *testing.T) {
		equal(t, "databases", askOnce(admin, listDatabases), databases)
		equal(t, "the user's tables", ask(shop, "SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public'"), "orders")
		equal(t, "the user's rows", ask(shop, "TABLE orders"), "42")
	}

	for form, server := range map[string]string{"pairs": pairs, "URL": asURL} {
		t.Run(form, func(t *testing.T) {
			p := newProvider(t)
			t.Setenv("DB_URL", server)
			l := must(must(p.For(t.Context(), Spec{PostgresInit: "psql -Xw {db} -c 'CREATE TABLE t AS SELECT 7'"}, nil)).Lease(t.Context(), "", nil))
			equal(t, "rows", ask(connect(t, address(l)), "TABLE t"), "7")
			equal(t, "{db} has the password", strings.Contains(l.Fill.Replace("{db}"), "sesame"), false)
			_, known := l.DatabaseCPU()
			equal(t, "CPU is known", known, false)

			_, err := p.For(t.Context(), Spec{PostgresInit: `echo "$DB_URL $PGPASSWORD"; exit 3`}, nil)
			if text := fmt.Sprint(err); !strings.Contains(text, "--postgres-init failed") || strings.Contains(text, "sesame") {
				t.Errorf("got error %v", err)
			}
			p.Close()
			untouched(t)
		})
	}

	t.Run("killed", func(t *testing.T) {
		holder := exec.CommandContext(t.Context(), os.Args[0])
		holder.Env, holder.Stderr = append(os.Environ(), holderEnv+"=1", "DB_URL="+pairs), os.Stderr
		must(holder.StdinPipe())
		output := bufio.NewReader(must(holder.StdoutPipe()))
		if err := holder.Start(); err != nil {
			t.Fatal(err)
		}
		connect(t, strings.TrimSpace(must(output.ReadString('\n'))))
		if err := holder.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = holder.Wait()
		eventually(t, "its connections and databases go", func() bool {
			return ask(shop, "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'twinlap%'") == "0" && askOnce(admin, listDatabases) == databases
		})
		untouched(t)
	})

	t.Run("mistakes", func(t *testing.T) {
		t.Setenv("TWINLAP_POSTGRES_BIN", t.TempDir())
		for server, want := range map[string]string{
			pairs + " user=weak":           `ALTER ROLE "weak" CREATEDB`,
			pairs + " password=sesame2":    "password authentication failed",
			pairs + " host=" + t.TempDir(): "cannot use the server",
			"password = 'sesame and so on": "not a PostgreSQL address",
			"":                             "install postgresql",
		} {
			t.Setenv("DB_URL", server)
			_, err := new(Provider).For(t.Context(), Spec{Postgres: true}, nil)
			if !usage.Is(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
				t.Errorf("want %q, got error %v", want, err)
			}
		}
		untouched(t)
	})
}
