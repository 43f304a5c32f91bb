package transport

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"slices"
	"time"
)

// ErrHandshake is wrapped by every failure to set up TLS.
var ErrHandshake = errors.New("TLS handshake")

// TLSDialer opens TLS connections on a Loop. They need no goroutine: crypto/tls
// resumes a Read that failed with a temporary error, and the handshake, which
// it cannot resume, runs as a coroutine.
type TLSDialer struct {
	Loop Loop
	buf  [16 << 10]byte // one record; shared, since connections take turns
}

// Dial is Loop.Dial with TLS. The handler hears nothing until the handshake
// is over. A config with NextProtos insists on one of them.
func (d *TLSDialer) Dial(addr net.Addr, config *tls.Config, h Handler) Conn {
	c := &tlsConn{handler: h, protocols: config.NextProtos, buf: d.buf[:]}
	c.Conn = d.Loop.Dial(addr, c)
	c.wire.raw = c.Conn
	c.tls = tls.Client(&c.wire, config)
	return c
}

// Handshaking reports whether c has connected, and is still setting up TLS.
func Handshaking(c Conn) bool {
	secure, ok := c.(*tlsConn)
	return ok && secure.resume != nil && !secure.open
}

// tlsConn is the Handler of the raw connection, and the Conn of the layer above.
type tlsConn struct {
	Conn      // raw
	handler   Handler
	tls       *tls.Conn
	wire      wire
	buf       []byte
	protocols []string

	resume       func() (struct{}, bool)
	stop         func()
	handshakeErr error
	open, closed bool
}

func (c *tlsConn) Writable() {
	switch {
	case c.open:
		c.handler.Writable()
	case c.resume == nil:
		c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
			c.wire.await = yield
			c.handshakeErr = c.tls.Handshake()
			c.wire.await = nil
		})
		c.shake()
	}
}

func (c *tlsConn) shake() {
	if _, more := c.resume(); more {
		return
	}
	err := c.handshakeErr
	if err == nil && len(c.protocols) > 0 && !slices.Contains(c.protocols, c.tls.ConnectionState().NegotiatedProtocol) {
		err = fmt.Errorf("the server does not offer %s", c.protocols[0])
	}
	if err != nil {
		c.Closed(err)
		return
	}
	c.open = true
	c.handler.Writable()
}

func (c *tlsConn) Received(data []byte) {
	c.wire.input = data
	if !c.open {
		c.shake()
	}
	for c.open && !c.closed && len(c.wire.input) > 0 {
		n, err := c.tls.Read(c.buf)
		if n > 0 {
			c.handler.Received(c.buf[:n])
		}
		if err != nil && !errors.Is(err, errNoInput) && !c.closed {
			c.Closed(err)
		}
	}
}

func (c *tlsConn) Closed(err error) {
	if Handshaking(c) {
		err = fmt.Errorf("%w: %w", ErrHandshake, err)
	}
	c.release()
	c.handler.Closed(err)
}

// Write fails only on a connection that Read reports as broken.
func (c *tlsConn) Write(p []byte) { _, _ = c.tls.Write(p) }

// Skip does nothing: every byte has to be decrypted.
func (c *tlsConn) Skip(int64) {}

func (c *tlsConn) Close() {
	if c.open && !c.closed {
		_ = c.tls.CloseWrite() // a courtesy, which keeps the server's log quiet
	}
	c.release()
}

func (c *tlsConn) release() {
	c.closed = true
	if c.stop != nil {
		c.stop()
	}
	c.Conn.Close()
}

// errNoInput is temporary in the sense of net.Error.
var errNoInput = os.ErrDeadlineExceeded

// wire is the net.Conn that crypto/tls sees. It calls no other method.
type wire struct {
	net.Conn
	raw   Conn
	input []byte
	await func(struct{}) bool // during the handshake, waits for input

	// The record being read: so much of its header has come, or so much of its body is left.
	header     [5]byte
	have, left int
}

// Read stops at the end of a record. So crypto/tls never holds one that it has
// not returned, and need not be asked again once the input is used up.
func (w *wire) Read(p []byte) (int, error) {
	for len(w.input) == 0 {
		if w.await == nil {
			return 0, errNoInput
		}
		if !w.await(struct{}{}) {
			return 0, io.EOF
		}
	}
	ready, n := w.input[:min(len(p), len(w.input))], 0
	if w.left == 0 {
		n = copy(w.header[w.have:], ready)
		if w.have += n; w.have == len(w.header) {
			w.have, w.left = 0, int(binary.BigEndian.Uint16(w.header[3:]))
		}
	}
	body := min(w.left, len(ready)-n)
	w.left, w.input = w.left-body, w.input[n+body:]
	return copy(p, ready[:n+body]), nil
}

func (w *wire) Write(p []byte) (int, error) {
	w.raw.Write(p)
	return len(p), nil
}

func (w *wire) SetWriteDeadline(time.Time) error { return nil }
