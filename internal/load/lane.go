package load

import (
	"time"

	"github.com/twinlap/twinlap/internal/load/transport"
)

// lane is one worker's connections to one origin, and decides when each of
// them gets a request. Origins have lanes of their own so that a server that
// stalls is not blamed on the others.
type lane struct {
	w      *worker
	origin *origin
	conns  []*conn
	// free is a ring of the connections that have room, in the order of their use.
	free        []*conn
	front, size int
	// freeSince is when free last ceased to be empty. Until then a request was
	// waiting for the server, not for the generator.
	freeSince int64
	// goodAddr is an address that has accepted a connection, or -1.
	goodAddr int

	sending bool
	// In an open loop, workers take the origin's scheduled requests in turn. slot is
	// the number of this worker's next one, due is its time, and slots is the end of the job.
	slot, slots, due int64
	// In a closed loop, taken counts the requests sent, and keepLanesLevel caps it with allowed.
	taken, allowed int64
}

// offer queues a connection that has room. One that is open and idle goes near
// the front, so that a low rate keeps one for each address in use. If it took
// turns with all the others, each would have met the server's idle limit, and
// every latency would hold a handshake.
func (l *lane) offer(c *conn) {
	c.queued = true
	place := l.size
	if ahead := len(l.origin.addrs) - 1; ahead < l.size && c.proto != nil && len(c.flights) == 0 {
		place, l.front = ahead, l.index(len(l.free)-1)
		for i := range ahead {
			l.free[l.index(i)] = l.free[l.index(i+1)]
		}
	}
	l.free[l.index(place)] = c
	l.size++
}

// index finds a place in the ring, counted from its front.
func (l *lane) index(place int) int {
	if place += l.front; place >= len(l.free) {
		return place - len(l.free)
	}
	return place
}

func (l *lane) pop() {
	l.free[l.front].queued = false
	l.front = l.index(1)
	l.size--
}

func (l *lane) begin() {
	j := l.w.job
	l.sending, l.taken, l.allowed = true, 0, never
	if j.open {
		l.slots = l.origin.share(j.base + j.count)
		l.advance(l.origin.share(j.base) + int64(l.w.index))
	}
}

func (l *lane) advance(slot int64) {
	w := l.w
	if l.slot, l.sending = slot, slot < l.slots; l.sending {
		l.due = w.job.start + w.job.due(w.program.Part.number(l.origin.number(slot)-w.job.base))
	}
}

// end stops sending, and counts what was due and never left.
func (l *lane) end() {
	w, j := l.w, l.w.job
	if l.sending && j.open {
		due := j.count
		if elapsed := w.now - j.start; elapsed < j.last {
			due = min(due, w.program.Part.share(j.dueBy(time.Duration(max(elapsed, 0)).Seconds())))
		}
		w.tally.Unsent += (max(l.origin.share(j.base+due)-l.slot, 0) + w.stride - 1) / w.stride
	}
	l.sending = false
}

// pump hands out the requests that are due, while connections have room.
func (l *lane) pump() {
	w := l.w
	for first := true; l.sending && l.size > 0; first = false {
		if !first {
			w.clock() // the write before took microseconds
		}
		if w.now >= w.job.stop {
			l.end()
			return
		}
		c := l.free[l.front]
		if c.room() > 0 && !l.fill(c) {
			return
		}
		if l.pop(); c.room() > 0 {
			l.offer(c)
		}
		c.send()
	}
}

// fill reports whether it gave c any request.
func (l *lane) fill(c *conn) bool {
	w, o := l.w, l.origin
	if w.job.open {
		if l.due > w.now {
			return false
		}
		w.tally.Lateness.Record(time.Duration(w.now - max(l.due, l.freeSince)))
		l.launch(c, o.next.Add(1)-1, l.due)
		l.advance(l.slot + w.stride)
		return true
	}
	first, end := int64(0), min(int64(c.room()), l.allowed-l.taken)
	if end <= 0 {
		return false
	}
	if w.job.numbered { // otherwise all requests are alike, and workers need not agree
		next := o.next.Add(end)
		first, end, l.sending = next-end, min(next, o.limit), next < o.limit
	}
	for own := first; own < end; own++ {
		l.launch(c, own, w.now)
		l.taken++
	}
	return first < end
}

func (l *lane) launch(c *conn, own, due int64) {
	w, o := l.w, l.origin
	r, counter := o.requests[0], int64(0)
	if len(o.requests) > 1 {
		r = o.requests[own%int64(len(o.requests))]
	}
	if w.program.Templates || c.user != nil {
		counter = w.program.Part.number(o.number(own)+w.job.shift) + 1
	}
	if c.user != nil {
		c.user.begin(counter, due)
	} else {
		c.launch(r, counter, due)
	}
}

// leaveSilentAddresses moves connections that are still dialling an address
// which has accepted none to one that has.
func (l *lane) leaveSilentAddresses() {
	addrs := len(l.origin.addrs)
	answering := make([]bool, addrs)
	for _, c := range l.conns {
		if c.proto != nil || transport.Handshaking(c.socket) {
			answering[c.addr%addrs] = true
		}
	}
	for _, c := range l.conns {
		if c.socket == nil || answering[c.addr%addrs] || addrs == 1 {
			continue
		}
		if c.addr++; l.goodAddr >= 0 {
			c.addr = l.goodAddr
		}
		c.hangUp()
		c.dial()
	}
}
