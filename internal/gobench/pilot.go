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
	// A call should be this many times longer than a cost that it pays only once.
	// That cost then distorts a change by less than 1% of the change.
	amortised = 200
	// maxN is go test's limit.
	maxN = 1_000_000_000
)

// pilot is what a short, unsliced trial of one variant has shown.
type pilot struct {
	// perOp is the span of an iteration, in seconds.
	perOp float64
	// waitAt says which start of the timer, counting from 1, begins the timed work.
	waitAt int
	// opsPerGC is zero if it was not seen to collect garbage.
	opsPerGC int
	// length is the span that a call needs in order to agree with a long one.
	length time.Duration
	// setup is the cost of a process apart from its iterations.
	setup time.Duration
	// sized is true when the cost of an iteration depends on b.N.
	sized bool
	// serial is true when one core is all that it would use, and helped when a
	// child process worked for it.
	serial, helped bool
	// serialButCollects is true when at most the garbage collector would use a second core.
	serialButCollects bool
}

// growth tracks a pilot's calls, whose b.N grows as under go test.
type growth struct {
	*session
	// one is the call with b.N = 1; previous and last are the two latest calls.
	one, previous, last *timing
	// asked is the b.N that last was given.
	asked int
	// overlap is for how long last had work for a second core.
	overlap time.Duration
	// gcCost is the least that was seen: a busy machine only adds to it.
	gcCost time.Duration
}

// runPilot makes the trial calls. startup is how long s took to open. length, if
// not zero, is the user's choice of how long a call should take.
func runPilot(s *session, startup, length time.Duration) (pilot, error) {
	f := &growth{session: s, gcCost: math.MaxInt64}
	first, err := f.single()
	// Even a slow call is repeated with a few iterations, since its time may all
	// be set-up that the timer includes.
	for err == nil && (f.previous == nil || f.last.span < shortRun/2 && f.canGrow()) {
		err = f.grow(shortRun)
	}
	if err != nil {
		return pilot{}, err
	}

	p := pilot{sized: f.sized(), length: cmp.Or(length, f.length())}
	// Until the iterations outweigh a fixed cost, their own cost is unknown.
	for f.canGrow() && f.last.span < p.length/2 && (f.last.span < p.length/4 || f.last.span < 4*f.fixedCost()) {
		if err := f.grow(p.length); err != nil {
			return pilot{}, err
		}
	}

	last := f.last
	p.perOp, p.waitAt, p.setup = last.perOp(), last.start, startup+2*(last.whole-last.span)
	if last.loops {
		p.setup += first.whole - first.span
	}
	if !p.warms() {
		p.waitAt = first.start
	}
	// A benchmark that reached maxN may ignore b.N, so all variants must get the same.
	p.sized = p.sized || last.n == maxN
	p.serial = !last.stopsTheWorld() && (last.alone || f.overlap < last.span/20 && last.cpu < last.wall*21/20)
	p.serialButCollects = last.alone && last.restarts <= 1
	if last.gcs > 0 {
		p.opsPerGC = max(1, last.n/last.gcs)
	}
	own, _ := s.CPU()
	tree, _ := s.TreeCPU()
	p.helped = tree-own > own/10 && tree-own > shortRun/4
	return p, nil
}

// warms reports whether a round can afford a call before the timed one.
func (p pilot) warms() bool { return p.perOp <= longRun.Seconds() }

func (p pilot) span(n int) time.Duration {
	return time.Duration(p.perOp * float64(n) * float64(time.Second))
}

// single times one iteration. The first call, which it returns, pays for whatever
// is set up lazily; of the next ones, while they are cheap, the least disturbed is kept.
func (f *growth) single() (first *timing, err error) {
	f.asked = 1
	for i := range 4 {
		t, err := f.run(1)
		if err != nil {
			return nil, err
		}
		if first = cmp.Or(first, t); i < 2 || t.wall < f.one.wall {
			f.one, f.last = t, t
		}
		f.gcCost = min(f.gcCost, t.gcCost)
		if t.span > longRun || i > 0 && t.whole > shortRun/4 {
			break
		}
	}
	return first, nil
}

