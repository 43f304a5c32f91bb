package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// pool is a NATS server and the agents that have joined it.
type pool struct {
	*bench
	server *proc.Process
	agents []*proc.Process
	ports  struct{ NATS, Monitoring []string }
}

// await polls, for far longer than anything here takes.
func await(ctx context.Context, p *proc.Process, holds func() bool) error {
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Since(start) > 20*time.Second {
			return errors.Join(ctx.Err(), fmt.Errorf("gave up waiting: %s", p.Output()))
		}
	}
	return nil
}

// withPool runs one part of the measurement with a NATS server of its own.
func (b *bench) withPool(ctx context.Context, part func(*pool, context.Context) error) (err error) {
	p := &pool{bench: b}
	if p.server, err = proc.Start(exec.Command("nats-server", "-a", "127.0.0.1", "-p", "-1", "-m", "-1", "--ports_file_dir", b.dir)); err != nil {
		return err
	}
	defer func() {
		for _, process := range append(p.agents, p.server) {
			process.Kill()
		}
	}()
	err = await(ctx, p.server, func() bool {
		text, _ := os.ReadFile(filepath.Join(b.dir, fmt.Sprintf("nats-server_%d.ports", p.server.Pid())))
		return json.Unmarshal(text, &p.ports) == nil
	})
	if err != nil {
		return err
	}
	return part(p, ctx)
}

