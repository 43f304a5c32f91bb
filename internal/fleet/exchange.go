package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// briskBeat paces orders while a person waits for a run to begin or stop.
	briskBeat = 50 * time.Millisecond
	// patience is how long an agent may be silent. By then its lease has run
	// out, if it has heard as little of us.
	patience = leaseLength + time.Second
)

// exchange sends orders at every beat and takes in statuses, until done holds
// or ctx ends. Everything about members changes here, on the caller's goroutine.
func (c *Coordinator) exchange(ctx context.Context, beat time.Duration, done func() bool) {
	if ctx.Err() != nil || done() {
		return
	}
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for c.beat(0); !done(); {
		select {
		case <-ticker.C:
			c.beat(beat)
		case message := <-c.statuses:
			c.receive(message)
		case <-ctx.Done():
			return
		}
	}
}

// all makes a condition that every member meets, apart from those that are lost.
func (c *Coordinator) all(holds func(*member) bool) func() bool {
	return func() bool {
		for _, m := range c.members {
			if m.lost == "" && !holds(m) {
				return false
			}
		}
		return true
	}
}

func (c *Coordinator) beat(waited time.Duration) {
	c.sendPlan()
	for _, m := range c.members {
		if m.lost != "" {
			continue
		}
		if m.silent += waited; m.silent > patience {
			c.lose(m, fmt.Sprintf("it was silent for %v", patience))
			continue
		}
		c.send(m, c.orderFor(m))
	}
}

func (c *Coordinator) orderFor(m *member) order {
	o := order{Run: c.run, Stop: c.stopping, Have: m.have}
	if !m.held {
		o.Claim = c.addresses
	}
	if m.phase == ready {
		o.Start = m.start
	}
	return o
}

// send has no error to report: an order that did not leave is one that was lost.
func (c *Coordinator) send(m *member, o order) {
	o.Lease, o.Sent = c.lease, time.Since(c.epoch)
	message, _ := json.Marshal(o) // numbers and strings always encode
	_ = c.nc.PublishRequest(agentSubject(m.id), c.inbox+m.id, message)
}

func (c *Coordinator) receive(message *nats.Msg) {
	now := time.Since(c.epoch)
	m := c.byID[strings.TrimPrefix(message.Subject, c.inbox)]
	// NATS's own "no responders" is empty, and counts as silence: the agent may be reconnecting.
	s, err := decodeStatus(message.Data)
	if err != nil || m == nil || m.lost != "" || s.Sent < c.since {
		return
	}
	if s.Refusal != "" {
		c.lose(m, s.Refusal)
		return
	}
	m.held, m.silent = true, 0
	m.clock.add(s.Sent, s.Clock, now)
	if m.planned = max(m.planned, s.Plan); c.run == 0 || s.Run != c.run {
		return
	}
	had := m.have
	switch err := m.take(s, c.emit); {
	case err != nil:
		c.lose(m, err.Error())
	case m.phase == ended && s.Failure != "":
		c.lose(m, s.Failure)
	case m.have > had && m.have < s.Length:
		c.send(m, c.orderFor(m))
	}
}

// lose gives up on a member, and tells it so in case it can still hear.
func (c *Coordinator) lose(m *member, why string) {
	m.lost = why
	c.send(m, order{Release: true})
	if m.start != 0 && !m.whole && c.nc.IsConnected() {
		c.warn("Agent %s was lost: %s.", m.name, why)
	}
}

// release lets all members go. One that does not hear of it waits out its lease.
func (c *Coordinator) release() {
	for _, m := range c.members {
		c.send(m, order{Release: true})
	}
	c.members, c.byID = nil, map[string]*member{}
}
