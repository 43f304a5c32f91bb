package gobench

import (
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// trialSlice is the slice of a trial of freezing.
const trialSlice = 400 * time.Microsecond

// tryFreezing makes a call with far more frozen time than a round has, and says
// how that misleads, if it does. plain is an unsliced call to compare with.
func (s *session) tryFreezing(plain *timing) (string, error) {
	const (
		// A benchmark that follows the clock needs down to a fifth of the CPU. The
		// machine can drift by a third, so a suspicion must also repeat.
		suspicious = 0.7
		convicting = 3
		tries      = 12
	)
	suspicions := 0
	for range tries {
		n := max(1, plain.n*int(shortRun/8)/int(max(plain.span, 1)))
		if len(plain.reported) > 0 {
			n = plain.n // the metrics may depend on it
		}
		frozen, longest, err := s.mostlyFrozen(call{n: n, gate: plain.gate}, plain.span)
		if err != nil {
			return "", err
		}
		if unit := selfTimed(plain, frozen); unit != "" {
			return fmt.Sprintf("it reports %s, which may come from a clock of its own", unit), nil
		}
		// On a busy machine a slice may overrun by most of an iteration, which then
		// meets no freeze and proves nothing.
		iteration := frozen.cpu / time.Duration(n)
		overran := min(iteration, longest) > 2*trialSlice && longest > iteration/3
		if frozen.cpu.Seconds()/float64(n) <= suspicious*plain.cpu.Seconds()/float64(plain.n) {
			if suspicions++; suspicions == convicting {
				return "it makes progress while it is frozen", nil
			}
		} else if !overran {
			break
		}
		// The next try compares like with like: the same b.N, a moment apart.
		if plain, err = s.run(n); err != nil {
			return "", err
		}
	}
	return "", nil
}

// mostlyFrozen makes a call in slices with long gaps. It also returns the longest
// that the benchmark ran between two gaps.
func (s *session) mostlyFrozen(c call, expected time.Duration) (t *timing, longest time.Duration, err error) {
	// It is frozen for this many times as long as it was thawed.
	const gaps = 4
	sl, err := s.slice(c, expected)
	if err != nil {
		return nil, 0, err
	}
	err = proc.Promptly(func() (err error) {
		for done := false; err == nil && !done; {
			// A slow call shows what it will in its first slices.
			if sl.slices >= 100 {
				done, err = sl.step(shortRun)
				continue
			}
			start, ran := time.Now(), sl.ran
			done, err = sl.step(trialSlice)
			longest = max(longest, sl.ran-ran)
			if !done {
				time.Sleep(gaps * time.Since(start))
			} else if err == nil {
				longest = max(longest, sl.result.wall-sl.ran)
			}
		}
		return err
	})
	return sl.result, longest, err
}

var timeUnit = regexp.MustCompile(`(?i)(^|[^a-z])(ns|us|µs|ms|s|secs?|seconds?)($|[^a-z])`)

// selfTimed names a reported metric that freezing might falsify. A metric is
// safe if it follows b.Elapsed exactly, or is a count that came out the same.
func selfTimed(plain, frozen *timing) string {
	near := func(x, y float64) bool { return math.Abs(x-y) <= 0.002*math.Abs(y) }
	stretch := float64(frozen.wall) / float64(plain.wall)
	for unit, before := range plain.reported {
		after := frozen.reported[unit]
		constant := near(after, before) && (before == 0 || !timeUnit.MatchString(unit))
		if !constant && !near(after, before*stretch) && !near(after, before/stretch) {
			return unit
		}
	}
	return ""
}
