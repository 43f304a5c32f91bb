package gobench

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

// sightings counts looks at a running benchmark's threads, by how many of them
// could run: none, one, more.
type sightings [3]int

func (s sightings) looks() int { return s[0] + s[1] + s[2] }

func (s sightings) parallel() bool { return s[2]*2 > s.looks() }

// serial allows for the runtime's own threads, which wake often but do little.
// How little, the CPU time shows, unless the machine was busy.
func (s sightings) serial(t *timing) bool {
	several, cores := float64(s[2])/float64(s.looks()), float64(t.cpu)/float64(t.wall)
	return several <= 0.05 || several <= 0.25 && cores > 0.9 && cores < 1.02
}

// waits allows for a stray look between two threads that hand over to each
// other, by asking the CPU time to agree unless the case is plain.
func (s sightings) waits(t *timing) bool {
	share := float64(s[0]) / float64(max(1, s.looks()))
	return s[0] >= 2 && share > 0.01 && float64(t.cpu) < 0.99*float64(t.wall) || s[0] >= 5 && share > 0.25
}

// watch makes a call without slicing it, and looks at its threads meanwhile.
func (s *session) watch(c call) (*timing, sightings, error) {
	const interval = 250 * time.Microsecond // 200 looks in a short run
	var seen sightings
	t, err := s.begin(c)
	if t != nil || err != nil {
		return t, seen, err
	}
	s.order("go")
	for start := time.Now(); !s.speaksWithin(interval) && time.Since(start) < 4*longRun; {
		runnable := s.Runnable()
		if runnable == 0 {
			// The work may have passed to a thread that was looked at already.
			runnable = s.Runnable()
		}
		seen[min(runnable, len(seen)-1)]++
	}
	t, err = s.await(c.n)
	return t, seen, err
}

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
