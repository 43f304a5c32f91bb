package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Database is one that this run has made.
type Database struct {
	server *Server
	name   string
	// settings are those from ALTER DATABASE, as NAME=VALUE. PostgreSQL leaves them out of a copy.
	settings []string
}

// Create makes an empty database.
func (s *Server) Create(ctx context.Context) (*Database, error) {
	// Unlike template1, template0 accepts no connections, which would block the copy.
	return (&Database{server: s, name: "template0"}).Clone(ctx)
}

// Clone makes a copy of a database that has been sealed.
func (d *Database) Clone(ctx context.Context) (*Database, error) {
	clone := &Database{server: d.server, name: d.server.newName()}
	err := d.server.session(ctx, "", func(c session) error {
		create := "CREATE DATABASE " + identifier(clone.name) + " TEMPLATE " + identifier(d.name)
		// This is faster for a large template, but its checkpoints would burden the user's server.
		if d.ThrowAway() && c.release() >= 15 {
			create += " STRATEGY FILE_COPY"
		}
		if err := c.exec(create); err != nil {
			return err
		}
		return c.configure(clone.name, d.settings)
	})
	if err != nil {
		return nil, fmt.Errorf("create a database: %w", err)
	}
	return clone, nil
}

// configure applies settings to a database. It uses set_config and FROM CURRENT, because
// SET would read a list such as search_path as a single item.
func (c session) configure(database string, settings []string) error {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if err := errors.Join(c.exec("BEGIN READ WRITE"), c.exec("SELECT set_config($1, $2, true)", name, value),
			c.exec("ALTER DATABASE "+identifier(database)+" SET "+identifier(name)+" FROM CURRENT"), c.exec("COMMIT")); err != nil {
			return err
		}
	}
	return nil
}

// Seal makes a database that has been filled ready to be cloned.
func (d *Database) Seal(ctx context.Context) error {
	err := d.server.session(ctx, "", func(c session) (err error) {
		// A database with a connection cannot be copied.
		disconnect := func() error {
			return c.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND usename = session_user", d.name)
		}
		if err := errors.Join(disconnect(), d.server.session(ctx, d.name, session.vacuum)); err != nil {
			return err
		}
		d.settings, err = c.query(`SELECT unnest(setconfig) FROM pg_db_role_setting s JOIN pg_database d ON d.oid = s.setdatabase
			WHERE datname = $1 AND setrole = 0`, d.name)
		return errors.Join(err, c.exec("ALTER DATABASE "+identifier(d.name)+" ALLOW_CONNECTIONS false"), disconnect())
	})
	if err != nil {
		return fmt.Errorf("finish the template database: %w", err)
	}
	return nil
}

// vacuum does once what autovacuum would do to each clone in mid-measurement. It spares
// tables of under ten pages: the planner would go on scanning them as they grow.
func (c session) vacuum() error {
	tables, err := c.query(`SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'm') AND relpersistence <> 't'
		AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
		AND pg_relation_size(oid) >= 10 * current_setting('block_size')::int`)
	if err != nil || len(tables) == 0 {
		return err
	}
	// A regclass comes quoted.
	return errors.Join(c.exec("SET statement_timeout = 0"), c.exec("VACUUM (FREEZE, ANALYZE) "+strings.Join(tables, ", ")))
}

// Address has no password, so it may stand in a command line. Env supplies that.
func (d *Database) Address() string { return readdress(d.server.address, d.name, false) }

// Env is the environment that points a process at the database.
func (d *Database) Env() []string {
	env := []string{AddressEnv + "=" + readdress(d.server.address, d.name, true)}
	if password := d.server.config.Password; password != "" {
		env = append(env, "PGPASSWORD="+password)
	}
	return env
}

// ThrowAway reports whether the database is in a cluster of twinlap's own.
func (d *Database) ThrowAway() bool { return d.server.cluster != nil }

// CPU is the processor time of the database's backends, or false where that cannot be seen.
func (d *Database) CPU() (time.Duration, bool) {
	if !d.ThrowAway() {
		return 0, false
	}
	return d.server.cluster.ledger.CPU(d.name)
}

// Drop removes the database, whoever is connected. Should that fail, Server.Close does it.
func (d *Database) Drop() {
	ctx, cancel := context.WithTimeout(context.Background(), dropTimeout)
	defer cancel()
	_ = d.server.session(ctx, "", func(c session) error { return c.drop(d.name) })
}

// backendDatabase reads a title such as "postgres: USER DATABASE [local] idle". A process
// that has just started has no title yet, and a parallel worker's names no database.
func backendDatabase(title string) (name string, known bool) {
	words := strings.Fields(title)
	if len(words) < 2 || words[0] != "postgres:" || words[1] == "parallel" {
		return "", false
	}
	if len(words) > 2 && strings.HasPrefix(words[2], namePrefix) {
		return words[2], true
	}
	return "", true
}
