package study

import (
	"context"
	"os"

	"github.com/twinlap/twinlap/internal/postgres"
)

// databaseEnv is where a study that needs PostgreSQL finds its address.
const databaseEnv = "DB_URL"

// Database is the PostgreSQL server of a run.
type Database struct {
	// Cluster is nil unless the server was started for this run.
	Cluster *postgres.Cluster
}

// ProvidePostgres sees to it that children find a server in $DB_URL: the user's
// own if that is set, or else a throw-away one. The address travels in the
// environment, which no saved run records.
func ProvidePostgres(ctx context.Context) (Database, error) {
	if os.Getenv(databaseEnv) != "" {
		return Database{}, nil
	}
	cluster, err := postgres.Start(ctx)
	if err != nil {
		return Database{}, err
	}
	return Database{cluster}, os.Setenv(databaseEnv, cluster.URL)
}

// Close removes the server, if it was started for this run.
func (d Database) Close() {
	if d.Cluster != nil {
		d.Cluster.Stop()
	}
}
