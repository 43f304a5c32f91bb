package transport

import (
	"context"
	"net"
	"time"
)

const (
	// Each connection has a read buffer. It starts small, since there may be
	// thousands, and doubles whenever a read fills it.
	minBuffer = 4 << 10
	maxBuffer = 64 << 10
)

// portableLoop gives each connection a goroutine that reads and one that
// writes. They report to the owner over one channel.
type portableLoop struct {
	events chan event
	wake   chan struct{}
	timer  *time.Timer
	batch  []event
}

type event struct {
	conn *portableConn
	kind eventKind
	sock net.Conn
	data []byte
	err  error
}

type eventKind int

const (
	connected eventKind = iota
	received
	written
	failed
)

// NewPortable returns a Loop that needs only package net.
func NewPortable() Loop {
	return &portableLoop{events: make(chan event, maxEvents), wake: make(chan struct{}, 1), timer: time.NewTimer(0)}
}

func (l *portableLoop) Dial(addr net.Addr, h Handler) Conn {
	ctx, cancel := context.WithCancel(context.Background())
	c := &portableConn{loop: l, handler: h, cancel: cancel, consumed: make(chan struct{}, 1), output: make(chan []byte, 1)}
	go c.read(ctx, addr)
	return c
}

func (l *portableLoop) Wait(deadline int64) {
	if len(l.events) == 0 {
		l.timer.Reset(time.Duration(deadline - Now()))
		select {
		case e := <-l.events:
			l.batch = append(l.batch, e)
		case <-l.wake:
		case <-l.timer.C:
		}
	}
	for range len(l.events) {
		l.batch = append(l.batch, <-l.events)
	}
}

func (l *portableLoop) Dispatch() {
	for _, e := range l.batch {
		if !e.conn.closed {
			e.conn.handle(e)
		}
	}
	l.batch = l.batch[:0]
}

func (l *portableLoop) Wake() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *portableLoop) Close() { l.timer.Stop() }

type portableConn struct {
	loop     *portableLoop
	cancel   context.CancelFunc
	consumed chan struct{} // the reader may use its buffer again
	output   chan []byte

	// The rest belongs to the loop's owner.
	handler         Handler
	sock            net.Conn
	sending, unsent []byte
	closed          bool
}

func (c *portableConn) post(ctx context.Context, e event) {
	e.conn = c
	select {
	case c.loop.events <- e:
	case <-ctx.Done():
	}
}

func (c *portableConn) read(ctx context.Context, addr net.Addr) {
	sock, err := new(net.Dialer).DialContext(ctx, addr.Network(), addr.String())
	if err != nil {
		c.post(ctx, event{kind: failed, err: err})
		return
	}
	// For a Close that comes before the owner has heard of the socket.
	context.AfterFunc(ctx, func() { _ = sock.Close() })
	go c.write(ctx, sock)
	c.post(ctx, event{kind: connected, sock: sock})
	for buf := make([]byte, minBuffer); ; {
		n, err := sock.Read(buf)
		if err != nil {
			c.post(ctx, event{kind: failed, err: err})
			return
		}
		c.post(ctx, event{kind: received, data: buf[:n]})
		select {
		case <-c.consumed:
		case <-ctx.Done():
			return
		}
		if n == len(buf) && n < maxBuffer {
			buf = make([]byte, 2*n)
		}
	}
}

func (c *portableConn) write(ctx context.Context, sock net.Conn) {
	for {
		select {
		case p := <-c.output:
			if _, err := sock.Write(p); err != nil {
				return // the reader reports it, after any last response
			}
			c.post(ctx, event{kind: written})
		case <-ctx.Done():
			return
		}
	}
}

func (c *portableConn) handle(e event) {
	switch e.kind {
	case connected:
		c.sock = e.sock
	case received:
		c.handler.Received(e.data)
		c.consumed <- struct{}{}
	case written:
		c.sending = c.sending[:0]
		c.Write(nil)
	case failed:
		c.Close()
		c.handler.Closed(e.err)
	}
	if !c.closed {
		c.handler.Writable()
	}
}

func (c *portableConn) Write(p []byte) {
	c.unsent = append(c.unsent, p...)
	if len(c.sending) == 0 && len(c.unsent) > 0 {
		c.sending, c.unsent = c.unsent, c.sending
		c.output <- c.sending
	}
}

func (c *portableConn) Full() bool    { return len(c.unsent) > 0 }
func (c *portableConn) Sending() bool { return len(c.sending) > 0 }
func (c *portableConn) Skip(int64)    {}

func (c *portableConn) Close() {
	c.closed = true
	if c.sock != nil {
		_ = c.sock.Close() // now, so that its replacement is never one socket too many
	}
	c.cancel()
}
