package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/usage"
)

func TestCountsSurviveLostRepeatedAndCutMessages(t *testing.T) {
	// A snapshot with five targets does not fit in one message of this size.
	r := newRig(t, "max_payload: 700")
	via := r.relay(unreliable(1))
	r.agents(3, func(a *Agent) { a.URL = via })
	c := r.coordinator(3)
	c.URL = via

	const requests = 3001
	paths := []string{"/a/{{counter}}", "/b/{{counter}}", "/c/{{counter}}", "/d/{{counter}}", "/e/{{counter}}"}
	want := map[string]int{}
	for _, pace := range []load.Pace{{Requests: requests}, {Requests: requests, Rate: load.Steady(3000), Duration: time.Minute}} {
		got := must(measure(t.Context(), c, r.plan(pace, paths...)))
		if got.Requests.Sent+got.Requests.Unsent != requests || got.Requests.OK != got.Requests.Sent || got.Incomplete {
			t.Fatalf("requests %+v, warnings %q", got.Requests, c.Warnings)
		}
		for i := range requests {
			want[fmt.Sprintf("/%c/%d", 'a'+i%len(paths), i+1)]++
		}
		if !maps.Equal(r.paths, want) {
			t.Fatalf("the server's %d paths are not the %d of a local run", len(r.paths), len(want))
		}
		if got.Targets[0].OK != 601 || got.Targets[4].OK != 600 {
			t.Errorf("targets %+v", got.Targets)
		}
	}
}

func TestMoreAgentsThanRequestsOrConnections(t *testing.T) {
	r := newRig(t, "")
	r.agents(3)
	plan := r.plan(load.Pace{Requests: 2}, "/")
	plan.Connections = 2
	_, err := measure(t.Context(), r.coordinator(3), plan)
	if wantError(t, err, "-c 3"); !usage.Is(err) {
		t.Error("too few connections is not a usage error")
	}
	plan.Connections = 3
	got := must(measure(t.Context(), r.coordinator(3), plan))
	if r.served() != 2 || got.Requests.OK != 2 || len(got.Agents) != 3 || got.Incomplete {
		t.Errorf("served %d, reported %+v by %+v", r.served(), got.Requests, got.Agents)
	}
}

func TestShortageNamesEveryReason(t *testing.T) {
	r := newRig(t, "")
	r.agents(1)
	r.background(r.coordinator(1), r.plan(load.Pace{Duration: time.Minute}, "/hang"))
	r.until("the first run has begun", func() bool { return r.served() == 6 })
	r.agents(1)
	r.agents(2, func(a *Agent) { a.Version = "v2" })
	r.agents(1, func(a *Agent) { a.Allow = []string{"127.0.0.1:1"} })

	_, err := measure(t.Context(), r.coordinator(2), r.plan(load.Pace{Requests: 10}, "/"))
	wantError(t, err, "asks for 2, and the pool has 1", "1 more: busy", "2 more: running twinlap version v2", "1 more: not started with --allow 127.0.0.1:")
	if r.served() != 6 {
		t.Error("load was sent")
	}
	// The one that can serve is found among the rest, and was not left claimed.
	if got := must(measure(t.Context(), r.coordinator(1), r.plan(load.Pace{Requests: 10}, "/"))); got.Requests.OK != 10 {
		t.Errorf("requests %+v", got.Requests)
	}
}

func TestCoordinatorsThatEachGetHalfTakeTurns(t *testing.T) {
	r := newRig(t, "")
	// The first lease to be claimed reaches one pair of agents, and the second
	// the other. No other claim gets through until both have arrived.
	var mu sync.Mutex
	var leases []string
	var reached [2]bool
	for pair := range reached {
		via := r.relay(func(_ string, payload []byte) int {
			var o order
			if json.Unmarshal(payload, &o) != nil || o.Claim == nil {
				return 1
			}
			mu.Lock()
			defer mu.Unlock()
			if !slices.Contains(leases, o.Lease) {
				leases = append(leases, o.Lease)
			}
			if slices.Index(leases, o.Lease) == pair {
				reached[pair] = true
			} else if !reached[0] || !reached[1] {
				return 0
			}
			return 1
		})
		r.agents(2, func(a *Agent) { a.URL = via })
	}
	var holders atomic.Int64
	var both sync.WaitGroup
	for range 2 {
		c := r.coordinator(4)
		both.Go(func() {
			defer c.Close()
			if err := c.open(t.Context(), r.plan(load.Pace{Requests: 1}, "/")); err != nil {
				t.Error(err)
				return
			}
			if holders.Add(1) > 1 {
				t.Error("both hold the whole pool")
			}
			time.Sleep(2 * briskBeat)
			holders.Add(-1)
		})
	}
	both.Wait()
	mu.Lock()
	defer mu.Unlock()
	if len(leases) < 3 {
		t.Error("neither had to try again")
	}
}

func TestSilenceEndsRequestsInFlight(t *testing.T) {
	r := newRig(t, "")
	var cut atomic.Bool
	via := r.relay(silentWhile(&cut))
	r.agents(2, func(a *Agent) { a.URL = via })
	wait := r.background(r.coordinator(2), r.plan(load.Pace{Duration: time.Minute}, "/hang"))
	r.until("all requests hang", func() bool { return r.served() == 6 })

	cut.Store(true) // no connection closes: NATS only falls silent
	// The bound allows for a busy machine. Without the lease, the requests would hang for a minute.
	if took := r.until("the agents hang up", func() bool { return r.open.Load() == 0 }); took > 5*leaseLength {
		t.Errorf("the load went on for %v", took)
	}
	if got := must(wait()); !got.Incomplete || !got.Agents[0].Lost || !got.Agents[1].Lost {
		t.Errorf("agents %+v", got.Agents)
	}
	cut.Store(false)
	if got := must(measure(t.Context(), r.coordinator(2), r.plan(load.Pace{Requests: 4}, "/"))); got.Requests.OK != 4 {
		t.Errorf("afterwards: %+v", got.Requests)
	}
}

