package explain

import (
	"cmp"
	"math"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// differs reports whether the timed rounds left anything to explain in a unit.
func differs(c result.Comparison, unit string) bool {
	return c.Verdict.Differs() || c.Metrics[unit].Verdict.Differs()
}

// sureDifference is the variant's cost less the baseline's, or 0 if that may be noise.
func sureDifference(c result.Comparison, unit string) float64 {
	m := c.Metrics[unit]
	beyondNoise := m.Exact || m.Low != nil && *m.Low > 0 || m.High != nil && *m.High < 0
	if m.Verdict.Differs() || c.Verdict.Differs() && (unit == c.Primary || beyondNoise) {
		return m.Variant - m.Baseline
	}
	return 0
}

// cpuDifference is sureDifference for CPU time. That is the noisier figure, so it is
// also believed if it makes up half of a sure difference in time.
func cpuDifference(c result.Comparison) float64 {
	cpu, wall := c.Metrics[result.CPUPerOp], sureDifference(c, result.SecPerOp)
	switch difference := cpu.Variant - cpu.Baseline; {
	case cpu.Variant == 0: // Some systems do not tell it.
		return wall
	case wall != 0 && difference/wall > 0.5:
		return difference
	}
	return sureDifference(c, result.CPUPerOp)
}

// Change is the share by which CPU time was measured to differ, or 1 if it was not.
func Change(c result.Comparison) float64 {
	difference := math.Abs(cpuDifference(c))
	if difference == 0 {
		return 1
	}
	return difference / cmp.Or(c.Metrics[result.CPUPerOp].Baseline, c.Metrics[result.SecPerOp].Baseline)
}

// Length is how much CPU time a profile should cover for a change of that share to stand out.
func Length(change float64) time.Duration {
	// Two counts of n samples differ by chance by √(2n). Linux usually gives 250 a second.
	const perSecond, errors, shortest, longest = 250, 4, 1.0, 3.0
	seconds := 2 * errors * errors / (change * change) / perSecond
	return time.Duration(min(max(seconds, shortest), longest) * float64(time.Second))
}
