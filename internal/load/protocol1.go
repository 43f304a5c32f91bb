package load

import (
	"errors"
	"io"

	"github.com/twinlap/twinlap/internal/load/http1"
)

const (
	// writeSize is the most that is handed to a socket at once, and so the most
	// that is copied for a server which reads slowly.
	writeSize = 256 << 10
	// inlineBody is the largest body that is copied behind its header, to leave
	// in one write. Larger ones are sent from where they lie.
	inlineBody = 32 << 10
)

// overHTTP1 sends requests in order, and matches responses to them by that order.
type overHTTP1 struct {
	c       *conn
	parser  http1.Parser
	unsent  []byte // the rest of the last written request's body
	scratch []byte
}

func newHTTP1(c *conn) *overHTTP1 {
	return &overHTTP1{c: c, parser: http1.Parser{Memo: &c.w.memo, Types: c.w.types}}
}

func (p *overHTTP1) write() {
	c := p.c
	for (len(p.unsent) > 0 || c.written < len(c.flights) && !c.retiring) && !c.socket.Full() {
		if n := min(len(p.unsent), writeSize); n > 0 {
			c.socket.Write(p.unsent[:n])
			p.unsent = p.unsent[n:]
			continue
		}
		out := c.w.out[:0]
		for ; c.written < len(c.flights) && len(p.unsent) == 0 && len(out) < writeSize; c.written++ {
			f := &c.flights[c.written]
			body := f.request.bodyFor(f.counter, &p.scratch)
			out, f.log.bytesOut = f.request.appendHeader(out, body, f.counter), len(body)
			if len(body) > inlineBody {
				p.unsent = body
			} else {
				out = append(out, body...)
			}
		}
		c.socket.Write(out)
		c.w.out = out
	}
}

func (p *overHTTP1) receive(data []byte) {
	c := p.c
	for len(data) > 0 {
		if c.written == 0 {
			// Nothing was asked: this is a 408 before an idle close, or a body
			// longer than its header said. The socket cannot be trusted again.
			c.hangUp()
			return
		}
		f := &c.flights[0]
		f.started = true
		n, body, err := p.parser.Next(data, f.request.isHEAD)
		if err != nil {
			c.lose(err)
			return
		}
		data = data[n:]
		if c.receiveBody(f, body); !p.parser.Complete() {
			continue
		}
		p.complete()
		if answeredEarly := c.written == 0 && len(p.unsent) > 0; answeredEarly || !p.parser.Reusable() {
			c.lose(io.EOF)
			return
		}
		p.parser.Reset()
	}
	if n := p.parser.Opaque(); n > 0 && c.w.program.okBody == nil {
		c.socket.Skip(n)
	}
}

func (p *overHTTP1) complete() {
	p.c.flights[0].mediaType = p.parser.MediaType()
	p.c.complete(0, p.parser.Status())
}

func (p *overHTTP1) closed(err error) {
	if p.parser.EndsWithClose() && errors.Is(err, io.EOF) {
		p.complete()
	}
}

// cancel cannot: HTTP/1.1 has no way to withdraw a request.
func (p *overHTTP1) cancel(*flight) bool { return false }
