package load

import (
	"errors"
	"io"

	"github.com/twinlap/twinlap/internal/load/h2"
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
	c      *conn
	parser http1.Parser
	// upload is the last written request's body, until the system has it all.
	upload h2.Upload
	// answered is set while that request has had a 2xx response, but is still being uploaded.
	answered bool
	scratch  []byte
}

func newHTTP1(c *conn) *overHTTP1 {
	p := &overHTTP1{c: c, parser: http1.Parser{Memo: &c.w.memo, Types: c.w.types}}
	if c.user != nil {
		p.parser.Memo, p.parser.Fields = nil, &c.user.header
	}
	return p
}

func (p *overHTTP1) write() (completed bool) {
	for c := p.c; !c.socket.Full(); {
		switch {
		case p.upload == nil && c.written < len(c.flights) && !c.retiring:
			p.writeRequests()
		case p.upload != nil && p.upload.Len() > 0:
			c.socket.Write(p.upload.Next(writeSize))
		case p.upload == nil || c.socket.Sending():
			return false
		case p.answered:
			p.upload, p.answered = nil, false
			p.complete()
			p.parser.Reset()
			return true
		default:
			p.upload = nil
		}
	}
	return false
}

func (p *overHTTP1) writeRequests() {
	c := p.c
	out := c.w.out[:0]
	for ; c.written < len(c.flights) && p.upload == nil && len(out) < writeSize; c.written++ {
		f := &c.flights[c.written]
		var body []byte
		if len(f.request.body) > inlineBody {
			p.upload = f.request.upload(f.counter)
			f.log.bytesOut = p.upload.Len()
		} else {
			body = f.request.smallBody(f.counter, &p.scratch)
			f.log.bytesOut = len(body)
		}
		out = append(f.request.appendHeader(out, f.log.bytesOut, f.counter), body...)
	}
	c.socket.Write(out)
	c.w.out = out
}

// uploading reports whether some of the body of the request that is being answered has yet to leave.
func (p *overHTTP1) uploading() bool {
	return p.upload != nil && p.c.written == 1 && (p.upload.Len() > 0 || p.c.socket.Full())
}

func (p *overHTTP1) receive(data []byte) {
	c := p.c
	for len(data) > 0 {
		if p.answered { // a second response: the server read the rest of the body as a new request
			p.complete()
			c.lose(io.EOF)
			return
		}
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
		data, f.status, f.mediaType = data[n:], uint16(p.parser.Status()), p.parser.MediaType()
		if c.receiveBody(f, body); !p.parser.Complete() {
			continue
		}
		early := p.uploading()
		if p.answered = p.upload != nil && c.written == 1 && (early || c.socket.Sending()) && f.status/100 == 2 && p.parser.Reusable(); p.answered {
			continue
		}
		if p.complete(); early || !p.parser.Reusable() {
			c.lose(io.EOF)
			return
		}
		p.parser.Reset()
	}
	if n := p.parser.BodyLeft(); n > 0 && !c.w.program.Stream && !c.w.keeps(&c.flights[0]) {
		c.socket.Skip(n)
	}
}

func (p *overHTTP1) complete() {
	f := &p.c.flights[0]
	f.coding, f.grpc, f.cut = p.parser.Coding(), p.parser.GRPCCode(), p.uploading()
	p.c.complete(0)
}

func (p *overHTTP1) closed(err error) {
	if p.answered || p.parser.EndsWithClose() && errors.Is(err, io.EOF) {
		p.complete()
	}
}

// cancel always fails: HTTP/1.1 has no way to withdraw a request.
func (p *overHTTP1) cancel(*flight) bool { return false }
