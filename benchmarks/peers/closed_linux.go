package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// turn is short enough for all tools to see the same machine speed, and long enough
// that refilling the caches after another tool's turn is negligible.
const turn = 100 * time.Millisecond

// entrant is a tool that is loading a server of its own, frozen between turns.
type entrant struct {
	name    string
	process *proc.Process
	server  *server
	// cpu and served are running totals; costs holds each turn's ratio of them.
	cpu    time.Duration
	served int64
	costs  []float64
	// The totals of the measured turns.
	spent    time.Duration
	requests int64
}

func (e *entrant) cost() float64 { return e.spent.Seconds() / float64(e.requests) }

func (e *entrant) run(ctx context.Context, d time.Duration) (cpu time.Duration, requests int64, err error) {
	_ = syscall.Kill(e.process.Pid(), syscall.SIGCONT) // one that has ended is caught below
	select {
	case <-time.After(d):
	case <-e.process.Done():
		return 0, 0, fmt.Errorf("%s ended early: %s", e.name, e.process.Output())
	case <-ctx.Done():
		return 0, 0, ctx.Err()
	}
	_ = syscall.Kill(e.process.Pid(), syscall.SIGSTOP)
	count, err := e.server.count()
	total, _ := e.process.CPU()
	cpu, requests = total-e.cpu, count.Requests-e.served
	e.cpu, e.served = total, count.Requests
	return cpu, requests, err
}

// warm runs a tool until it has started, connected and compiled itself.
func (e *entrant) warm(ctx context.Context, w workload) error {
	const step, least, most = 250 * time.Millisecond, 3, 80
	for i := 0; i < least || e.served < 5*int64(w.connections); i++ {
		if i == most {
			return fmt.Errorf("%s does not get going: %s", e.name, e.process.Output())
		}
		if _, _, err := e.run(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// race has the tools take turns at one workload. twinlap is the first.
func (b *bench) race(ctx context.Context, w workload) ([]*entrant, error) {
	var entrants []*entrant
	for _, t := range b.tools {
		s, err := b.startServer(w)
		if err != nil {
			return nil, err
		}
		defer s.process.Kill()
		args := t.command(b, w, s.url)
		if args == nil {
			continue
		}
		e := &entrant{name: t.name, server: s}
		if e.process, err = proc.Start(b.pinned(b.generatorCPU, args)); err != nil {
			return nil, err
		}
		defer e.process.Kill()
		if err := e.warm(ctx, w); err != nil {
			return nil, err
		}
		entrants = append(entrants, e)
	}
	return entrants, takeTurns(ctx, entrants, b.rounds)
}

func takeTurns(ctx context.Context, entrants []*entrant, rounds int) error {
	for round := range rounds {
		for i := range entrants {
			e := entrants[(round+i)%len(entrants)]
			cpu, requests, err := e.run(ctx, turn)
			if err != nil {
				return err
			}
			e.spent, e.requests = e.spent+cpu, e.requests+requests
			e.costs = append(e.costs, cpu.Seconds()/float64(max(requests, 1)))
		}
	}
	return nil
}

// spread is two standard errors of the ratio of two tools' costs, as a fraction.
func spread(a, b *entrant) float64 {
	var sum, squares float64
	for i := range a.costs {
		d := math.Log(a.costs[i] / b.costs[i])
		sum, squares = sum+d, squares+d*d
	}
	n := float64(len(a.costs))
	return 2 * math.Sqrt((squares-sum*sum/n)/(n-1)/n)
}

func (b *bench) closedLoop(ctx context.Context) error {
	head := []string{"case"}
	for _, t := range b.tools {
		head = append(head, t.name)
	}
	var costs, rates [][]string
	for _, w := range workloads {
		if !b.only.MatchString(w.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, w.name)
		entrants, err := b.race(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		cost, rate := map[string]string{"case": w.name}, map[string]string{"case": w.name}
		for i, e := range entrants {
			cost[e.name] = fmt.Sprintf("%.2f", e.cost()*1e6)
			rate[e.name] = fmt.Sprintf("%.1f", float64(e.requests)/turn.Seconds()/float64(b.rounds)/1e3)
			if i > 0 {
				cost[e.name] += fmt.Sprintf(" (%.2f×)", e.cost()/entrants[0].cost())
				b.judgePeer(w, entrants[0], e)
			}
		}
		costs, rates = append(costs, cells(head, cost)), append(rates, cells(head, rate))
	}
	table("CPU per request in µs, and as a multiple of twinlap's", head, costs)
	table("Thousands of requests a second", head, rates)
	return nil
}

func (b *bench) judgePeer(w workload, twinlap, peer *entrant) {
	least, ok := w.targets[peer.name]
	if !ok && peer.name == "bombardier" {
		least, ok = 1, true
	}
	if ratio := peer.cost() / twinlap.cost(); ok {
		b.judge(fmt.Sprintf("%s: %s needs at least %.3g× twinlap's CPU", w.name, peer.name, least),
			fmt.Sprintf("%.2f× ± %.2f", ratio, ratio*spread(twinlap, peer)), ratio >= least)
	}
}

func cells(head []string, byName map[string]string) []string {
	row := make([]string, len(head))
	for i, name := range head {
		row[i] = byName[name]
	}
	return row
}
