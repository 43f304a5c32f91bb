package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
)

const (
	// recruitFor outlasts the leases of a coordinator that has just crashed.
	recruitFor = leaseLength + time.Second
	// lull is how long no further agent must answer before the pool counts as
	// known. It is more than a round trip between continents.
	lull = 400 * time.Millisecond
)

// recruit takes all the agents that it needs or none. Between tries it holds
// none, and waits for a random time, so that coordinators which each got half
// of the pool do not stay in each other's way.
func (c *Coordinator) recruit(ctx context.Context) error {
	for begun := time.Now(); ; {
		unfit := map[string]int{}
		fit, err := c.tryPool(ctx, unfit)
		if err == nil && len(c.members) == c.Agents {
			slices.SortFunc(c.members, func(a, b *member) int { return cmp.Compare(a.name, b.name) })
			return nil
		}
		c.release()
		if err != nil {
			return err
		}
		if time.Since(begun) > recruitFor {
			return c.shortage(fit, unfit)
		}
		select {
		case <-time.After(mathrand.N(lull)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryPool claims agents as they answer, but only while there may be enough. It
// counts those that could serve, and the others by their reason.
func (c *Coordinator) tryPool(ctx context.Context, unfit map[string]int) (fit int, err error) {
	c.lease, c.since = rand.Text(), time.Since(c.epoch)
	pings, err := c.nc.SubscribeSync(nats.NewInbox())
	if err != nil {
		return 0, err
	}
	defer func() { _ = pings.Unsubscribe() }()                          // fails only once the connection is closed
	subject, _ := micro.ControlSubject(micro.PingVerb, serviceName, "") // the verb is a known one
	seen := map[string]bool{}
	// The question is repeated through a lull, in case it or an answer was lost.
	const repeats = 4
	for quiet, ask := 0, true; len(c.members) < c.Agents && quiet < repeats; {
		if ask {
			if err := c.nc.PublishRequest(subject, pings.Subject, nil); err != nil {
				return 0, fmt.Errorf("looking for agents: %w", err)
			}
		}
		message, err := pings.NextMsg(lull / repeats)
		if ask = errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders); ask {
			quiet++
			continue
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return 0, err
		}
		var ping micro.Ping
		if json.Unmarshal(message.Data, &ping) != nil || !validToken(ping.ID) || seen[ping.ID] {
			continue
		}
		seen[ping.ID], quiet = true, 0
		if theirs := ping.Metadata[versionKey]; theirs != c.Version || ping.Version != protocolVersion {
			unfit[fmt.Sprintf("running twinlap version %.60s (protocol %.20s), and this is %s (protocol %s): install the same everywhere",
				theirs, ping.Version, c.Version, protocolVersion)]++
			continue
		}
		m := &member{id: ping.ID, name: fmt.Sprintf("%.100s", ping.Metadata[nameKey])}
		if c.members, c.byID[m.id] = append(c.members, m), m; len(c.members) == c.Agents {
			c.claim(ctx, unfit)
		}
	}
	c.claim(ctx, unfit) // if they are too few, only to learn how many are free
	return len(c.members), ctx.Err()
}

// claim keeps the members that grant the lease.
func (c *Coordinator) claim(ctx context.Context, unfit map[string]int) {
	c.exchange(ctx, briskBeat, c.all(func(m *member) bool { return m.held }))
	c.members = slices.DeleteFunc(c.members, func(m *member) bool {
		if m.lost != "" {
			unfit[m.lost]++
		}
		return m.lost != ""
	})
}

func (c *Coordinator) shortage(fit int, unfit map[string]int) error {
	var text strings.Builder
	fmt.Fprintf(&text, "too few agents: --agents asks for %d, and the pool has %d to offer", c.Agents, fit)
	for _, why := range slices.Sorted(maps.Keys(unfit)) {
		fmt.Fprintf(&text, "\n  %d more: %s", unfit[why], why)
	}
	fmt.Fprintf(&text, "\nLower --agents, or start more with: twinlap agent --nats URL --allow %.500s", strings.Join(c.addresses, ","))
	return errors.New(text.String())
}
