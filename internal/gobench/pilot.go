package gobench

import (
	"cmp"
	"math"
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
	// bytesPerOp is what an iteration allocates.
	bytesPerOp float64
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

// flight is the calls of a pilot, with a growing b.N as under go test.
type flight struct {
	*session
	// one had a single iteration; previous came before last.
	one, previous, last *timing
	seen                sightings // during last
	// gcCost is the least that was seen: a busy machine only adds to it.
	gcCost time.Duration
}

// fly runs the pilot in a session that took startup to open. length, if not
// zero, is the user's choice of how long a call should take.
func fly(s *session, startup, length time.Duration) (pilot, error) {
	f := &flight{session: s, gcCost: math.MaxInt64}
	if err := f.takeOff(); err != nil {
		return pilot{}, err
	}
	// Even a slow call is repeated with a few iterations, since its time may all
	// be set-up that the timer includes.
	for first := true; first || f.last.span < shortRun/2 && f.last.n < maxN; first = false {
		if err := f.grow(shortRun); err != nil {
			return pilot{}, err
		}
	}

	p := pilot{sized: f.sized(), length: cmp.Or(length, f.length())}
	// Until the iterations outweigh a fixed cost, their own cost is unknown.
	for f.last.n < maxN && f.last.span < p.length/2 && (f.last.span < p.length/4 || f.last.span < 4*f.fixedCost()) {
		if err := f.grow(p.length); err != nil {
			return pilot{}, err
		}
	}
	if err := f.confirm(); err != nil {
		return pilot{}, err
	}

	last := f.last
	p.perOp, p.gate, p.setup = last.perOp(), last.gate, startup+2*(last.whole-last.span)
	p.bytesPerOp = float64(last.bytes) / float64(last.n)
	p.serial = !last.stopsTheWorld() && f.seen.serial(last)
	if last.gcs > 0 {
		p.opsPerGC = max(1, last.n/last.gcs)
	}
	var err error
	switch {
	case !proc.CanFreeze:
		p.unsliceable = "this system cannot freeze a process and account for it"
	case f.seen.waits(last):
		p.unsliceable = waits
	default:
		p.perOp = last.busyPerOp()
		p.unsliceable, err = s.tryFreezing(last)
	}
	return p, err
}

// takeOff times a single iteration. The first call pays for whatever is set up
// lazily; of the next ones, while they are cheap, the least disturbed is kept.
func (f *flight) takeOff() error {
	for i := range 4 {
		t, err := f.run(1)
		if err != nil {
			return err
		}
		if i < 2 || t.wall < f.one.wall {
			f.one, f.last = t, t
		}
		f.gcCost = min(f.gcCost, t.gcCost)
		if t.span > longRun || i > 0 && t.whole > shortRun/4 {
			break
		}
	}
	return nil
}

// confirm repeats the last call if it showed something that a busy machine can
// feign, and that would lead to a mode which is slower to decide.
func (f *flight) confirm() error {
	if f.seen.waits(f.last) {
		return f.call(f.last.n)
	}
	// While one goroutine moves between threads, both queue for a CPU.
	const tries = 3
	for range tries {
		if f.last.stopsTheWorld() || f.last.span > longRun/4 || f.seen.serial(f.last) || f.seen.parallel() {
			break
		}
		if err := f.call(f.last.n); err != nil {
			return err
		}
	}
	return nil
}

// grow makes a call that aims at a span of d.
func (f *flight) grow(d time.Duration) error {
	if f.one.span > longRun/2 {
		return f.call(1)
	}
	return f.call(min(max(int(d.Seconds()/f.last.perOp()), 3*f.last.n), 100*f.last.n, maxN))
}

func (f *flight) call(n int) error {
	t, seen, err := f.watch(call{n: n, gate: f.last.gate})
	if err == nil {
		f.previous, f.last, f.seen, f.gcCost = f.last, t, seen, min(f.gcCost, t.gcCost)
	}
	return err
}

const waits = "it waits for a timer, a socket, a disk or another process, which would go on while it is frozen"

// stopsTheWorld reports whether the runtime woke its other threads during the
// call, which on one core would take the benchmark's time. StartTimer does, to
// read the heap's statistics; once is mere set-up.
func (t *timing) stopsTheWorld() bool { return t.gcs > 0 || t.restarts > 1 }

func (t *timing) perOp() float64 { return max(t.span, 1).Seconds() / float64(t.n) }

// busyPerOp is perOp for a benchmark that never waits: only a busy machine keeps
// such a one from its CPU.
func (t *timing) busyPerOp() float64 {
	return t.perOp() * min(1, float64(t.cpu+1)/float64(t.wall+1))
}

// length is how long a call must be for what happens once in it, or seldom, to
// weigh no more and no less than under go test.
func (f *flight) length() time.Duration {
	if f.sized() {
		return longRun
	}
	last := f.last
	need := max(shortRun, amortised*f.fixedCost())
	if last.bytes > 0 {
		// Each call starts from a collected heap, and so is spared half a
		// collection on average. With a large heap, a short call sees none at all.
		period := time.Duration(min(float64(last.span)*float64(last.headroom)/float64(last.bytes), float64(time.Hour)))
		if period < amortised*f.gcCost {
			need = max(need, min(amortised/4*f.gcCost, 20*period))
		}
	}
	if f.seen.parallel() {
		// Parallel work ends with cores idle for about half an iteration.
		need = max(need, amortised/8*last.cpu/time.Duration(last.n))
	}
	return min(need, longRun)
}

// fixedCost is the timed work that a call does once, whatever b.N is. It counts
// only if it stands out from an iteration by more than the machine's noise.
func (f *flight) fixedCost() time.Duration {
	if f.last.n == 1 {
		return 0
	}
	beyond := func(first, all time.Duration) time.Duration {
		iteration := max(0, all-first) / time.Duration(f.last.n-1)
		if first < 2*iteration {
			return 0
		}
		return first - iteration
	}
	// Where later iterations run side by side, only CPU time compares with the first's.
	if f.last.cpu > f.last.wall {
		return beyond(f.one.cpu, f.last.cpu)
	}
	return beyond(f.one.wall, f.last.wall)
}

// sized reports whether the benchmark uses b.N as a size, or keeps what it
// makes: its iterations grow dearer, or its heap grows, as b.N does.
func (f *flight) sized() bool {
	const (
		// This is beyond any drift of the machine, and the onset of collections.
		growth = 3
		// A heap's goal wavers by a few times its minimum of 4 MB.
		smallHeap = 32 << 20
	)
	previous, last := f.previous, f.last
	dearer := previous.n < last.n && float64(last.cpu)/float64(last.n) > growth*float64(previous.cpu)/float64(previous.n)
	return dearer && previous.cpu > 100*time.Microsecond || last.heapGoal > max(growth*f.one.heapGoal, smallHeap)
}
