package main

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	selectNow    = `SELECT CAST(now() AS VARCHAR)`
	selectRecord = `SELECT id, random_number FROM ` + table + ` WHERE id = $1`
)

type record struct {
	ID           int32 `json:"id"`
	RandomNumber int32 `json:"randomNumber"`
}

// A store is one way to talk to the database.
type store interface {
	now(ctx context.Context) (string, error)
	// records returns one record for each id, in order. A missing one is an error.
	records(ctx context.Context, ids []int32) ([]record, error)
	close()
}

type opener func(*pgxpool.Config) (store, error)

// stores holds the values of --store.
var stores = map[string]opener{
	"database-sql": openSQL,
	"pgx":          withPool(func(s pgxStore) store { return s }),
	"batch":        withPool(func(s pgxStore) store { return batchStore{s} }),
	"tuned":        withPool(func(s pgxStore) store { return tunedStore{s} }),
}

// sqlStore makes one round trip for each record, through database/sql.
type sqlStore struct{ db *sql.DB }

func openSQL(config *pgxpool.Config) (store, error) {
	db := stdlib.OpenDB(*config.ConnConfig)
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize) // the default, 2, would reconnect all the time
	return sqlStore{db}, nil
}

func (s sqlStore) now(ctx context.Context) (now string, err error) {
	err = s.db.QueryRowContext(ctx, selectNow).Scan(&now)
	return now, err
}

func (s sqlStore) records(ctx context.Context, ids []int32) ([]record, error) {
	records := make([]record, len(ids))
	for i, id := range ids {
		if err := s.db.QueryRowContext(ctx, selectRecord, id).Scan(&records[i].ID, &records[i].RandomNumber); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (s sqlStore) close() { _ = s.db.Close() }

// pgxStore makes one round trip for each record, through pgx's own pool.
type pgxStore struct{ pool *pgxpool.Pool }

func withPool(wrap func(pgxStore) store) opener {
	return func(config *pgxpool.Config) (store, error) {
		pool, err := pgxpool.NewWithConfig(context.Background(), config)
		if err != nil {
			return nil, err
		}
		return wrap(pgxStore{pool}), nil
	}
}

func (s pgxStore) now(ctx context.Context) (now string, err error) {
	err = s.pool.QueryRow(ctx, selectNow).Scan(&now)
	return now, err
}

func (s pgxStore) records(ctx context.Context, ids []int32) ([]record, error) {
	records := make([]record, len(ids))
	for i, id := range ids {
		if err := s.pool.QueryRow(ctx, selectRecord, id).Scan(&records[i].ID, &records[i].RandomNumber); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (s pgxStore) close() { s.pool.Close() }

// batchStore sends the same selects in one round trip.
type batchStore struct{ pgxStore }

func (s batchStore) records(ctx context.Context, ids []int32) ([]record, error) {
	records := make([]record, len(ids))
	var batch pgx.Batch
	for i, id := range ids {
		batch.Queue(selectRecord, id).QueryRow(func(row pgx.Row) error {
			return row.Scan(&records[i].ID, &records[i].RandomNumber)
		})
	}
	if err := s.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	return records, nil
}