// canGrow is false for a benchmark that has set or capped b.N.
func (f *growth) canGrow() bool { return f.last.n == f.asked && f.asked < maxN }

// grow makes a call that aims at a span of d.
func (f *growth) grow(d time.Duration) error {
	if f.one.span <= longRun/2 {
		f.asked = min(max(int(d.Seconds()/f.last.perOp()), 3*f.asked), 100*f.asked, maxN)
	}
	start, before := time.Now(), f.ThreadTimes()
	t, err := f.run(f.asked)
	if err != nil {
		return err
	}
	f.overlap = max(demand(f.ThreadTimes().Since(before)), t.cpu) - time.Since(start)
	f.previous, f.last, f.gcCost = f.last, t, min(f.gcCost, t.gcCost)
	return nil
}

// demand adds up the time for which threads had a CPU or queued for one, which
// does not fall on a busy machine. It leaves out the queueing of those that do
// next to nothing, like the runtime's monitor: they queue long for each moment of work.
func demand(threads []proc.ThreadTime) (total time.Duration) {
	var busiest time.Duration
	for _, t := range threads {
		busiest = max(busiest, t.Ran)
	}
	for _, t := range threads {
		if total += t.Ran; t.Ran > busiest/10 {
			total += t.Queued
		}
	}
	return total
}

// queuedShare is the part of the threads' demand for which they had no CPU. Where threads
// cannot be seen, it is what twinlap's own meet just after them.
func queuedShare(threads []proc.ThreadTime) float64 {
	if proc.Portable() {
		return proc.Contention()
	}
	var ran time.Duration
	for _, t := range threads {
		ran += t.Ran
	}
	wanted := demand(threads)
	return float64(wanted-ran) / float64(max(wanted, 1))
}

// stopsTheWorld reports whether the runtime woke its other threads during the call,
// which on one core would add to the benchmark's time. A collection does, and so does
// StartTimer, to read heap statistics. A single restart counts as set-up.
func (t *timing) stopsTheWorld() bool { return t.gcs > 0 || t.restarts > 1 }

func (t *timing) perOp() float64 { return max(t.span, 1).Seconds() / float64(t.n) }

// busyPerOp is perOp without the time spent off the CPU. It suits a benchmark that
// never waits, since only a busy machine keeps that off the CPU.
func (t *timing) busyPerOp() float64 {
	return t.perOp() * min(1, float64(t.cpu+1)/float64(t.wall+1))
}

// length is how long a call must be for one-off and rare costs to have the same
// weight as under go test.
func (f *growth) length() time.Duration {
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
	if f.overlap > last.span/2 {
		// Parallel work ends with cores idle for about half an iteration.
		need = max(need, amortised/8*last.cpu/time.Duration(last.n))
	}
	return min(need, longRun)
}

// fixedCost is the timed work that a call does once, whatever b.N is. It counts
// only if it stands out from an iteration by more than the machine's noise.
func (f *growth) fixedCost() time.Duration {
	if f.last.n <= f.one.n {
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

// sized reports whether the cost of an iteration or the heap grows with b.N, as when
// the benchmark uses b.N as a size or keeps what it allocates.
func (f *growth) sized() bool {
	const (
		// Neither machine drift nor the start of garbage collection explains this factor.
		dearer = 3
		// A heap's goal wavers by a few times its minimum of 4 MB.
		smallHeap = 32 << 20
	)
	previous, last := f.previous, f.last
	grew := previous.n < last.n && float64(last.cpu)/float64(last.n) > dearer*float64(previous.cpu)/float64(previous.n)
	return grew && previous.cpu > 100*time.Microsecond || last.heapGoal > max(dearer*f.one.heapGoal, smallHeap)
}
