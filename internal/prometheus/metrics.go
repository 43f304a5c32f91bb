// Package prometheus serves the counts of a run while it goes, in Prometheus's text format.
package prometheus

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// Metrics adds up tallies, and serves the sums. Close, Counting and SetServer do nothing on nil.
type Metrics struct {
	// URL is where to scrape.
	URL  string
	http http.Server

	mu     sync.Mutex
	totals []*total
	server *result.Server
}

// total is all that was sent by a load, or to one variant of a comparison.
type total struct {
	labels  labels
	targets []string
	load.Tally
}

// Serve listens at a host and port until Close.
func Serve(address string) (*Metrics, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	m := &Metrics{URL: "http://" + listener.Addr().String() + "/metrics"}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(m.page())
	})
	// A scraper's own timeout is 10 s by default, and it comes back every minute.
	m.http = http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = m.http.Serve(listener) }() // it ends with Close
	return m, nil
}

// Close frees the port.
func (m *Metrics) Close() {
	if m != nil {
		_ = m.http.Close()
	}
}

// Counting returns a Runner that adds to the metrics all that run sends. The
// counts go on from one step of a search to the next.
func (m *Metrics) Counting(run load.Runner) load.Runner {
	if m == nil {
		return run
	}
	return func(ctx context.Context, plan load.Plan, emit func(*load.Snapshot)) ([]result.Agent, error) {
		targets := plan.TargetNames()
		// Publish zeros first: rate() misses whatever a series counts before its first scrape.
		m.add("", targets, new(load.Tally))
		return run(ctx, plan, func(s *load.Snapshot) {
			m.add("", targets, &s.Tally)
			emit(s)
		})
	}
}

// AddSlice counts a slice of load that one variant of a comparison got.
func (m *Metrics) AddSlice(caseName, variant string, slice *load.Tally) {
	m.add(labels("").with("case", caseName).with("variant", variant), nil, slice)
}

func (m *Metrics) add(l labels, targets []string, tally *load.Tally) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.IndexFunc(m.totals, func(t *total) bool { return t.labels == l })
	if at < 0 {
		at, m.totals = len(m.totals), append(m.totals, &total{labels: l, targets: targets})
		m.totals[at].Targets = make([]load.Outcomes, len(targets))
	}
	// Targets that have no names here would only take up memory.
	named := *tally
	named.Targets = named.Targets[:min(len(named.Targets), len(targets))]
	m.totals[at].Merge(&named)
}

// SetServer shows what was last read of the server.
func (m *Metrics) SetServer(s *result.Server) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.server = s
}
