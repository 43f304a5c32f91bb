package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/twinlap/twinlap/internal/redact"
)

// session is a short-lived connection of twinlap's own.
type session struct {
	ctx  context.Context
	conn *pgconn.PgConn
}

// session calls work with a connection to a database, or if that is empty, to the
// one in the server's address. Its error holds no secret.
func (s *Server) session(ctx context.Context, database string, work func(session) error) error {
	config := s.config.Copy()
	if database != "" {
		config.Database = database
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		err = work(session{ctx, conn})
		if s.cluster != nil {
			s.cluster.ledger.CPU("") // read the ledger now, so that this backend's time is not charged to a database
		}
		_ = conn.Close(ctx)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errors.New(redact.Known(err.Error()))
}

// query returns the values of all rows, one after another.
func (c session) query(sql string, args ...string) (values []string, err error) {
	parameters := make([][]byte, len(args))
	for i, arg := range args {
		parameters[i] = []byte(arg)
	}
	result := c.conn.ExecParams(c.ctx, sql, parameters, nil, nil, nil).Read()
	for _, row := range result.Rows {
		for _, value := range row {
			values = append(values, string(value))
		}
	}
	return values, result.Err
}

func (c session) exec(sql string, args ...string) error {
	_, err := c.query(sql, args...)
	return err
}

// release is the server's major version.
func (c session) release() (major int) {
	_, _ = fmt.Sscanf(c.conn.ParameterStatus("server_version"), "%d", &major) // unknown counts as old
	return major
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