// join adds agents that may load url, pinned if a core is given.
func (p *pool) join(ctx context.Context, n int, url string, cpu ...int) error {
	args := []string{p.twinlap, "agent", "--nats", p.ports.NATS[0], "--allow", strings.Trim(strings.TrimPrefix(url, "http:"), "/")}
	for range n {
		cmd := exec.Command(args[0], args[1:]...)
		if len(cpu) > 0 {
			cmd = p.pinned(cpu[0], args)
		}
		agent, err := proc.Start(cmd)
		if err != nil {
			return err
		}
		p.agents = append(p.agents, agent)
		if err := await(ctx, agent, func() bool { return strings.Contains(agent.Output(), "is ready") }); err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) coordinator(agents int, args ...string) *exec.Cmd {
	return p.pinned(p.serverCPU, append([]string{p.twinlap, "load", "--nats", p.ports.NATS[0], "--agents", strconv.Itoa(agents)}, args...))
}

// fleet prints the figures of docs/agent.md.
func (b *bench) fleet(ctx context.Context) error {
	if _, err := exec.LookPath("nats-server"); err != nil {
		fmt.Fprintln(os.Stderr, "nats-server is not on PATH, so agents are left out; install it with: apt-get install nats-server")
		return nil
	}
	for _, part := range []struct {
		name string
		run  func(*pool, context.Context) error
	}{{"agents: CPU per request", (*pool).agentCost}, {"agents: a hundred", (*pool).hundred}, {"agents: stopping", (*pool).stopping}} {
		if b.only.MatchString(part.name) {
			fmt.Fprintln(os.Stderr, part.name)
			if err := b.withPool(ctx, part.run); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// agentCost has an agent and a local run take turns, which are far shorter than a lease.
func (p *pool) agentCost(ctx context.Context) (err error) {
	w := workloads[0]
	local, agent := &entrant{name: "load"}, &entrant{name: "agent"}
	for _, e := range []*entrant{local, agent} {
		if e.server, err = p.startServer(w); err != nil {
			return err
		}
		defer e.server.process.Kill()
		args := twinlapCommand(p.bench, w, e.server.url)
		cmd := p.pinned(p.generatorCPU, args)
		if e == agent {
			if err := p.join(ctx, 1, e.server.url, p.generatorCPU); err != nil {
				return err
			}
			cmd = p.coordinator(1, args[2:]...)
		}
		if e.process, err = proc.Start(cmd); err != nil {
			return err
		}
		defer e.process.Kill()
		if e == agent {
			e.process = p.agents[0]
		}
		if err := e.warm(ctx, w); err != nil {
			return err
		}
	}
	// The bound is close, so this takes more turns than a comparison with a peer.
	if err := takeTurns(ctx, []*entrant{local, agent}, 5*p.rounds); err != nil {
		return err
	}
	ratio := agent.cost() / local.cost()
	p.judge("an agent needs at most 1.05× the CPU per request of a local run",
		fmt.Sprintf("%.3f× ± %.3f (%.2f and %.2f µs)", ratio, ratio*spread(agent, local), agent.cost()*1e6, local.cost()*1e6), ratio <= 1.05)
	return nil
}

// arrivals is a server that notes when each request came, by the number in its path.
type arrivals struct {
	mu   sync.Mutex
	at   map[int]time.Time
	last time.Time
}

func (a *arrivals) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	now := time.Now()
	number, _ := strconv.Atoi(r.URL.Path[1:])
	a.mu.Lock()
	defer a.mu.Unlock()
	a.at[number], a.last = now, now
}

func (a *arrivals) latest() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.last
}

// spread is how far apart the first n requests came, once each is set back by its place in the schedule.
func (a *arrivals) spread(n int, interval time.Duration) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	var starts []time.Time
	for number := 1; number <= n; number++ {
		starts = append(starts, a.at[number].Add(-time.Duration(number)*interval))
	}
	clear(a.at)
	return slices.MaxFunc(starts, time.Time.Compare).Sub(slices.MinFunc(starts, time.Time.Compare))
}

func (p *pool) hundred(ctx context.Context) error {
	const agents, tries = 100, 5
	seen := &arrivals{at: map[int]time.Time{}}
	web := httptest.NewServer(seen)
	defer web.Close()
	if err := p.join(ctx, agents, web.URL); err != nil {
		return err
	}
	// Request k is the first of agent k.
	for _, c := range []struct {
		name     string
		interval time.Duration
		pace     []string
	}{
		{"at 10 requests a second each", time.Millisecond, []string{"--rate", "1000", "-d", "500ms"}},
		{"with every first request due at once", 0, []string{"-n", strconv.Itoa(agents)}},
	} {
		var spreads []float64
		for range tries {
			if _, err := proc.Run(ctx, p.coordinator(agents, append(c.pace, "--template", web.URL+"/{{counter}}")...)); err != nil {
				return err
			}
			spreads = append(spreads, seen.spread(agents, c.interval).Seconds()*1e3)
		}
		p.judge("100 agents start within 50 ms, "+c.name,
			fmt.Sprintf("%.1f ms; %.1f at worst of %d", median(spreads), slices.Max(spreads), tries), slices.Max(spreads) <= 50)
	}
	return p.coordinatorCost(ctx)
}

func (p *pool) coordinatorCost(ctx context.Context) error {
	const seconds = 4
	s, err := p.startServer(workloads[0])
	if err != nil {
		return err
	}
	defer s.process.Kill()
	for _, agent := range p.agents { // they may not load this server
		agent.Kill()
	}
	if err := p.join(ctx, 100, s.url); err != nil {
		return err
	}
	var rows [][]string
	for _, c := range [][2]int{{100, 400}, {100, 4000}, {100, 40_000}, {10, 400}, {10, 4000}, {10, 40_000}, {1, 400}, {1, 4000}, {1, 40_000}} {
		cmd := p.coordinator(c[0], "-c", "400", "-d", strconv.Itoa(seconds), "--rate", strconv.Itoa(c[1]), s.url)
		if _, err := proc.Run(ctx, cmd); err != nil {
			return err
		}
		messages, bytes, err := p.lastTraffic()
		if err != nil {
			return err
		}
		cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		rows = append(rows, []string{
			strconv.Itoa(c[0]), strconv.Itoa(c[1] * seconds), strconv.Itoa(int(cpu.Milliseconds())), strconv.Itoa(messages), strconv.Itoa(bytes / 1000),
		})
	}
	table(fmt.Sprintf("The coordinator in a run of %d s, from its start to its exit", seconds), []string{"agents", "requests", "CPU, ms", "messages", "kB"}, rows)
	return nil
}

// lastTraffic is what NATS counted, in both directions, for the client that connected last.
func (p *pool) lastTraffic() (messages, bytes int, err error) {
	response, err := http.Get(p.ports.Monitoring[0] + "/connz?state=all&sort=cid")
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	var list struct {
		Connections []struct {
			InMessages  int `json:"in_msgs"`
			OutMessages int `json:"out_msgs"`
			InBytes     int `json:"in_bytes"`
			OutBytes    int `json:"out_bytes"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&list); err != nil {
		return 0, 0, err
	}
	last := list.Connections[len(list.Connections)-1]
	return last.InMessages + last.OutMessages, last.InBytes + last.OutBytes, nil
}

func (p *pool) stopping(ctx context.Context) error {
	seen := &arrivals{at: map[int]time.Time{}}
	web := httptest.NewServer(seen)
	defer web.Close()
	if err := p.join(ctx, 3, web.URL); err != nil {
		return err
	}
	for _, victim := range []string{"the coordinator", "the NATS server"} {
		begun := time.Now()
		coordinator, err := proc.Start(p.coordinator(3, "--rate", "1000", "-d", "30", web.URL))
		if err != nil {
			return err
		}
		defer coordinator.Kill()
		if err := await(ctx, coordinator, func() bool { return seen.latest().Sub(begun) > 2*time.Second }); err != nil {
			return err
		}
		killed := time.Now()
		map[string]*proc.Process{"the coordinator": coordinator, "the NATS server": p.server}[victim].Kill()
		if err := await(ctx, coordinator, func() bool { return time.Since(seen.latest()) > 2*time.Second }); err != nil {
			return err
		}
		took := seen.latest().Sub(killed)
		p.judge("load stops within 3 s of killing "+victim, fmt.Sprintf("%.2f s", took.Seconds()), took <= 3*time.Second)
	}
	return nil
}
