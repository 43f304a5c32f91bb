package load

import (
	"errors"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/load/transport"
)

// These bound memory: how much of a body --expect-body sees, how much of a failing
// one is kept as a sample, and for how many statuses.
const (
	maxChecked = 1 << 20
	maxSample  = 4 << 10
	maxSamples = 20
)

// flight is a request that has been sent and has not yet ended.
type flight struct {
	request   *request
	due, sent int64 // latency runs from due and the timeout from sent, which each piece of a stream resets
	counter   int64
	bodyBytes int64
	body      []byte // kept only for --expect-body or a sample
	log       logEntry
	events    *eventStream
	stream    uint32
	status    uint16
	mediaType media.Type
	coding    media.Coding
	grpc      media.GRPCCode
	refusals  uint8
	// started: some of its response has arrived. expired: it has been counted
	// as timed out, and only holds its place in a pipeline. cut: it was answered
	// before its body had been sent, and the rest never was.
	started, expired, cut bool
}

// protocol speaks one version of HTTP over a conn's current socket.
type protocol interface {
	// write sends what it can of the conn's unwritten flights, and reports whether
	// that completed one whose response had come early.
	write() bool
	receive(data []byte)
	// closed is told of the socket's end, which may complete a response.
	closed(err error)
	// cancel withdraws f if it can, and reports whether the socket is still usable.
	cancel(f *flight) bool
}

// conn is one of the plan's connections. It outlives its sockets: when one
// ends, the next request dials another.
type conn struct {
	w    *worker
	lane *lane
	user *user // nil unless there is a journey

	socket transport.Conn
	proto  protocol // set while the socket is connected
	// flights are in the order sent. flights[:written] are on the socket.
	flights []flight
	store   []flight // backs flights
	written int

	queued   bool  // it is in lane.free
	reserved bool  // it takes requests from its user alone
	retiring bool  // it takes no more requests, and closes when its own have ended
	answered bool  // the socket has carried a response
	openedAt int64 // when its latest socket connected; zero if none has
	// addr indexes the origin's addresses. refusals is how many of them have failed in a row.
	addr, refusals int
}

func (c *conn) room() int {
	if c.retiring || c.reserved {
		return 0
	}
	return c.w.program.Pipeline - len(c.flights)
}

func (c *conn) add() *flight {
	if len(c.flights) == cap(c.flights) {
		if len(c.store) < 2*len(c.flights)+1 {
			c.store = make([]flight, 2*len(c.flights)+1)
		}
		c.flights = c.store[:copy(c.store, c.flights)]
	}
	c.flights = c.flights[:len(c.flights)+1]
	return &c.flights[len(c.flights)-1]
}

// launch counts a request as sent. It leaves with the next call to send.
func (c *conn) launch(r *request, counter, due int64) {
	w, f := c.w, c.add()
	*f = flight{request: r, due: due, sent: w.now, counter: counter}
	if w.log != nil {
		f.log = w.log.begin(due + w.lag)
	}
	w.tally.Sent++
	w.inFlight++
}

func (c *conn) remove(i int) {
	if i < c.written {
		c.written--
	}
	if i == 0 {
		c.flights = c.flights[1:]
	} else {
		c.flights = slices.Delete(c.flights, i, i+1)
	}
}

// send puts unwritten flights on the socket, dialling one if need be.
func (c *conn) send() {
	switch {
	case c.proto != nil:
		if c.proto.write() {
			c.settle()
		}
	case c.socket == nil && len(c.flights) > 0:
		c.dial()
	}
}

func (c *conn) dial() {
	o := c.lane.origin
	addr := o.addrs[c.addr%len(o.addrs)]
	if o.tls != nil {
		c.socket = c.w.tls.Dial(addr, o.tls, c)
	} else {
		c.socket = c.w.loop.Dial(addr, c)
	}
}

// Writable implements transport.Handler.
func (c *conn) Writable() {
	c.w.clock()
	if c.proto == nil {
		if c.openedAt != 0 {
			c.w.tally.Reconnects++
		}
		c.openedAt, c.refusals, c.lane.goodAddr = c.w.now, 0, c.addr
		if c.w.program.HTTP2 {
			c.proto = newHTTP2(c)
		} else {
			c.proto = newHTTP1(c)
		}
	}
	c.settle()
}

