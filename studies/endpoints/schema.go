package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// table is all that the study touches, in a schema of its own.
	schema    = "twinlap_endpoints"
	table     = schema + ".world"
	tableRows = 10_000

	// poolSize gives each of the study's ten HTTP connections one to the database,
	// whichever library holds them.
	poolSize = 10
)

// createTable runs as one transaction. Its lock makes servers that start
// together take turns, which IF NOT EXISTS alone does not.
var createTable = fmt.Sprintf(`
	SELECT pg_advisory_xact_lock(hashtext('%[1]s'));
	CREATE SCHEMA IF NOT EXISTS %[1]s;
	DO $$ BEGIN
		IF to_regclass('%[2]s') IS NULL THEN
			CREATE TABLE %[2]s (id integer PRIMARY KEY, random_number integer NOT NULL);
			INSERT INTO %[2]s SELECT id, 1 + floor(random() * %[3]d) FROM generate_series(1, %[3]d) AS id;
			ANALYZE %[2]s;
		END IF;
	END $$`, schema, table, tableRows)

// connect makes sure that the table exists, and opens a store on it.
func connect(url string, open opener) (store, error) {
	if url == "" {
		return nil, errors.New("DB_URL is not set")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own message quotes the URL, which may hold a password.
		return nil, errors.New("DB_URL is not a PostgreSQL connection string, such as postgres://user@host/database")
	}
	config.MaxConns = poolSize

	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, createTable)
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		return nil, fmt.Errorf("creating %s: %w", table, err)
	}
	return open(config)
}
