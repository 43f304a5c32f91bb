package httpbench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twinlap/twinlap/internal/debugpages"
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

// debugPages is the inspector of a running server.
type debugPages struct {
	*debugpages.Pages
	// begin is the counters at Begin, and own what reading them allocates.
	begin, own debugpages.MemStats
	profile    chan fetched
}

type fetched struct {
	page []byte
	err  error
}

func (s *subject) debugPages(v *variant) *debugPages {
	plan := s.spec.Load
	plan.Targets = v.Targets
	return &debugPages{Pages: debugpages.New(v.Debug, plan, remoteProfileLength+30*time.Second)}
}

func (d *debugPages) Begin(ctx context.Context) error {
	first, err := d.MemStats(ctx)
	if err != nil {
		return err
	}
	d.begin, err = d.MemStats(ctx)
	d.own = debugpages.MemStats{TotalAlloc: d.begin.TotalAlloc - first.TotalAlloc, Mallocs: d.begin.Mallocs - first.Mallocs}
	return err
}

func (d *debugPages) Counters(ctx context.Context) (probe.Counters, error) {
	now, err := d.MemStats(ctx)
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
		page, err := d.Get(ctx, fmt.Sprintf("/pprof/profile?seconds=%d", remoteProfileLength/time.Second))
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
	return d.Get(ctx, "/pprof/heap?gc=1")
}
