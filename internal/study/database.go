package study

import (
	"context"
	"os"
	"slices"

	"github.com/twinlap/twinlap/internal/postgres"
)

// databaseEnv is where a study that needs PostgreSQL finds its address.
const databaseEnv = "DB_URL"

// Database is the PostgreSQL server of a run, or the lack of one.
type Database struct {
	// Cluster is nil unless the server was started for this run.
	Cluster *postgres.Cluster
	// Missing says why there is no server. That ends no run: the rest goes on.
	Missing error
}

// ProvidePostgres sees to it that children find a server in $DB_URL, if any of
// the files needs one: the user's own if that is set, or else a throw-away one.
// The address travels in the environment, which no saved run records.
func ProvidePostgres(ctx context.Context, files ...*File) (d Database) {
	if os.Getenv(databaseEnv) != "" || !slices.ContainsFunc(files, (*File).needsPostgres) {
		return d
	}
	if d.Cluster, d.Missing = postgres.Start(ctx); d.Missing == nil {
		d.Missing = os.Setenv(databaseEnv, d.Cluster.URL)
	}
	return d
}

// Close removes the server, if it was started for this run.
func (d Database) Close() {
	if d.Cluster != nil {
		d.Cluster.Stop()
	}
}
