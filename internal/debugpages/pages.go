// Package debugpages reads the expvar and net/http/pprof pages of a running server.
package debugpages

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
)

// Pages reads the debug pages of one server.
type Pages struct {
	client  *Client
	folder  string
	headers []load.Header
	timeout time.Duration
}

// New is for the server that plan loads. folder is the URL under which it has vars and pprof.
func New(folder string, plan load.Plan, timeout time.Duration) *Pages {
	p, socket := &Pages{folder: strings.TrimSuffix(folder, "/"), timeout: timeout}, ""
	// The requests' headers may hold credentials, so they go to no other address,
	// and never in the clear if the load sends them encrypted.
	own, errOwn := targets.ParseURL(plan.Targets[0].URL)
	debug, errDebug := targets.ParseURL(folder)
	if errOwn == nil && errDebug == nil && own.Address == debug.Address {
		socket = plan.UnixSocket
		if debug.TLS || !own.TLS {
			p.headers = plan.Headers
		}
	}
	p.client = NewClient(plan.TLS, socket)
	return p
}

// Get fetches a page of the folder, such as "/pprof/heap".
func (p *Pages) Get(ctx context.Context, page string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return p.client.Get(ctx, p.folder+page, p.headers)
}

// MemStats is part of runtime.MemStats.
type MemStats struct{ HeapAlloc, NextGC, TotalAlloc, Mallocs, NumGC, PauseTotalNs float64 }

// MemStats reads expvar's memstats. That pauses the server briefly, but starts no collection.
func (p *Pages) MemStats(ctx context.Context) (MemStats, error) {
	page, err := p.Get(ctx, "/vars")
	if err != nil {
		return MemStats{}, err
	}
	var vars struct{ Memstats *MemStats }
	if err := json.Unmarshal(page, &vars); err != nil || vars.Memstats == nil {
		return MemStats{}, errors.New("its vars page is not that of package expvar")
	}
	return *vars.Memstats, nil
}

var goroutineRow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<td>(\d{1,9})</td><td><a [^>]*>goroutine</a>`)
})

// Goroutines reads their number from pprof's index. The goroutine profile has it
// too, but walks every stack, which costs most when they leak.
func (p *Pages) Goroutines(ctx context.Context) (int, error) {
	page, err := p.Get(ctx, "/pprof/")
	if err != nil {
		return 0, err
	}
	row := goroutineRow().FindSubmatch(page)
	if row == nil {
		return 0, errors.New("its pprof page is not the index of net/http/pprof")
	}
	return strconv.Atoi(string(row[1]))
}
