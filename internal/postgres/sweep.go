package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// dropTimeout allows for the checkpoint that a drop waits for.
const dropTimeout = 2 * time.Minute

// sweepChore removes a run's databases from the user's server after twinlap has died.
var sweepChore = proc.NewChore("postgres", func(input string) {
	run, address, _ := strings.Cut(input, " ")
	s, err := newServer(address, run)
	if err != nil {
		return
	}
	// The server may be out of connections until it has seen the dead ones go.
	for pause := 100 * time.Millisecond; s.sweep() != nil && pause < 2*time.Second; pause *= 2 {
		time.Sleep(pause)
	}
})

// sweep drops what is left of this run's databases.
func (s *Server) sweep() error {
	ctx, cancel := context.WithTimeout(context.Background(), dropTimeout)
	defer cancel()
	return s.session(ctx, "", func(c session) error {
		// A CREATE DATABASE goes on when its client has gone, and is not listed until it ends.
		for {
			busy, err := c.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE application_name = $1 AND usename = session_user AND pid <> pg_backend_pid()`, s.run)
			if err != nil {
				return err
			} else if len(busy) == 0 {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		names, err := c.query(`SELECT datname FROM pg_database WHERE datname ~ $1`, "^"+s.run+"[0-9]+$")
		for _, name := range names {
			err = errors.Join(err, c.drop(name))
		}
		return err
	})
}

func (c session) drop(name string) error {
	return c.exec("DROP DATABASE IF EXISTS " + identifier(name) + " WITH (FORCE)")
}
