package provision

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/postgres"
)

const databasePlaceholder = "{db}"

// Lease is one process's database and placeholder values. DatabaseCPU and Release may be called on nil.
type Lease struct {
	// Env is added to the process's environment.
	Env []string
	// Fill replaces {db}, and the caller's own placeholders, in an argument or a
	// variable. A line for a shell needs FillShell.
	Fill *strings.Replacer

	database *postgres.Database
	release  sync.Once
}

func newLease(database *postgres.Database, placeholders ...string) *Lease {
	l := &Lease{database: database}
	if database != nil {
		l.Env, placeholders = database.Env(), slices.Concat(placeholders, []string{databasePlaceholder, database.Address()})
	}
	l.Fill = strings.NewReplacer(placeholders...)
	return l
}

// Lease clones the template and runs Before, for a process that will run in dir with env.
// placeholders are pairs such as "{port}", "8080". It may be called from several goroutines.
func (s *Source) Lease(ctx context.Context, dir string, env []string, placeholders ...string) (_ *Lease, err error) {
	if s == nil {
		return newLease(nil, placeholders...), nil
	}
	var database *postgres.Database
	if s.template != nil {
		if database, err = s.template.Clone(ctx); err != nil {
			return nil, err
		}
		if s.spec.Log != nil && database.ThrowAway() {
			_, _ = fmt.Fprintf(s.spec.Log, "throw-away PostgreSQL: %s='%s'\n", postgres.AddressEnv, database.Address())
		}
	}
	l := newLease(database, placeholders...)
	if s.spec.Before == "" {
		return l, nil
	}
	if err := l.run(ctx, "--before", s.spec.Before, dir, env); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

// DatabaseCPU is the processor time that PostgreSQL has spent on this process's database,
// or false where that cannot be seen. It never falls, and is cheap enough for every slice.
//
// A connection that ends between two calls counts in full only if no other lease
// was asked in between.
func (l *Lease) DatabaseCPU() (time.Duration, bool) {
	if l == nil || l.database == nil {
		return 0, false
	}
	return l.database.CPU()
}

// Release drops the database, once the process has ended.
func (l *Lease) Release() {
	if l != nil && l.database != nil {
		l.release.Do(l.database.Drop)
	}
}
