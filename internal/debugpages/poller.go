package debugpages

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/redact"
)

// Poller reads a server again and again beside a run, and never holds the run up.
// It goes by the run's clock, which starts only once agents are ready and stops while twinlap is suspended.
type Poller struct {
	pages *Pages
	every time.Duration
	// last is when, in the run, it last began to read.
	last     time.Duration
	readings chan load.Reading
	// busy is set until the reading that was begun has been taken.
	busy    bool
	reading sync.WaitGroup
	ctx     context.Context
	cancel  context.CancelFunc
}

// Poll takes the first reading before it returns. length is that of the run, or zero if it is not known.
func (p *Pages) Poll(ctx context.Context, length time.Duration) *Poller {
	// A short run is read more often, to have enough readings for a trend.
	const wanted, slowest = 120, time.Second
	poller := &Poller{pages: p, every: slowest, last: -slowest, readings: make(chan load.Reading, 1)}
	if length > 0 {
		poller.every = min(length/wanted, slowest)
	}
	poller.ctx, poller.cancel = context.WithCancel(ctx)
	poller.readings <- p.read(ctx)
	return poller
}

// Next returns the reading that has come in since the last call, if any, and
// begins another if one is due at this time of the run.
func (p *Poller) Next(elapsed time.Duration) (reading load.Reading, ok bool) {
	select {
	case reading = <-p.readings:
		ok, p.busy = p.ctx.Err() == nil, false
	default:
	}
	// Each step of a search starts at zero again.
	if !p.busy && (elapsed-p.last).Abs() >= p.every {
		p.busy, p.last = true, elapsed
		p.reading.Go(func() { p.readings <- p.pages.read(p.ctx) })
	}
	return reading, ok
}

// Close gives up the reading that is under way.
func (p *Poller) Close() {
	p.cancel()
	p.reading.Wait()
}

// read asks for both pages at once, so that a server which hangs costs one timeout.
func (p *Pages) read(ctx context.Context) (r load.Reading) {
	var counting sync.WaitGroup
	counting.Go(func() {
		n, err := p.Goroutines(ctx)
		r.Goroutines, r.GoroutinesProblem = float64(n), p.problem(err)
	})
	m, err := p.MemStats(ctx)
	r.Heap, r.HeapGoal, r.Allocated, r.HeapProblem = m.HeapAlloc, m.NextGC, m.TotalAlloc, p.problem(err)
	r.Collections, r.Pause = m.NumGC, m.PauseTotalNs/float64(time.Second)
	counting.Wait()
	return r
}

// problem describes an error without secrets, so that it may be saved.
func (p *Pages) problem(err error) string {
	if err == nil {
		return ""
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no answer within %v", p.timeout)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL
	}
	return fmt.Sprintf("%.300s", redact.Response(err.Error()))
}
