package execbench

import (
	"fmt"
	"math"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// Notes implements compare.Subject.
func (s *subject) Notes(index int, m compare.Method) compare.Notes {
	base, v := s.variants[0], s.variants[index]
	notes := compare.Notes{Mode: "sliced", ModeReason: "each command is one process that only computes"}
	if m.Alone() {
		notes.Mode = "plain"
	}
	if !base.varies && !v.varies && base.last.stdout != v.last.stdout {
		notes.Warnings = append(notes.Warnings, fmt.Sprintf("the output of %s differs from that of %s", v.name, base.name))
	}
	for _, pair := range [][2]*variant{{base, v}, {v, base}} {
		one, other := pair[0], pair[1]
		// excess is how much the cost of one may be overstated; negative means understated.
		doubt := func(reason string, excess float64) {
			if one == base {
				excess = -excess
			}
			notes.Doubts = append(notes.Doubts, compare.Doubt{Reason: reason, Lower: max(excess, 0), Higher: max(-excess, 0)})
		}
		if one.last.Peak == 0 && other.last.Peak > 0 {
			notes.Warnings = append(notes.Warnings, fmt.Sprintf("%s; %s holds %.0f MB", one.noPeak(), other.name, float64(other.last.Peak)/1e6))
		}
		if one.left > 0 {
			reason := fmt.Sprintf("%s left a process running in %d of %d runs, which was killed and not measured; end the command with `wait`", one.name, one.left, one.runs)
			// In a minority of runs, it is likely a child that was about to exit anyway.
			if 2*one.left > one.runs {
				doubt(reason, math.Inf(-1))
			} else {
				notes.Warnings = append(notes.Warnings, reason)
			}
		}
		if share := s.shellShare(one, other); share > s.spec.Margin/10 {
			reason := fmt.Sprintf("only %s needs a shell, whose start is about %.1f%% of its cost; to charge both alike, end the other command with `;`", one.name, 100*share)
			if share > s.spec.Margin/2 {
				// A doubt must cover the whole error, and a shell that starts a command costs more than one that only exits.
				doubt(reason, -math.Log1p(-min(1, 2*share)))
			} else {
				notes.Warnings = append(notes.Warnings, reason)
			}
		}
	}
	return notes
}

// shellShare is the part of v's primary cost that goes to a shell which the other does without.
func (s *subject) shellShare(v, other *variant) float64 {
	if !v.command.needsShell() || other.command.needsShell() {
		return 0
	}
	switch s.spec.Primary {
	case result.SecPerOp:
		return min(1, float64(s.shell)/float64(max(v.wall, 1)))
	case result.CPUPerOp:
		return min(1, float64(s.shell)/float64(max(v.cpu, 1)))
	}
	return 0
}

func (v *variant) noPeak() string {
	if v.last.Floor == 0 {
		return "this system does not tell the peak memory of " + v.name
	}
	return fmt.Sprintf("%s holds under %.0f MB, which is too little for its peak memory to be known", v.name, float64(v.last.Floor)/1e6)
}
