package load

import (
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/load/transport"
	"github.com/twinlap/twinlap/internal/proc"
)

// job is one run or slice. Times are on transport's clock.
type job struct {
	schedule
	start int64
	// stop is when sending ends. last is when, from start, the final request is due.
	stop, last int64
	// The job sends count of the generator's requests, starting at number base.
	// count is never in a closed loop that has only a duration.
	base, count int64
	// shift is added to a request's number for {{counter}}.
	shift int64
	// numbered is false when no request needs to know its number.
	numbered bool
	// ticks asks for a Snapshot every TickLength, not just one at the end.
	ticks     bool
	cancelled atomic.Bool
}

// worker is one event loop and its share of the connections.
type worker struct {
	program *program
	index   int
	stride  int64 // the number of workers
	loop    transport.Loop
	tls     transport.TLSDialer
	log     *requestLog
	// dialled has a lane for each origin. lanes are those that start requests: with a journey, only the first.
	lanes, dialled []*lane
	sleepers       sleepers

	// Shared by its connections, which take turns.
	out         []byte
	memo        http1.Memo
	decoder     media.Decoder
	spareBodies [][]byte
	logLines    []byte

	job *job
	now int64 // as of the last call to clock
	// lag is how far suspends have put its clock behind transport's in this job, and
	// suspended the last reading of proc.Suspended.
	lag       int64
	suspended time.Duration
	// inFlight counts requests, and journeys that are under way.
	inFlight int
	// overhang sums how long after job.stop requests, or journeys, ended.
	overhang int64

	// tally is part of snapshot, which has been filling since the moment since.
	snapshot *Snapshot
	tally    *Tally
	since    int64
	// A run of equal statuses is counted here, which spares a map update each.
	status    int
	statusRun int64
	// sampled holds the statuses of which this job has kept a failing response.
	sampled [1000]bool
	// types is nil unless responses are counted by media type.
	types      *media.Table
	typeCounts [media.Most]int64

	tasks chan func()
	// Snapshots go to the collector on full, and come back on empty. A nil
	// one ends a job.
	full, empty chan *Snapshot
}

// clock stands still while twinlap is suspended, so that the server is not blamed for that time.
func (w *worker) clock() int64 {
	now := transport.Now() - w.lag
	if now-w.now > int64(proc.ShortestSuspend) {
		before := w.suspended
		w.suspended = proc.Suspended()
		lost := min(int64(w.suspended-before), now-w.now)
		w.lag, now = w.lag+lost, now-lost
		if w.index == 0 {
			w.tally.Suspended += time.Duration(lost)
		}
	}
	w.now = now
	return now
}

func (w *worker) resetClock() { w.now, w.lag, w.suspended = transport.Now(), 0, proc.Suspended() }

func (w *worker) wait(deadline int64) {
	before := w.clock()
	w.loop.Wait(min(deadline, never-w.lag) + w.lag)
	w.tally.Waited += time.Duration(w.clock() - before)
	w.loop.Dispatch()
	w.clock()
}

func (w *worker) conns(yield func(*conn) bool) {
	for _, l := range w.dialled {
		for _, c := range l.conns {
			if !yield(c) {
				return
			}
		}
	}
}

// connect opens the connections before any clock runs, so that no request's
// latency holds a handshake. One that fails is left to the first request,
// which will count the error.
func (w *worker) connect(cancelled *atomic.Bool) {
	const (
		// A lost SYN is sent again after a second, and gets a second more.
		patience = 2 * time.Second
		// An address that is silent this long while another answers is given up.
		fallback = 300 * time.Millisecond
	)
	for c := range w.conns {
		if !c.lane.origin.requests[0].closes {
			c.dial()
		}
	}
	w.resetClock()
	start := w.now
	for _, limit := range []time.Duration{fallback, patience} {
		deadline := start + int64(min(limit, w.program.Timeout))
		for w.dialling() && w.now < deadline && !cancelled.Load() {
			w.wait(deadline)
		}
		for _, l := range w.dialled {
			l.leaveSilentAddresses()
		}
	}
}

