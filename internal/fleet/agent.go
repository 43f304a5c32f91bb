package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/twinlap/twinlap/internal/load"
)

// Agent sends load for one coordinator at a time.
type Agent struct {
	Link
	Name string
	// Allow lists all that it may dial, each as HOST:PORT or unix:/PATH.
	Allow   []string
	Options load.Options
}

// Why a lease ends, and a run with it.
var (
	errExpired  = fmt.Errorf("it had no word from the coordinator for %v", leaseLength)
	errReleased = errors.New("the coordinator let it go")
	errLeaving  = errors.New("it was shut down")
)

const busy = "busy with another coordinator"

// runningAgent is the state of an Agent during Serve.
type runningAgent struct {
	Agent
	allowed allowList
	nc      *nats.Conn
	id      string
	epoch   time.Time

	mu sync.Mutex
	// lease is the latest, and is kept after its end: a coordinator that was
	// only held up can still fetch what was counted.
	lease   *lease
	leaving bool
}

type lease struct {
	token string
	// ctx ends with the lease. Its timer takes no lock, so that nothing can
	// keep the load going: not even a write to NATS that hangs.
	ctx   context.Context
	end   context.CancelCauseFunc
	timer *time.Timer
	// job is the latest run, or nil.
	job  *job
	plan planReceiver
}

// Serve stays in the pool until ctx ends or NATS turns the agent away for good.
func (a Agent) Serve(ctx context.Context) error {
	allowed, err := parseAllowList(a.Allow)
	if err != nil {
		return err
	}
	p := &runningAgent{Agent: a, allowed: allowed, epoch: time.Now()}
	closed := make(chan struct{})
	if p.nc, err = a.connect("twinlap agent "+a.Name, nats.ClosedHandler(func(*nats.Conn) { close(closed) })); err != nil {
		return err
	}
	defer p.nc.Close()
	if err := p.join(); err != nil {
		return fmt.Errorf("joining the pool: %w", err)
	}
	a.notify("agent %s is ready at %s, and may load %s", a.Name, p.nc.ConnectedAddr(), strings.Join(allowed, ", "))
	defer p.leave()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-closed:
		return fmt.Errorf("NATS closed the connection: %w", p.nc.LastError())
	}
}

func (p *runningAgent) join() error {
	service, err := micro.AddService(p.nc, micro.Config{
		Name: serviceName, Version: protocolVersion, Description: "sends HTTP load for 'twinlap load --agents'",
		Metadata: map[string]string{nameKey: p.Name, versionKey: p.Version},
	})
	if err != nil {
		return err
	}
	p.id = service.Info().ID
	if err := service.AddEndpoint("order", micro.HandlerFunc(p.answer), micro.WithEndpointSubject(agentSubject(p.id))); err != nil {
		return err
	}
	if err := p.nc.Flush(); err != nil {
		return err
	}
	return p.nc.LastError() // such as a subscription that is not permitted
}

// leave stops any run, and gives its coordinator time to fetch the last counts.
func (p *runningAgent) leave() {
	p.mu.Lock()
	p.leaving = true
	l := p.lease
	if l == nil || l.job == nil {
		p.mu.Unlock()
		return
	}
	j := l.job
	p.mu.Unlock()
	j.cancel(errLeaving)
	<-j.done
	select {
	case <-l.ctx.Done():
	case <-time.After(leaseLength):
	}
}

func (p *runningAgent) answer(request micro.Request) {
	var o order
	if err := json.Unmarshal(request.Data(), &o); err != nil || !validToken(o.Lease) {
		_ = request.Error("400", "not an order from twinlap", nil) // a courtesy
		return
	}
	s := p.obey(o)
	s.Sent, s.Clock = o.Sent, time.Since(p.epoch)
	// Larger pieces would hold up other agents' statuses on a slow link.
	const piece = 256 << 10
	_ = request.Respond(s.encode(min(p.nc.MaxPayload(), piece))) // the coordinator asks again
}

// validToken keeps wildcards and separators out of the plan's subject.
func validToken(token string) bool {
	const longest = 64
	return token != "" && len(token) <= longest &&
		!strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (p *runningAgent) obey(o order) status {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lease == nil || p.lease.token != o.Lease {
		if err := p.grant(o); err != nil {
			return status{Refusal: err.Error()}
		}
	}
	l := p.lease
	if o.Release {
		l.end(errReleased)
	}
	l.timer.Reset(leaseLength)
	switch {
	case l.job != nil && l.job.run == o.Run:
		return l.job.obey(o, p.epoch)
	case l.ctx.Err() != nil:
		return status{Refusal: context.Cause(l.ctx).Error()}
	case p.leaving:
		return status{Refusal: errLeaving.Error()}
	case l.plan.run == o.Run:
		return status{Plan: len(l.plan.data)}
	}
	return status{}
}

// grant starts a lease, once the last has ended and its load has stopped.
func (p *runningAgent) grant(o order) error {
	if err := p.allowed.check(o.Claim); err != nil {
		return err
	}
	switch old := p.lease; {
	case len(o.Claim) == 0:
		return errExpired
	case p.leaving:
		return errLeaving
	case old != nil && (old.ctx.Err() == nil || old.job.running()):
		return errors.New(busy)
	}
	l := &lease{token: o.Lease}
	plans, err := p.nc.Subscribe(planSubject(l.token), func(m *nats.Msg) { p.assign(l, m.Data) })
	if err != nil {
		return err
	}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	l.timer = time.AfterFunc(leaseLength, func() { l.end(errExpired) })
	context.AfterFunc(l.ctx, func() { _ = plans.Unsubscribe() }) // fails only once the connection is closed
	p.lease = l
	return nil
}

// assign takes a piece of a plan and, with the last, begins its run, unless it has
// heard of that run before.
func (p *runningAgent) assign(l *lease, message []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	whole, run := l.plan.take(message), l.plan.run
	if !whole || l.ctx.Err() != nil || p.leaving || l.job.running() || l.job != nil && run <= l.job.run {
		return
	}
	data := l.plan.data
	j := newJob(l.ctx, run)
	l.job = j
	go func() {
		var part load.Plan
		a, err := decodeAssignment(data)
		if err == nil {
			part, err = p.allowed.admit(a, p.id)
		}
		if err == nil {
			err = j.send(part, p.Options, p.notify)
		}
		j.finish(err)
		if err != nil {
			p.notify("gave up after %d requests: %v", j.sent, err)
		} else {
			p.notify("sent %d requests", j.sent)
		}
	}()
}
