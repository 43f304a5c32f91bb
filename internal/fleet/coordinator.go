package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// clockSamples is how many round trips are timed before a start. One alone may have met a queue.
	clockSamples = 4
	// notice is how long before a start it is announced, beside the round
	// trips. It is enough to repeat an order several times, and puts the start
	// between two beats, when no agent is busy answering.
	notice = load.TickLength * 3 / 2
	// noticeablyLate is the spread of starts that a result may hide.
	noticeablyLate = 50 * time.Millisecond
	// maxPlanTries ends the wait for an agent that hears orders but never the plan.
	maxPlanTries = 5
)

// Coordinator has agents send plans. It takes them at its first Run, and keeps
// them until Close as long as one Run follows another.
type Coordinator struct {
	Link
	// Agents is how many are to share the load.
	Agents int
	// Warnings gathers what a reader of the results must know of the agents.
	Warnings []string

	nc       *nats.Conn
	inbox    string // an agent's statuses arrive on the subject inbox + its ID
	statuses chan *nats.Msg
	epoch    time.Time
	// since is when the current lease or run began. Older statuses are stale.
	since time.Duration

	lease     string
	addresses []string
	members   []*member
	byID      map[string]*member

	run      int
	plan     planSender
	stopping bool
	emit     func(*load.Snapshot)
}

// Run is a load.Runner. If it fails before the start, no request has been sent.
func (c *Coordinator) Run(ctx context.Context, plan load.Plan, emit func(*load.Snapshot)) ([]result.Agent, error) {
	if c.run == 0 {
		if err := c.open(ctx, plan); err != nil {
			return nil, err
		}
	}
	c.emit = emit
	if err := c.prepare(ctx, plan); err != nil {
		return nil, err
	}
	c.start(ctx)
	over := c.all(func(m *member) bool { return m.phase == ended })
	c.exchange(ctx, load.TickLength, over)
	if c.stopping = ctx.Err() != nil; c.stopping {
		c.exchange(context.WithoutCancel(ctx), briskBeat, over)
	}
	return c.results()
}

// Close frees the agents.
func (c *Coordinator) Close() {
	if c.nc != nil {
		c.release()
		_ = c.nc.FlushTimeout(lull) // failing that, the leases run out
		c.nc.Close()
	}
}

func (c *Coordinator) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, text) {
		c.Warnings = append(c.Warnings, text)
		c.Notify(text)
	}
}

// open finds what is wrong with the plan before it looks for agents.
func (c *Coordinator) open(ctx context.Context, plan load.Plan) (err error) {
	if _, err := plan.Split(c.Agents); err != nil {
		return err
	}
	c.addresses, _ = plan.Addresses() // Split has read them
	if _, err := encodeAssignment(assignment{Plan: plan}); err != nil {
		return err
	}
	if c.nc, err = c.connect("twinlap load"); err != nil {
		return err
	}
	c.epoch, c.inbox, c.byID = time.Now(), nats.NewInbox()+".", map[string]*member{}
	// Room for a second's statuses. Any more are dropped, and asked for again.
	c.statuses = make(chan *nats.Msg, c.Agents*int(time.Second/briskBeat))
	if _, err := c.nc.ChanSubscribe(c.inbox+"*", c.statuses); err != nil {
		return err
	}
	return c.recruit(ctx)
}

// encodeAssignment refuses a plan that would not arrive, or not as it is.
func encodeAssignment(a assignment) (message []byte, err error) {
	size, isUTF8 := 0, true
	checkHeaders := func(headers []load.Header) {
		for _, h := range headers {
			isUTF8 = isUTF8 && utf8.ValidString(h.Value)
		}
	}
	checkHeaders(a.Plan.Headers)
	for _, t := range a.Plan.Targets {
		checkHeaders(t.Headers)
		size, isUTF8 = size+len(t.Body), isUTF8 && utf8.ValidString(t.URL)
	}
	if !isUTF8 {
		return nil, usage.Errorf("agents take URLs and headers in UTF-8 only: percent-encode other bytes")
	}
	// Targets may share one body, and so be far larger encoded than they are now.
	if size = size / 3 * 4; size <= maxPlan {
		if message, err = json.Marshal(a); err != nil {
			return nil, err
		}
		size = len(message)
	}
	if size > maxPlan {
		return nil, usage.Errorf("the plan is too large for agents: with its bodies in base64 it takes %d bytes, and the limit is %d MB. "+
			"Send smaller bodies, or fewer targets or rows", size, maxPlan>>20)
	}
	return message, nil
}

// prepare returns once every agent has its connections open and a known clock.
func (c *Coordinator) prepare(ctx context.Context, plan load.Plan) (err error) {
	c.run, c.since = c.run+1, time.Since(c.epoch)
	a := assignment{Plan: plan}
	plan.Targets = plan.Targets[:1] // an agent's own result is not broken down by target
	for _, m := range c.members {
		a.Agents = append(a.Agents, m.id)
		m.share = share{recorder: load.NewRecorder(plan)}
	}
	c.plan = planSender{}
	if c.plan.whole, err = encodeAssignment(a); err != nil {
		return err
	}
	allReady := c.all(func(m *member) bool { return m.phase == ready && m.clock.samples >= clockSamples })
	c.exchange(ctx, briskBeat, func() bool {
		for _, m := range c.members {
			if m.phase == unassigned && m.planned < c.plan.sent && c.plan.tries > maxPlanTries {
				m.lost = "the plan does not reach it; check that NATS permits " + planSubject("*")
			}
			if m.lost != "" {
				err = fmt.Errorf("agent %s cannot take part: %s", m.name, m.lost)
				return true
			}
		}
		return allReady()
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !c.nc.IsConnected():
		return errNATSLost
	}
	return err
}

// start names one moment to all agents, to each on its own clock.
func (c *Coordinator) start(ctx context.Context) {
	var slowest time.Duration
	for _, m := range c.members {
		slowest = max(slowest, m.clock.width())
	}
	moment := time.Since(c.epoch) + notice + 2*slowest
	for _, m := range c.members {
		m.start = moment + m.clock.middle()
	}
	c.exchange(ctx, briskBeat, c.all(func(m *member) bool { return m.phase >= started || m.have > 0 }))
}

var errNATSLost = errors.New("the connection to NATS was lost, so the agents have stopped: check the NATS server and run again")

func (c *Coordinator) results() (agents []result.Agent, err error) {
	for _, m := range c.members {
		agents = append(agents, m.result())
		if m.late > noticeablyLate {
			c.warn("Agent %s began %v after the others, because its order was held up. Check the way to NATS.", m.name, m.late.Round(time.Millisecond))
		}
		if !m.whole && !c.nc.IsConnected() {
			err = errNATSLost
		}
	}
	return agents, err
}

// Limits names the agents that could send no faster, if the merged result hides them.
func Limits(r *result.Load) (warnings []string) {
	for _, a := range r.Agents {
		if a.Generator.Limited && !r.Generator.Limited {
			warnings = append(warnings, fmt.Sprintf("Agent %s was at its limit: it was busy or denied a core %.0f%% of the time, and the latencies include that. "+
				"Give it more cores, or use more agents.", a.Name, 100*a.Generator.Busy))
		}
	}
	return warnings
}