func TestRunOutlastsARestartOfNATS(t *testing.T) {
	r := newRig(t, "")
	r.agents(2)
	c := r.coordinator(2)
	wait := r.background(c, r.plan(load.Pace{Duration: 3 * time.Second, Rate: load.Steady(100)}, "/"))
	r.until("load flows", func() bool { return r.served() > 0 })
	r.nats.Restart()
	if got := must(wait()); got.Incomplete || got.Requests.OK != r.served() || got.Requests.Sent+got.Requests.Unsent != 300 {
		t.Errorf("served %d, reported %+v, warnings %q", r.served(), got.Requests, c.Warnings)
	}
}

func TestLateStartIsCountedAndTold(t *testing.T) {
	r := newRig(t, "")
	const delay = time.Second
	holdUp := sync.OnceFunc(func() { time.Sleep(delay) })
	via := r.relay(func(_ string, payload []byte) int {
		if bytes.Contains(payload, []byte(`"start"`)) {
			holdUp()
		}
		return 1
	})
	r.agents(1, func(a *Agent) { a.URL = via })
	c := r.coordinator(1)
	got := must(measure(t.Context(), c, r.plan(load.Pace{Requests: 1}, "/")))
	if got.Seconds < (delay-2*notice).Seconds() || !strings.Contains(strings.Join(c.Warnings, ""), "after the others") {
		t.Errorf("%v seconds, warnings %q", got.Seconds, c.Warnings)
	}
}

func TestLargePlanCrossesASlowLink(t *testing.T) {
	r := newRig(t, "")
	const bytesPerSecond = 3e6 / 8
	via := r.relay(func(_ string, payload []byte) int {
		time.Sleep(time.Duration(float64(len(payload)) / bytesPerSecond * float64(time.Second)))
		return 1
	})
	r.agents(1, func(a *Agent) { a.URL = via })
	plan := r.plan(load.Pace{Requests: 2}, "/")
	plan.Targets[0].Body = make([]byte, 900_000)
	if got, err := measure(t.Context(), r.coordinator(1), plan); err != nil || got.Requests.OK != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPlanThatCannotTravel(t *testing.T) {
	r := newRig(t, "max_payload: 4096")
	r.agents(1)
	plan := r.plan(load.Pace{Requests: 1}, "/")
	for want, target := range map[string]load.Target{
		"too large": {URL: r.web.URL, Body: make([]byte, maxPlan)},
		"UTF-8":     {URL: r.web.URL, Headers: []load.Header{{Name: "City", Value: "K\xf6ln"}}},
	} {
		plan.Targets[0] = target
		_, err := measure(t.Context(), r.coordinator(1), plan)
		if wantError(t, err, want); !usage.Is(err) || r.served() > 0 {
			t.Errorf("%v: not refused as a usage error", err)
		}
	}
}

// An agent checks the plan itself, whatever addresses were named in the claim.
func TestAgentRefusesBadPlansAndServesOn(t *testing.T) {
	r := newRig(t, "")
	r.agents(1, func(a *Agent) { a.Allow = []string{"127.0.0.1:1"} })
	for want, spoil := range map[string]func(string) string{
		"not started with --allow " + r.web.Listener.Addr().String(): strings.Clone,
		"another build":  func(plan string) string { return strings.Replace(plan, `"targets"`, `"body_file":"x","targets"`, 1) },
		"cannot be read": func(plan string) string { return plan[:len(plan)/2] },
	} {
		c := r.coordinator(1)
		if err := c.open(t.Context(), load.Plan{Targets: []load.Target{{URL: "127.0.0.1:1"}}}); err != nil {
			t.Fatal(err)
		}
		plan := must(json.Marshal(assignment{Agents: []string{c.members[0].id}, Plan: r.plan(load.Pace{Requests: 1}, "/")}))
		reply := must(c.nc.Request(agentSubject(c.members[0].id), []byte(`{"lease":">"}`), time.Minute))
		if reply.Header.Get("Nats-Service-Error-Code") != "400" {
			t.Errorf("a wildcard was taken for a lease: %s", reply.Data)
		}
		c.run, c.plan.whole = 1, []byte(spoil(string(plan)))
		c.exchange(t.Context(), briskBeat, func() bool { return c.members[0].lost != "" || c.members[0].phase == ready })
		if why := c.members[0].lost; !strings.Contains(why, want) || r.open.Load() > 0 {
			t.Errorf("refused with %q, want %q; %d connections", why, want, r.open.Load())
		}
		c.Close()
	}
}

func TestAgentThatLeavesWithItsCountsInIsNotLost(t *testing.T) {
	r := newRig(t, "")
	// Each takes one request, and the second hangs until well after the first agent has gone.
	var done atomic.Bool
	via := r.relay(silentWhile(&done))
	r.agents(1, func(a *Agent) { a.URL, a.Name = via, "a" })
	r.agents(1, func(a *Agent) { a.Name = "b" })
	plan := r.plan(load.Pace{Requests: 2}, "/", "/hang")
	plan.Timeout = patience + 2*time.Second
	c := r.coordinator(2)
	got := must(load.Measurement{Plan: plan, Watch: func(*load.Recorder) { done.Store(c.members[0].whole) }}.Run(t.Context(), c.Run))
	if c.members[0].lost == "" || got.Incomplete || got.Requests.OK != 1 || len(c.Warnings) > 0 {
		t.Errorf("lost %q, agents %+v, warnings %q", c.members[0].lost, got.Agents, c.Warnings)
	}
}
