package httpbench

import (
	"os"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/proc"
)

// betterApart reports whether, on a two-core machine, the server and the generator
// should get one core each. If the generator needs a fifth of the server's CPU time or
// more, the server hardly runs in parallel anyway, and competing for cores would be
// most of the noise.
func (s *subject) betterApart(instances []*instance) bool {
	if len(proc.CPUs()) != 2 || proc.ThisMachine().Cores() != 2 || s.spec.Server.CPUs > 0 || s.spec.open() {
		return false
	}
	light := false
	for _, in := range instances {
		env := slices.Concat(os.Environ(), s.spec.Server.Env, in.side.Env, in.Env)
		costly := in.round.inside > 5*in.round.CPU
		if in.helped || costly && !in.round.neverWaits(s.place) ||
			slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "GOMAXPROCS=") }) {
			return false
		}
		light = light || !costly
	}
	return light
}
