package gobench

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

// tryFreezing makes a call with far more frozen time than a round has, and says
// how that misleads, if it does. plain is an unsliced call to compare with.
func (s *session) tryFreezing(plain *timing) (string, error) {
	const (
		slice = 400 * time.Microsecond
		// It is frozen for this many times as long as it was thawed.
		gaps = 4
		// A benchmark that follows the clock needs down to a fifth of the CPU. The
		// machine can drift by a third, so a suspicion must also repeat.
		suspicious = 0.7
		tries      = 3
	)
	for range tries {
		n := max(1, plain.n*int(shortRun/8)/int(max(plain.span, 1)))
		if len(plain.reported) > 0 {
			n = plain.n // the metrics may depend on it
		}
		sl, err := s.slice(call{n: n, gate: plain.gate}, plain.span)
		for done := false; err == nil && !done; {
			// A slow call shows what it will in its first slices.
			if sl.slices < 100 {
				start := time.Now()
				done, err = sl.step(slice)
				time.Sleep(gaps * time.Since(start))
			} else {
				done, err = sl.step(shortRun)
			}
		}
		if err != nil {
			return "", err
		}
		if unit := selfTimed(plain, sl.result); unit != "" {
			return fmt.Sprintf("it reports %s, which may come from a clock of its own", unit), nil
		}
		if sl.result.cpu.Seconds()/float64(n) > suspicious*plain.cpu.Seconds()/float64(plain.n) {
			return "", nil
		}
		// The next try compares like with like: the same b.N, a moment apart.
		if plain, err = s.run(n); err != nil {
			return "", err
		}
	}
	return "it makes progress while it is frozen", nil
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