// Received implements transport.Handler.
func (c *conn) Received(data []byte) {
	c.w.clock()
	if c.proto.receive(data); c.proto == nil {
		c.settle()
	}
}

// Closed implements transport.Handler.
func (c *conn) Closed(err error) {
	c.w.clock()
	if c.proto != nil {
		c.proto.closed(err)
	} else if addrs := len(c.lane.origin.addrs); addrs > 1 && !errors.Is(err, transport.ErrHandshake) {
		c.addr++
		if c.refusals++; c.refusals < addrs {
			c.dial()
			return
		}
		c.refusals = 0
	}
	c.lose(err)
	c.settle()
}

// settle follows every change: it ends a socket that has done its work, and
// takes on and sends more requests.
func (c *conn) settle() {
	if c.retiring && !slices.ContainsFunc(c.flights[:c.written], func(f flight) bool { return !f.expired }) {
		c.flights = c.flights[c.written:]
		c.hangUp()
	}
	if c.user != nil {
		c.user.resume()
	}
	if !c.queued && c.room() > 0 {
		if c.lane.size == 0 {
			c.lane.freeSince = c.w.now
		}
		c.lane.offer(c)
		c.lane.pump()
	}
	c.send()
}

func (c *conn) hangUp() {
	if c.socket != nil {
		c.socket.Close()
	}
	c.socket, c.proto, c.written, c.retiring, c.answered = nil, nil, 0, false, false
}

// reusedFor reports whether the socket had proved good before f was sent: it had
// carried a response, or sat unused for long enough to meet the server's idle limit.
func (c *conn) reusedFor(f *flight) bool {
	const idle = int64(time.Second)
	return c.answered || c.proto != nil && f.sent-c.openedAt > idle
}

// lose ends the socket. Requests that can safely go again stay for the next
// one, and the rest fail with err. None stays unless this socket had proved
// good, so that a broken server cannot keep a request going round.
func (c *conn) lose(err error) {
	reused := len(c.flights) > 0 && c.reusedFor(&c.flights[0])
	kept := c.flights[:0]
	for i := range c.flights {
		switch f := &c.flights[i]; {
		case f.expired:
		case reused && i >= c.written:
			kept = append(kept, *f)
		case reused && f.request.idempotent && !f.started && closedByServer(err):
			c.w.tally.Retries++
			kept = append(kept, *f)
		default:
			c.w.fail(f, err)
		}
	}
	c.flights = kept
	c.hangUp()
}

// receiveBody counts a piece of f's response.
func (c *conn) receiveBody(f *flight, data []byte) {
	if f.bodyBytes += int64(len(data)); c.w.program.Stream {
		c.w.receiveEvents(f, data)
	}
	if c.w.keeps(f) {
		if f.body == nil {
			f.body = c.w.spareBody()
		}
		f.body = append(f.body, data[:min(len(data), c.w.program.keptBytes-len(f.body))]...)
	}
}

// complete ends flight i with a whole response.
func (c *conn) complete(i int) {
	f := &c.flights[i]
	if !f.expired {
		c.w.answer(f)
	}
	c.answered = true
	c.retiring = c.retiring || f.request.closes
	c.remove(i)
}

// withdraw gives up on flight i, which has been counted.
func (c *conn) withdraw(i int) {
	if f := &c.flights[i]; i >= c.written || c.proto.cancel(f) {
		c.remove(i)
	} else {
		f.expired, c.retiring = true, true
	}
}

// expire fails the flights that were sent at or before cutoff, and returns when
// the oldest of the others was. Those behind one in a pipeline keep their own time.
func (c *conn) expire(cutoff int64) (oldest int64) {
	oldest = never
	changed := false
	for i := len(c.flights) - 1; i >= 0; i-- {
		switch f := &c.flights[i]; {
		case f.expired:
		case f.sent > cutoff:
			oldest = min(oldest, f.sent)
		default:
			c.w.fail(f, errTimeout)
			c.withdraw(i)
			changed = true
		}
	}
	if changed {
		if c.written == 0 && !c.answered { // the socket never worked: redial, at the next address
			c.addr++
			c.hangUp()
		}
		c.settle()
	}
	return oldest
}
