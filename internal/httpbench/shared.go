package httpbench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
)

// If a variant changes a store that the baseline also uses, as by a migration, both
// are affected alike and no round can show it. So the baseline is measured before any
// other variant has started, and again after they all have run.

const (
	// The two measurements are not paired. Noise can only slow a server down, so each
	// takes the best of several slices in several processes.
	surveyProcesses, surveySlices = 2, 5
	surveySlice                   = 100 * time.Millisecond
	// A baseline that seems slower gets this many processes to show that it is not.
	surveyRetries = 8
	// The baseline has changed if it is this many times slower or faster. The second is
	// looser: noise in the first measurement looks like a speed-up, and cannot be retried.
	movedSlower, movedFaster = 1.25, 2
	unknownPeer              = "an outside server"
	ownStoreAdvice           = "give each process a store of its own, with --postgres or --before"
)

// survey is one measurement of the baseline's speed.
type survey struct {
	// peers are the outside servers that it used.
	peers []string
	// request and spin are the least seconds for one request, and for a fixed piece of
	// work that tells how fast the machine was.
	request, spin float64
}

// slowdown is how many times longer a request takes than it did, less what the machine accounts for.
func (now survey) slowdown(before survey) float64 {
	factor, machine := now.request/before.request, now.spin/before.spin
	if factor > 1 {
		return max(1, factor/max(1, machine))
	}
	return min(1, factor/min(1, machine))
}

// variantsDiffer reports whether the variants are different programs, and not paths of one.
func (s *subject) variantsDiffer() bool {
	first := s.variants[0]
	return slices.ContainsFunc(s.variants, func(v *variant) bool {
		return v.program != first.program || !slices.Equal(v.Args, first.Args) || !slices.Equal(v.Env, first.Env)
	})
}

// surveyFirst measures the baseline of every case, since the first case starts the
// variants of all. A failure is left for the case's own pilot to report.
func (s *subject) surveyFirst(ctx context.Context, rng *rand.Rand) {
	for _, c := range s.cases {
		if c.surveyed || !c.variantsDiffer() {
			continue
		}
		c.surveyed, c.budget = true, s.budget
		before := survey{request: math.Inf(1), spin: math.Inf(1)}
		_, err := c.Link(ctx, 0, []int{0})
		for n := 0; err == nil && n < surveyProcesses && (n == 0 || before.peers != nil); n++ {
			err = c.survey(ctx, &before, rng)
		}
		if err == nil && before.peers != nil {
			c.before = &before
		}
	}
}

// survey adds one process of the baseline to into, unless that uses no outside server.
func (s *subject) survey(ctx context.Context, into *survey, rng *rand.Rand) error {
	_, err := s.withServers(ctx, []int{0}, true, rng, func(instances []*instance) error {
		in := instances[0]
		if into.peers == nil {
			var err error
			if into.peers, err = in.outsidePeers(ctx); into.peers == nil {
				return err
			}
		}
		if err := s.warm(ctx, instances, max(minWarmup, s.spec.Warmup), rng); err != nil {
			return err
		}
		for range surveySlices {
			if err := in.load(ctx, max(surveySlice, s.shortestSlice(), in.last.Latency.Mean())); err != nil {
				return err
			}
			cost := in.last.perRequest(in.last.Elapsed.Seconds())
			if s.spec.open() {
				cost = in.last.Latency.Quantile(0.5).Seconds()
			}
			into.request, into.spin = min(into.request, cost), min(into.spin, spin())
		}
		return nil
	})
	return err
}

func spin() float64 {
	var block [64 << 10]byte
	least := math.Inf(1)
	for range 10 {
		start := time.Now()
		sum := sha256.Sum256(block[:])
		block[0], least = sum[0], min(least, time.Since(start).Seconds())
	}
	return max(least, 1e-9)
}

// outsidePeers lists the other servers that this one connects to. It looks under
// load, since a server may connect only for a request.
func (in *instance) outsidePeers(ctx context.Context) (peers []string, err error) {
	loaded := make(chan error, 1)
	go func() { loaded <- in.load(ctx, max(minWarmup, in.subject.shortestSlice())) }()
	seen := true
	for more := true; more; {
		select {
		case err = <-loaded:
			more = false
		case <-time.After(minWarmup / 4):
		}
		sockets, ok := in.server.Sockets()
		peers, seen = append(peers, sockets.Peers...), seen && ok
	}
	if !seen && err == nil {
		var helped bool
		if helped, err = in.server.helped(ctx); helped {
			peers = []string{unknownPeer}
		}
	}
	slices.Sort(peers)
	peers = slices.Compact(peers)
	if used, _ := in.server.lease.DatabaseCPU(); used > 0 && len(peers) == 1 || err != nil {
		return nil, err // that one is its own database
	}
	return peers, nil
}

// surveyAgain fails if the baseline's speed has changed since the variants ran.
func (s *subject) surveyAgain(ctx context.Context, rng *rand.Rand) error {
	if s.before == nil {
		return nil
	}
	after := survey{peers: s.before.peers, request: math.Inf(1), spin: math.Inf(1)}
	for n := 0; n < surveyProcesses || n < surveyRetries && after.slowdown(*s.before) > movedSlower; n++ {
		if err := s.survey(ctx, &after, rng); err != nil {
			return err
		}
	}
	factor, change := after.slowdown(*s.before), "slower"
	if 1.0/movedFaster <= factor && factor <= movedSlower {
		return nil
	} else if factor < 1 {
		factor, change = 1/factor, "faster"
	}
	return fmt.Errorf("%s is %.1fx %s than before the other side first ran, so they share state, probably in %s; %s",
		s.variants[0].Name, factor, change, strings.Join(s.before.peers, " or "), ownStoreAdvice)
}

// blameSharing explains the failure of a baseline that worked until a variant ran.
func (s *subject) blameSharing(err error) error {
	if fault, ok := errors.AsType[*compare.Fault](err); ok && fault.Variant == 0 && s.before != nil {
		fault.Err = fmt.Errorf("%w\nIt worked before the other side first ran, and both may use %s; %s", fault.Err, strings.Join(s.before.peers, " or "), ownStoreAdvice)
	}
	return err
}

// sharing warns of effects of a shared store that the survey would miss.
func (n *notes) sharing() {
	if before, own := n.subject.before, n.subject.spec.Server.Provision; before != nil && own.Before == "" && (len(before.peers) > 1 || !own.Database()) {
		uses := "uses"
		if before.peers[0] == unknownPeer {
			uses = "may use" // or has only started a child
		}
		n.warn("%s %s %s. If the other side does too, a change to what is stored there goes unseen when it costs under %.0f%%, or when an earlier run has made it; %s",
			n.pair[0].Name, uses, strings.Join(before.peers, " and "), 100*(movedSlower-1), ownStoreAdvice)
	}
}
