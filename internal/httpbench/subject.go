package httpbench

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
)

// variant is a Variant with its program, and what rounds have shown of it.
type variant struct {
	Variant
	program // zero for a server that already runs
	index   int
	// path is the executable of the current link layout.
	path string

	// startup is the longest that a process has taken to be ready.
	startup time.Duration
	// deaf is set once a process has ignored SIGTERM.
	deaf atomic.Bool
	// blind says why the debug pages of a running server give no counters.
	blind error
	// capacity is requests a second in a closed loop; it is found only for a
	// server that is built here and then loaded at a fixed rate.
	capacity float64
	// helped is set if it has children or connections of its own.
	helped bool
	gc     collector
	habit  habit

	// total holds the rounds that were measured by the current method, and values
	// the primary metric of each. trend and credits hold each round's lead and
	// credit, less those of the baseline.
	total                  account
	values, trend, credits []float64
}

// subject measures the variants of one case.
type subject struct {
	spec     Spec
	variants []*variant
	place    placement
	secrets  *secrets
	// port and log are set by Serve alone. Otherwise any free port will do, and
	// the end of the output is kept for errors.
	port int
	log  io.Writer
	// client fetches what is not measured.
	client *http.Client

	budget time.Duration
	// method is nil until the pilot has run; rounds counts those measured by it.
	method *method
	rounds int
	watch  *watch
	// rewatch is set if the case was left before its watch was over.
	rewatch bool
	// flushes is set once a server has been seen to work at its shutdown.
	flushes bool
}

func newSubject(spec Spec, variants []*variant) *subject {
	return &subject{
		spec: spec, variants: variants,
		place:   place(proc.CPUs(), runtime.NumCPU(), spec.Server.CPUs),
		secrets: newSecrets(spec, variants),
		client:  newClient(spec.Load.TLS),
	}
}

// newClient goes where it is told: through no proxy, and after no redirect.
func newClient(settings load.TLS) *http.Client {
	config := &tls.Config{InsecureSkipVerify: settings.Insecure, ServerName: settings.ServerName}
	if pool := x509.NewCertPool(); pool.AppendCertsFromPEM(settings.CA) {
		config.RootCAs = pool
	}
	if cert, err := tls.X509KeyPair(settings.Cert, settings.Key); err == nil {
		config.Certificates = []tls.Certificate{cert}
	}
	return &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s *subject) built() bool { return s.variants[0].binary != nil }

// Link implements compare.Subject.
func (s *subject) Link(ctx context.Context, layout int, variants []int) (bool, error) {
	if !s.built() {
		return false, nil
	}
	binaries := make([]*build.Binary, len(variants))
	for i, v := range variants {
		binaries[i] = s.variants[v].binary
	}
	paths, err := build.LinkAll(ctx, binaries, layout)
	for i, path := range paths {
		s.variants[variants[i]].path = path
	}
	return true, err
}

// Round implements compare.Subject.
func (s *subject) Round(ctx context.Context, r compare.Round) ([]compare.Sample, error) {
	s.budget = r.Budget
	if s.method == nil {
		if err := s.pilot(ctx, r); err != nil {
			return nil, err
		}
	}
	if s.rewatch {
		if err := s.watchAgain(ctx, r); err != nil {
			return nil, err
		}
	}
	for {
		samples, revised, err := s.attempt(ctx, r)
		if revised == nil {
			s.rounds += min(1, len(samples))
			return samples, err
		}
		reported := s.rounds > 0
		s.adopt(*revised)
		if reported {
			return nil, compare.ErrRestart
		}
	}
}

// attempt measures one round, unless that shows the method to be wrong.
func (s *subject) attempt(ctx context.Context, r compare.Round) ([]compare.Sample, *method, error) {
	lanes, err := s.visit(ctx, r.Variants, s.method.whole, r.Rand, func(lanes []*lane) error {
		defer closeLanes(lanes)
		return s.measure(ctx, lanes, r.Rand)
	})
	if errors.Is(err, errExclusive) {
		return nil, new(s.wholeRuns(err.Error(), 0)), nil
	}
	if err == nil {
		err = s.chargeShutdown(ctx, lanes)
	}
	if err == nil {
		err = s.record(lanes)
	}
	if err != nil {
		return nil, nil, err
	}
	samples := make([]compare.Sample, len(lanes))
	for i, l := range lanes {
		samples[i].Costs = s.costs(l)
		l.values = append(l.values, samples[i].Costs[s.spec.Primary])
	}
	if revised := s.revise(ctx, lanes); revised != nil {
		return nil, revised, nil
	}
	return samples, nil, ctx.Err()
}

// adopt forgets what was measured by an earlier method.
func (s *subject) adopt(m method) {
	s.method, s.rounds = &m, 0
	for _, v := range s.variants {
		v.total.reset()
		v.values, v.trend, v.credits = nil, nil, nil
	}
	if m.whole {
		s.endWatch()
	}
}

// Close ends the servers that are being watched for late work.
func (s *subject) Close() {
	if s.watch != nil {
		s.rewatch = !s.watch.over && !s.flushes && s.spec.Slice == 0
	}
	s.endWatch()
}

func (s *subject) endWatch() {
	if s.watch != nil {
		s.watch.end()
		s.watch = nil
	}
}
