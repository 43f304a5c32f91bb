// Package provision gives each process of a server or command what it needs before it
// starts: a database of its own, and whatever the user's --before makes.
package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

// Spec says what each process needs.
type Spec struct {
	// Before is a shell command that runs ahead of each process, in its folder and environment.
	Before string
	// Postgres asks for a fresh database. PostgresInit is a shell command that fills each side's template.
	Postgres     bool
	PostgresInit string
}

// Shared reports whether Before may undo what a running process relies on: whether
// it names nothing that differs from one process to the next.
func (s Spec) Shared() bool {
	return s.Before != "" && !slices.ContainsFunc([]string{"{port}", "{dir}", "{db}", "$PORT", "$DB_URL"}, func(own string) bool { return strings.Contains(s.Before, own) })
}

// Provider holds what all the cases of a run share. The zero value is ready.
type Provider struct{}

// Close removes all that the provider has made.
func (p *Provider) Close() {}

// Source supplies the processes of one side.
type Source struct {
	spec Spec
}

// For does what is needed once for a side.
func (p *Provider) For(_ context.Context, spec Spec, _ *build.Side) (*Source, error) {
	redact.Hide(spec.Before)
	redact.Hide(spec.PostgresInit)
	return &Source{spec: spec}, nil
}

// Lease is what one process has been given. Its methods may be called on nil.
type Lease struct {
	// Env is added to the process's environment.
	Env []string
	// Fill replaces {db}, and the caller's own placeholders.
	Fill *strings.Replacer
}

// Lease gets one process's things ready, for a process that will run in dir with env.
// placeholders are pairs such as "{port}", "8080". It may be called from several goroutines.
func (s *Source) Lease(ctx context.Context, dir string, env []string, placeholders ...string) (*Lease, error) {
	l := &Lease{Fill: strings.NewReplacer(placeholders...)}
	if s.spec.Before == "" {
		return l, nil
	}
	if err := runShell(ctx, "--before", l.Fill.Replace(s.spec.Before), dir, slices.Concat(env, l.Env)); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

// DatabaseCPU is the processor time that PostgreSQL has spent on this process's database,
// or false where that cannot be seen. It never falls, and is cheap enough for every slice.
func (l *Lease) DatabaseCPU() (time.Duration, bool) { return 0, false }

// Release drops the database, once the process has ended.
func (l *Lease) Release() {}

func runShell(ctx context.Context, flag, line, dir string, env []string) error {
	cmd := proc.Shell(line)
	cmd.Dir, cmd.Env = dir, env
	_, err := proc.Run(ctx, cmd)
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s", flag, failed.Err, proc.Quote(redact.Known(failed.Output)))))
	}
	return err
}
