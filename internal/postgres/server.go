package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// AddressEnv names the user's server to twinlap, and a process's database to that process.
const AddressEnv = "DB_URL"

const (
	// namePrefix begins the name of every database that twinlap makes.
	namePrefix     = "twinlap_"
	connectTimeout = 10 * time.Second
)

// Server is where a run makes its databases. It may be used from several goroutines.
type Server struct {
	address string
	config  *pgconn.Config
	// run begins the names of this run's databases, and names its connections.
	run  string
	made atomic.Int64

	// cluster is set for a throw-away cluster, and cancelSweep for the user's server.
	cluster     *Cluster
	cancelSweep func()
}

// Missing says why there is no server to open, or else is nil.
func Missing() error {
	if os.Getenv(AddressEnv) != "" {
		return nil
	}
	_, err := findPrograms()
	return err
}

// Open uses the server that $DB_URL names, or else starts a throw-away cluster.
func Open(ctx context.Context) (*Server, error) {
	run := namePrefix + strings.ToLower(rand.Text()[:20]) + "_"
	if address := os.Getenv(AddressEnv); address != "" {
		return borrow(ctx, address, run)
	}
	cluster, err := Start(ctx)
	if errors.Is(err, ErrNotInstalled) {
		return nil, usage.Mark(err)
	} else if err != nil {
		return nil, err
	}
	s, err := newServer(cluster.URL, run)
	if err != nil {
		cluster.Stop()
		return nil, err
	}
	s.cluster = cluster
	return s, nil
}

func newServer(address, run string) (*Server, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		// The parser's own message quotes the address, and may miss a password in it.
		return nil, usage.Errorf("$DB_URL, with any PG variables and files that it relies on, is not a PostgreSQL address; write it as postgres://USER:PASSWORD@HOST/DATABASE or as 'host=HOST user=USER'")
	}
	redact.Value("password", config.Password)
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// The rest may be for the service's own driver, as pool_max_conns is.
	config.RuntimeParams = map[string]string{"application_name": run, "options": config.RuntimeParams["options"]}
	return &Server{address: address, config: config, run: run}, nil
}

// borrow checks that the user's server will do, and sees to it that it is left as it was.
func borrow(ctx context.Context, address, run string) (*Server, error) {
	s, err := newServer(address, run)
	if err != nil {
		return nil, err
	}
	// A process that reached the user's own database would write to it.
	for _, keepPasswords := range []bool{true, false} {
		if moved, err := pgconn.ParseConfig(readdress(address, run, keepPasswords)); err != nil || moved.Database != run || moved.Host != s.config.Host {
			return nil, usage.Errorf("$DB_URL cannot be pointed at another database; percent-encode the punctuation in its user and password")
		}
	}
	var role []string
	var release int
	err = s.session(ctx, "", func(c session) (err error) {
		release = c.release()
		role, err = c.query(`SELECT current_user, rolsuper OR rolcreatedb FROM pg_roles WHERE rolname = current_user`)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, usage.Errorf("cannot use the server that $DB_URL names; correct it, or unset it to get a throw-away cluster: %w", err)
	case release < 13: // which brought DROP DATABASE WITH (FORCE)
		return nil, usage.Errorf("the server that $DB_URL names is older than PostgreSQL 13; name a newer one, or unset it to get a throw-away cluster")
	case len(role) == 2 && role[1] != "t":
		return nil, usage.Errorf("the role in $DB_URL may not create databases; grant that with ALTER ROLE %s CREATEDB, or unset DB_URL to get a throw-away cluster", redact.Known(identifier(role[0])))
	}
	if s.cancelSweep, err = sweepChore.Schedule(run + " " + address); err != nil {
		return nil, err
	}
	return s, nil
}

// Close removes the throw-away cluster, or else this run's databases.
func (s *Server) Close() {
	if s.cluster != nil {
		s.cluster.Stop()
	} else if s.sweep() == nil { // otherwise the watchdog tries again
		s.cancelSweep()
	}
}

// newName returns names of one length, so that no variant parses a longer address than another.
func (s *Server) newName() string { return fmt.Sprintf("%s%06d", s.run, s.made.Add(1)) }
