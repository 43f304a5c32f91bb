package httpbench

import (
	"os"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
)

// placement says which cores the servers and the generator use.
type placement struct {
	// server and generator are nil when the two share all cores.
	server, generator []int
	// cores is how many the server can use, and workers how many the generator does.
	cores, workers int
}

// place divides count cores, of which cpus lists those that can be pinned. The
// generator gets a third, being about three times as cheap per request as
// net/http. The cores are divided only if that leaves the server two: on one,
// lock contention and parallel speed-up would both vanish from the result.
func place(cpus []int, count, forServer int) placement {
	workers := (count + 2) / 3
	if forServer == 0 && count-workers >= 2 {
		forServer = count - workers
	}
	if forServer == 0 || forServer >= len(cpus) {
		return placement{cores: count, workers: workers}
	}
	split := len(cpus) - forServer
	return placement{server: cpus[split:], generator: cpus[:split], cores: forServer, workers: split}
}

func (p placement) shared() bool { return p.server == nil }

// betterApart reports whether, of just two cores, the server should have one.
// Beside a generator that needs a fifth of what it does, a server hardly runs in
// parallel anyway, and the contest for cores would be most of the noise.
func (s *subject) betterApart(lanes []*lane) bool {
	if len(proc.CPUs()) != 2 || s.spec.Server.CPUs > 0 || s.spec.open() {
		return false
	}
	light := false
	for _, l := range lanes {
		env := slices.Concat(os.Environ(), s.spec.Server.Env, l.side.Env, l.Env)
		costly := l.round.inside > 5*l.round.CPU
		if l.helped || costly && !l.round.neverWaits(s.place) ||
			slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "GOMAXPROCS=") }) {
			return false
		}
		light = light || !costly
	}
	return light
}
