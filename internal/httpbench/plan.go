package httpbench

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Tail latency is far noisier than throughput, so its margin is wider.
const (
	closedMargin = 0.02
	openMargin   = 0.10
)

// Plan builds the servers and lists the cases. It measures nothing.
func Plan(ctx context.Context, b *build.Builder, provider *provision.Provider, spec Spec, status func(string)) (compare.Plan, error) {
	if spec.open() {
		spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.P99), cmp.Or(spec.Margin, openMargin)
	} else if spec.delay() > 0 {
		spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.P50), cmp.Or(spec.Margin, openMargin)
	}
	spec.Primary, spec.Margin = cmp.Or(spec.Primary, result.SecPerOp), cmp.Or(spec.Margin, closedMargin)
	if err := spec.check(); err != nil {
		return compare.Plan{}, err
	}
	if !spec.Server.Started() {
		c := newCase(spec, "", cmp.Or(spec.Name, "URLs"), variantsOf(spec, program{}))
		return compare.Plan{Cases: []compare.Case{c}}, nil
	}

	status("building " + cmp.Or(spec.Server.Package, "the servers"))
	programs, err := programsOf(ctx, b, provider, spec)
	if err != nil {
		return compare.Plan{}, err
	}
	var plan compare.Plan
	for _, p := range programs {
		if p.binary != nil || spec.bySource() {
			plan.Builds = append(plan.Builds, p.side.Record)
			plan.Warnings = append(plan.Warnings, p.side.Warnings...)
		}
	}
	last, pkg := programs[len(programs)-1], ""
	if last.binary != nil {
		pkg = last.title
	}
	if len(programs) == 1 {
		name := last.title
		if pkg != "" {
			name = path.Base(pkg)
		}
		plan.Cases = []compare.Case{newCase(spec, pkg, cmp.Or(spec.Name, name), variantsOf(spec, last))}
		return plan, nil
	}
	var subjects []*subject
	for _, v := range spec.Variants {
		var variants []*variant
		for _, p := range programs {
			side := &variant{Variant: v, program: p}
			if side.Name = p.title; spec.bySource() {
				side.Name = p.side.Name
			}
			variants = append(variants, side)
		}
		name := strings.TrimSpace(spec.Name + " " + v.Name)
		if len(spec.Variants) == 1 {
			name = cmp.Or(spec.Name, v.Name)
		}
		c := newCase(spec, pkg, name, variants)
		s, _ := c.Subject.(*subject)
		plan.Cases, subjects = append(plan.Cases, c), append(subjects, s)
	}
	for _, s := range subjects {
		s.cases = subjects
	}
	return plan, nil
}

func variantsOf(spec Spec, p program) []*variant {
	variants := make([]*variant, len(spec.Variants))
	for i, v := range spec.Variants {
		variants[i] = &variant{Variant: v, program: p}
	}
	return variants
}

func newCase(spec Spec, pkg, name string, variants []*variant) compare.Case {
	c := compare.Case{Level: spec.level(), Package: pkg, Name: name, Primary: spec.Primary, Margin: spec.Margin, Vouched: spec.Slice > 0}
	uses := map[string]int{}
	for i, v := range variants {
		// Naming one URL twice is how a user checks the method.
		if uses[v.Name]++; uses[v.Name] > 1 {
			v.Name = fmt.Sprintf("%s (%d)", v.Name, uses[v.Name])
		}
		v.index = i
		c.Variants = append(c.Variants, v.Name)
	}
	s := newSubject(spec, variants)
	c.Subject, s.name = s, name
	return c
}

func (s Spec) open() bool { return s.Load.Rate.Mean() > 0 }

func (s Spec) bySource() bool { return s.Source.Base != "" || len(s.Source.Variants) > 1 }

func (s Spec) connections() int { return cmp.Or(s.Load.Connections, load.DefaultConnections) }

// check finds the mistakes that can be seen without building anything.
func (s Spec) check() error {
	started, bySource, several := s.Server.Started(), s.bySource(), s.Server.programs() > 1
	switch {
	case several && bySource:
		return usage.Errorf("several servers are the variants, so they cannot have --base or two --variant as well; compare those in a run of their own")
	case !started && (bySource || len(s.Source.Variants) > 0 || s.Source.Head != "" || s.Source.Prepare != ""):
		return usage.Errorf("--base, --head, --variant and --prepare need --server, the main package to build, or --server-command")
	case len(s.Variants) == 0, len(s.Variants) == 1 && !bySource && !several:
		return usage.Errorf("nothing to compare: give two URLs, two --server-command, or --server with two paths, with --base or with two --variant; to load one URL, use twinlap load")
	case s.Load.Rate.From != s.Load.Rate.To:
		return usage.Errorf("variants are compared at one steady rate; give --rate a single number")
	case s.open() && s.Primary == result.SecPerOp:
		return usage.Errorf("at a fixed rate all variants have the same %s; leave out the rate, or compare %s or %s", result.SecPerOp, result.P99, result.CPUPerOp)
	case !slices.Contains(s.units(), s.Primary):
		return usage.Errorf("servers report no %q; --metric must be one of %s", s.Primary, strings.Join(s.units(), ", "))
	case s.delay() > 0 && s.Primary == result.SecPerOp:
		return usage.Errorf("a journey's delays set its %s, and would hide a difference; leave them out, or compare %s or %s", result.SecPerOp, result.P50, result.CPUPerOp)
	case len(s.Bystander) > 0 && s.level() != result.HTTP:
		return usage.Errorf("bystander requests go with neither a journey nor a stream; leave one out")
	case len(s.Bystander) > 0 && (!s.open() || s.BackgroundRate <= 0):
		return usage.Errorf("bystander requests need a rate of their own and one for the variants' requests")
	case started && s.Load.UnixSocket != "":
		return usage.Errorf("a --server is reached on $PORT; to use --unix-socket, start the server yourself and give URLs")
	case s.Server.Ready != "" && !strings.HasPrefix(s.Server.Ready, "/"):
		return usage.Errorf("--ready takes a path, such as /healthz")
	}
	if s.Server.Data != "" {
		if err := checkData(s.Server.Data); err != nil {
			return usage.Errorf("--data: %w", err)
		}
	}
	return s.CheckRequests()
}

// CheckRequests finds the mistakes in what is to be sent.
func (s Spec) CheckRequests() (err error) {
	for _, v := range s.Variants {
		plan := s.Load
		plan.Targets = slices.Concat(v.Targets, s.Bystander)
		if s.Server.Started() {
			if plan, err = plan.At("http://" + loopback); err != nil {
				return err
			}
		}
		if err := plan.Check(); err != nil {
			return err
		}
	}
	return nil
}
