package compare

import (
	"fmt"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// worse joins two gates, of which both must pass.
func worse(a, b result.Gate) result.Gate {
	switch {
	case a == result.GateFailed || b == result.GateFailed:
		return result.GateFailed
	case a == result.GatePassed && b == result.GatePassed:
		return result.GatePassed
	}
	return result.GateUndecided
}

// SetGate gives a run its gate. That passes only a whole run in which something
// was compared, and every variant is known to be within each margin or better.
func SetGate(run *result.Run, interrupted, allowMissing bool) {
	run.Gate = result.GatePassed
	missing := slices.ContainsFunc(run.Skipped, func(s result.Skipped) bool { return s.Missing })
	if interrupted || len(run.Comparisons) == 0 || missing && !allowMissing {
		run.Gate = result.GateUndecided
	}
	measured, all := false, true
	reported := map[string]bool{}
	for _, c := range run.Comparisons {
		run.Gate = worse(run.Gate, c.Gate)
		measured, all = measured || c.Rounds > 0, all && c.Rounds > 0
		reported[c.Primary] = true
		for unit := range c.Metrics {
			reported[unit] = true
		}
	}
	for _, limit := range run.Gated {
		if !measured || reported[limit.Unit] {
			continue
		}
		reported[limit.Unit] = true
		run.Warnings = append(run.Warnings, fmt.Sprintf("no case that was measured reports %s, so the gate could not check it; see to the spelling of --metric", limit.Unit))
		// If some case had no rounds, the metric may belong to that one.
		if all {
			run.Gate = worse(run.Gate, result.GateUndecided)
		}
	}
}
