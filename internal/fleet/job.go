package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/load"
)

var (
	errStopped = errors.New("the coordinator stopped it")
	errTooLate = errors.New("the order to start came too late")
	errBacklog = errors.New("its counts were not fetched as fast as they came")
)

// job is one run on an agent.
type job struct {
	run    int
	ctx    context.Context
	cancel context.CancelCauseFunc
	start  chan time.Time
	done   chan struct{}
	sent   int64

	mu sync.Mutex
	// state.data is all of the stream that the coordinator has not confirmed.
	state status
}

func newJob(ctx context.Context, run int) *job {
	j := &job{run: run, start: make(chan time.Time, 1), done: make(chan struct{}), state: status{Run: run, Phase: preparing}}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	return j
}

// running is false for a nil job.
func (j *job) running() bool {
	if j == nil {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.Phase != ended
}

// send opens the plan's connections, waits for its moment, and sends it.
func (j *job) send(plan load.Plan, options load.Options, notify func(string, ...any)) error {
	addresses, _ := plan.Addresses() // it was admitted
	notify("part %d of %d: connecting to %s", plan.Part.Index+1, plan.Part.Of, strings.Join(addresses, ", "))
	options.LogName = time.Now().UTC().Format(time.RFC3339Nano)
	g, err := load.New(j.ctx, plan, options)
	if err != nil {
		return j.cause(err)
	}
	defer g.Close()
	j.mu.Lock()
	j.state.Phase = ready
	j.mu.Unlock()
	select {
	case start := <-j.start:
		return j.cause(g.Run(j.ctx, start, j.record))
	case <-j.ctx.Done():
		return j.cause(j.ctx.Err())
	}
}

// cause replaces an error that came of cancelling with the reason for that.
func (j *job) cause(err error) error {
	if err == nil || j.ctx.Err() == nil {
		return err
	}
	if err = context.Cause(j.ctx); errors.Is(err, errStopped) {
		return nil
	}
	return err
}

func (j *job) record(s *load.Snapshot) {
	j.sent += s.Sent
	line, _ := json.Marshal(s) // counts and finite sums always encode
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.data = append(append(j.state.data, line...), '\n')
	j.state.Length += int64(len(line)) + 1
	if len(j.state.data) > maxBacklog {
		j.cancel(errBacklog)
	}
}

func (j *job) finish(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state.Phase = ended; err != nil {
		j.state.Failure = fmt.Sprintf("%.500v", err) // so that a status always fits in a message
	}
	j.cancel(nil)
	close(j.done)
}

// obey is idempotent, since orders may be repeated. The bytes of the returned
// status are never overwritten, so they can be read without the lock.
func (j *job) obey(o order, epoch time.Time) status {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := &j.state
	if o.Stop {
		j.cancel(errStopped)
	}
	if o.Start != 0 && s.Phase == ready {
		start := epoch.Add(o.Start)
		if s.Phase, s.Late = started, max(time.Since(start), 0); s.Late > leaseLength {
			j.cancel(errTooLate)
		} else {
			j.start <- start
		}
	}
	if o.Have > s.Offset && o.Have <= s.Length {
		s.data, s.Offset = s.data[o.Have-s.Offset:], o.Have
	}
	return *s
}