func (w *worker) dialling() bool {
	for c := range w.conns {
		if c.socket != nil && c.proto == nil {
			return true
		}
	}
	return false
}

// run carries out a job, and hands over all that it counted.
func (w *worker) run(j *job) {
	w.resetClock()
	clear(w.sampled[:])
	// Hear first of connections that the server closed while nothing was sent.
	for w.wait(0); w.now < j.start && !j.cancelled.Load(); {
		w.wait(j.start)
	}
	w.job, w.since, w.overhang, w.tally.Waited = j, w.now, 0, 0
	for _, l := range w.lanes {
		l.begin()
	}
	tick, expiry := int64(never), min(w.now+int64(w.program.Timeout), w.cutAt())
	if j.ticks {
		tick = j.start + int64(TickLength)
	}
	for !j.cancelled.Load() {
		for ; w.now >= tick; tick += int64(TickLength) {
			w.handOver()
		}
		if w.now >= expiry {
			expiry = w.expire()
		}
		w.wakeUsers()
		next, sending := w.pump()
		if !sending && w.inFlight == 0 {
			break
		}
		w.wait(min(next, tick, expiry, w.sleepers.next()))
	}
	w.abandon()
	w.handOver()
	w.full <- nil
}

// pump sends what is due, and returns when it next has to without any event.
func (w *worker) pump() (next int64, sending bool) {
	if len(w.lanes) > 1 && !w.job.open {
		w.keepLanesLevel()
	}
	next = never
	for _, l := range w.lanes {
		if w.now >= w.job.stop {
			l.end()
		}
		if l.pump(); !l.sending {
			continue
		}
		sending = true
		if w.job.open && l.size > 0 {
			next = min(next, l.due)
		}
	}
	if !w.job.open && w.inFlight == 0 {
		next = 0 // a lane was held back for one that has just finished
	}
	return next, sending
}

// keepLanesLevel stops a closed loop from favouring the quickest server: no
// lane gets further ahead of its turn than its connections can hold.
func (w *worker) keepLanesLevel() {
	round := int64(never / maxInFlight / 2)
	for _, l := range w.lanes {
		if l.sending {
			round = min(round, l.taken/int64(len(l.origin.requests)))
		}
	}
	for _, l := range w.lanes {
		l.allowed = (round+1)*int64(len(l.origin.requests)) + int64(len(l.conns)*w.program.Pipeline)
	}
}

// expire fails the requests whose time is up, and returns when to look again.
func (w *worker) expire() int64 {
	const often = int64(time.Millisecond) // at most: each look visits every connection
	timeout, now := int64(w.program.Timeout), w.now
	oldest := now
	for c := range w.conns {
		if oldest = min(oldest, c.expire(now-timeout)); now >= w.cutAt() {
			c.cutStreams()
		}
	}
	return max(min(oldest+timeout, w.cutAt()), now+often)
}

// cutAt is when streams are ended.
func (w *worker) cutAt() int64 {
	if w.program.Stream {
		return w.job.stop
	}
	return never
}

// abandon leaves what an interrupt cut short as sent, but neither ok nor failed.
func (w *worker) abandon() {
	for _, l := range w.lanes {
		l.end()
	}
	if w.inFlight > 0 {
		for c := range w.conns {
			for i := range c.flights {
				if f := &c.flights[i]; !f.expired {
					w.logLine(f, 0, "interrupted")
				}
			}
			if c.flights = nil; c.user != nil {
				c.user.abandon()
			}
			c.hangUp()
			c.settle()
		}
	}
	w.inFlight, w.sleepers = 0, nil
}

func (w *worker) handOver() {
	w.flushStatus()
	w.flushTypes()
	w.flushLog()
	w.tally.Worked, w.since = time.Duration(w.now-w.since), w.now
	w.full <- w.snapshot
	select {
	case s := <-w.empty:
		w.use(s)
	default:
		w.use(new(Snapshot))
	}
}

func (w *worker) use(s *Snapshot) { w.snapshot, w.tally = s, &s.Tally }
