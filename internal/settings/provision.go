package settings

import "github.com/twinlap/twinlap/internal/provision"

// declareProvision adds the flags that say what each process needs before it starts.
func declareProvision(s *Set, spec *provision.Spec) {
	s.StringVar(&spec.Before, "before", "", "run `COMMAND`, untimed, before each process starts")
	s.BoolVar(&spec.Postgres, "postgres", false, "give each process a fresh PostgreSQL database, in $DB_URL and {db}")
	s.StringVar(&spec.PostgresInit, "postgres-init", "", "fill each side's template database with `COMMAND`, once, in that side's checkout; implies --postgres")
	s.mark(opaque, "before", "postgres-init")
}
