package gobench

import (
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// shortRun is the timed work of one process, when nothing calls for more.
	// Many short rounds meet more layouts and heaps than a few long ones.
	shortRun = 60 * time.Millisecond
	// longRun is go test's own default: what it shows is the reference.
	longRun = time.Second
	// A cost that comes once in a run may be this many times smaller than the
	// run, and then distorts a change by less than a percent of itself.
	amortised = 200
	// maxN is go test's limit.
	maxN = 1_000_000_000
)

// pilot is what a first, unsliced look at one variant has shown.
type pilot struct {
	// perOp is the span of an iteration, in seconds.
	perOp float64
	gate  int
	// opsPerGC is zero if it was not seen to collect garbage.
	opsPerGC int
	// length is the span that a call needs in order to agree with a long one.
	length time.Duration
	// setup is the cost of a process apart from its iterations.
	setup time.Duration
	// sized is true when the cost of an iteration depends on b.N.
	sized bool
	// serial is true when one core is all that it would use.
	serial bool
	// unsliceable says why freezing would misjudge it, if it would.
	unsliceable string
}

// fly runs the pilot in a session that took startup to open.
func fly(s *session, startup time.Duration) (pilot, error) {
	// The first call pays for whatever is set up lazily.
	one, err := s.run(1)
	if err == nil && one.span < longRun {
		one, err = s.run(1)
	}
	if err != nil {
		return pilot{}, err
	}

	// Grow b.N as go test does. Even a slow call is repeated with a few
	// iterations, since its time may all be set-up that the timer includes.
	previous, last := one, one
	var seen sightings
	for n := 0; n == 0 || last.span < shortRun/2 && n < maxN; {
		n = min(max(int(shortRun.Seconds()/last.perOp()), 3*last.n), 100*last.n, maxN)
		if one.span > longRun/2 {
			n = 1
		}
		previous = last
		if last, seen, err = s.watch(call{n: n, gate: last.gate}); err != nil {
			return pilot{}, err
		}
	}

	p := pilot{gate: last.gate, setup: startup + 2*(last.whole-last.span), sized: sized(one, previous, last)}
	p.length = length(one, last, p.sized)
	if seen[2]*2 > seen.looks() {
		// Parallel work ends with cores idle for about half an iteration.
		p.length = max(p.length, min(longRun, time.Duration(amortised/8*float64(last.cpu)/float64(last.n))))
	}
	for last.span < p.length/4 && last.n < maxN || p.length > shortRun && fixedCost(one, last) > last.span/4 && last.span < p.length {
		n := min(max(int(float64(last.n)*float64(p.length)/float64(last.span)), 2*last.n), 100*last.n, maxN)
		if n == last.n {
			break
		}
		if last, seen, err = s.watch(call{n: n, gate: last.gate}); err != nil {
			return pilot{}, err
		}
	}
	p.perOp = last.perOp()
	if last.gcs > 0 {
		p.opsPerGC = max(1, last.n/last.gcs)
	}
	p.serial = last.gcs == 0 && seen.serial(last)

	switch {
	case !proc.CanFreeze:
		p.unsliceable = "this system cannot freeze a process and account for it"
	case seen.waits(last):
		p.unsliceable = waits
	default:
		p.perOp = last.busyPerOp()
		p.unsliceable, err = s.tryFreezing(last)
	}
	return p, err
}

const waits = "it waits for a timer, a socket, a disk or another process, which would go on while it is frozen"

func (t *timing) perOp() float64 { return max(t.span, 1).Seconds() / float64(t.n) }

// busyPerOp is perOp for a benchmark that never waits: only a busy machine keeps
// such a one from its CPU.
func (t *timing) busyPerOp() float64 {
	return t.perOp() * min(1, float64(t.cpu+1)/float64(t.wall+1))
}

// length is how long a call must be for what happens once in it, or seldom, to
// weigh no more and no less than under go test.
func length(one, last *timing, sized bool) time.Duration {
	if sized {
		return longRun
	}
	need := max(shortRun, amortised*fixedCost(one, last))
	if last.bytes > 0 {
		// Each call starts from a collected heap, and so is spared half a
		// collection on average. With a large heap, a short call sees none at all.
		period := time.Duration(min(float64(last.span)*float64(last.headroom)/float64(last.bytes), float64(time.Hour)))
		if period < amortised*last.gcCost {
			need = max(need, min(amortised/2*last.gcCost, 20*period))
		}
	}
	return min(need, longRun)
}

// fixedCost is the timed work that a call does once, whatever b.N is. It counts
// only if it stands out from an iteration by more than the machine's noise.
func fixedCost(one, last *timing) time.Duration {
	if last.n == 1 {
		return 0
	}
	first := min(one.wall, one.cpu+one.wall*(last.wall-min(last.wall, last.cpu))/max(last.wall, 1))
	iteration := max(0, last.wall-first) / time.Duration(last.n-1)
	if first < 2*iteration {
		return 0
	}
	return first - iteration
}

// sized reports whether the benchmark uses b.N as a size, or keeps what it
// makes: its iterations grow dearer, or its heap grows, as b.N does.
func sized(one, previous, last *timing) bool {
	const (
		// Twice is beyond any drift of the machine.
		growth = 2
		// A heap's goal wavers by a few times its minimum of 4 MB.
		smallHeap = 32 << 20
	)
	dearer := previous.n < last.n && float64(last.cpu)/float64(last.n) > growth*float64(previous.cpu)/float64(previous.n)
	return dearer && previous.cpu > 100*time.Microsecond || last.heapGoal > max(growth*one.heapGoal, smallHeap)
}

// sightings counts looks at a running benchmark's threads, by how many of them
// could run: none, one, more.
type sightings [3]int

func (s sightings) looks() int { return s[0] + s[1] + s[2] }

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
		seen[min(s.Runnable(), len(seen)-1)]++
	}
	t, err = s.await(c.n)
	return t, seen, err
}

// tryFreezing makes a call with far more frozen time than a round has, and says
// how that misleads, if it does. plain is an unsliced call to compare with.
func (s *session) tryFreezing(plain *timing) (string, error) {
	const (
		slice = 400 * time.Microsecond
		gap   = 4 * slice
		// A benchmark that follows the clock looks up to five times as fast. The
		// machine can drift by a third, so a suspicion must also repeat.
		suspicious = 0.7
		tries      = 3
	)
	for range tries {
		n := max(1, plain.n*int(shortRun/8)/int(max(plain.span, 1)))
		if len(plain.reported) > 0 || plain.span > 2*shortRun {
			n = plain.n // the metrics, or the cost of an iteration, may depend on it
		}
		sl, err := s.slice(call{n: n, gate: plain.gate}, plain.span)
		for done := false; err == nil && !done; {
			// A slow call shows what it will in its first slices.
			if sl.slices < 100 {
				time.Sleep(gap)
				done, err = sl.step(slice)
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
		if sl.result.wall.Seconds()/float64(n) > suspicious*min(plain.wall, plain.cpu).Seconds()/float64(plain.n) {
			return "", nil
		}
		if plain, err = s.run(plain.n); err != nil {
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
