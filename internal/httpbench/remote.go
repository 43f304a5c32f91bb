package httpbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/probe"
)

// remoteProfileLength is in whole seconds, as net/http/pprof takes it. Two give
// as many samples at its 100 a second as the probe gets in one.
const remoteProfileLength = 2 * time.Second

// inspector sees inside a server: through the probe, or through debug pages.
type inspector interface {
	Begin(context.Context) error
	Counters(context.Context) (probe.Counters, error)
	StartCPUProfile(context.Context) error
	StopCPUProfile(context.Context) ([]byte, error)
	AllocProfile(context.Context) ([]byte, error)
}

// debugPages reads the expvar and net/http/pprof pages of a running server.
type debugPages struct {
	client  *http.Client
	url     string
	headers []load.Header
	// begin is the counters at Begin, and own what reading them allocates.
	begin, own memStats
	profile    chan fetched
}

type memStats struct{ TotalAlloc, Mallocs, NumGC, PauseTotalNs float64 }

type fetched struct {
	page []byte
	err  error
}

func (s *subject) debugPages(v *variant) *debugPages {
	d := &debugPages{client: s.client, url: strings.TrimSuffix(v.Debug, "/")}
	// The requests' headers may hold credentials, which no other address gets.
	own, errOwn := targets.ParseURL(v.Targets[0].URL)
	debug, errDebug := targets.ParseURL(v.Debug)
	if errOwn == nil && errDebug == nil && own.Address == debug.Address {
		d.headers = s.spec.Load.Headers
	}
	return d
}

func (d *debugPages) get(ctx context.Context, page string) ([]byte, error) {
	const timeout = remoteProfileLength + 30*time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return get(ctx, d.client, d.url+page, d.headers)
}

func (d *debugPages) memStats(ctx context.Context) (memStats, error) {
	page, err := d.get(ctx, "/vars")
	if err != nil {
		return memStats{}, err
	}
	var vars struct{ Memstats *memStats }
	if err := json.Unmarshal(page, &vars); err != nil || vars.Memstats == nil {
		return memStats{}, errors.New("its vars page is not that of package expvar")
	}
	return *vars.Memstats, nil
}

func (d *debugPages) Begin(ctx context.Context) error {
	first, err := d.memStats(ctx)
	if err != nil {
		return err
	}
	d.begin, err = d.memStats(ctx)
	d.own = memStats{TotalAlloc: d.begin.TotalAlloc - first.TotalAlloc, Mallocs: d.begin.Mallocs - first.Mallocs}
	return err
}

func (d *debugPages) Counters(ctx context.Context) (probe.Counters, error) {
	now, err := d.memStats(ctx)
	if err == nil && now.Mallocs < d.begin.Mallocs {
		err = errors.New("its counters ran backwards, as after a restart or behind a load balancer")
	}
	return probe.Counters{
		Bytes:   max(0, now.TotalAlloc-d.begin.TotalAlloc-d.own.TotalAlloc),
		Allocs:  max(0, now.Mallocs-d.begin.Mallocs-d.own.Mallocs),
		Cycles:  now.NumGC - d.begin.NumGC,
		GCPause: (now.PauseTotalNs - d.begin.PauseTotalNs) / float64(time.Second),
	}, err
}

func (d *debugPages) StartCPUProfile(ctx context.Context) error {
	d.profile = make(chan fetched, 1)
	go func() {
		page, err := d.get(ctx, fmt.Sprintf("/pprof/profile?seconds=%d", remoteProfileLength/time.Second))
		d.profile <- fetched{page, err}
	}()
	return nil
}

func (d *debugPages) StopCPUProfile(context.Context) ([]byte, error) {
	profile := <-d.profile
	return profile.page, profile.err
}

// AllocProfile asks for "heap", which unlike "allocs" can be brought up to date.
func (d *debugPages) AllocProfile(ctx context.Context) ([]byte, error) {
	return d.get(ctx, "/pprof/heap?gc=1")
}
