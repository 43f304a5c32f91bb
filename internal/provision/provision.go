// Package provision gives each process of a server or command what it needs before it
// starts: a database of its own, and whatever the user's --before makes.
package provision

import (
	"context"
	"io"
	"regexp"
	"sync"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/postgres"
	"github.com/twinlap/twinlap/internal/redact"
)

// Spec says what each process needs.
type Spec struct {
	// Before is a shell command that runs ahead of each process, in its folder and environment.
	Before string
	// Postgres asks for a fresh database. PostgresInit is a shell command that fills each side's template.
	Postgres     bool
	PostgresInit string
	// Log, unless nil, is told the address of each database in a throw-away cluster.
	Log io.Writer
}

// Database reports whether each process gets one.
func (s Spec) Database() bool { return s.Postgres || s.PostgresInit != "" }

// perProcess matches the placeholders and variables that differ from one process to the next.
var perProcess = regexp.MustCompile(`\{(port|dir|db)\}|\$\{?(PORT|DB_URL)\b`)

// Shared reports whether Before seems to prepare one store for all processes, so that
// running it for one could disturb another.
func (s Spec) Shared() bool { return s.Before != "" && !perProcess.MatchString(s.Before) }

// Provider holds what all the cases of a run share. The zero value is ready.
type Provider struct {
	mu        sync.Mutex
	server    *postgres.Server
	templates map[templateKey]*postgres.Database
}

// templateKey is all that a template's contents depend on.
type templateKey struct {
	side *build.Side
	init string
}

// Close removes all that the provider has made.
func (p *Provider) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		p.server.Close()
		p.server, p.templates = nil, nil
	}
}

// Source supplies the processes of one side. A nil one supplies nothing.
type Source struct {
	spec     Spec
	template *postgres.Database
}

// For does what is needed once for a side. Without a side, PostgresInit runs in this
// program's own folder and environment.
func (p *Provider) For(ctx context.Context, spec Spec, side *build.Side) (_ *Source, err error) {
	redact.Hide(spec.Before)
	redact.Hide(spec.PostgresInit)
	s := &Source{spec: spec}
	if spec.Database() {
		if s.template, err = p.template(ctx, templateKey{side, spec.PostgresInit}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (p *Provider) template(ctx context.Context, key templateKey) (_ *postgres.Database, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if key.init == "" {
		key.side = nil // empty templates are all alike
	}
	if template := p.templates[key]; template != nil {
		return template, nil
	}
	if p.server == nil {
		if p.server, err = postgres.Open(ctx); err != nil {
			return nil, err
		}
		p.templates = map[templateKey]*postgres.Database{}
	}
	template, err := p.server.Create(ctx)
	if err != nil {
		return nil, err
	}
	if err := key.fill(ctx, template); err != nil {
		template.Drop()
		if key.side != nil {
			err = key.side.Blame(err)
		}
		return nil, err
	}
	p.templates[key] = template
	return template, nil
}

func (k templateKey) fill(ctx context.Context, template *postgres.Database) error {
	var dir string
	var env []string
	if k.side != nil {
		dir, env = k.side.Dir, k.side.Environ()
	}
	if k.init != "" {
		if err := newLease(template).run(ctx, "--postgres-init", k.init, dir, env); err != nil {
			return err
		}
	}
	return template.Seal(ctx)
}
