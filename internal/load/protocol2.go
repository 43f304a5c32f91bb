package load

import (
	"errors"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/load/h2"
	"github.com/twinlap/twinlap/internal/load/media"
)

// maxRefusals is how often a refused stream is sent again.
const maxRefusals = 3

// overHTTP2 gives each flight a stream.
type overHTTP2 struct {
	c       *conn
	session *h2.Session
	heard   int64 // when the server last sent anything
}

func newHTTP2(c *conn) *overHTTP2 {
	p := &overHTTP2{c: c}
	if p.session = h2.NewSession(p); c.user != nil {
		p.session.Fields = &c.user.header
	}
	if types := c.w.types; types != nil {
		p.session.OnContentType = func(stream uint32, value string) {
			c.flights[p.index(stream)].mediaType = media.Find(types, value)
		}
	}
	return p
}

func (p *overHTTP2) write() (completed bool) {
	c, s := p.c, p.session
	for ; c.written < len(c.flights) && !c.retiring && s.Room(); c.written++ {
		p.open(&c.flights[c.written])
	}
	for more := true; more && !c.socket.Full(); {
		if more = s.WriteBodies(writeSize); s.Out.Len() > 0 {
			c.socket.Write(s.Out.Next(s.Out.Len()))
		}
	}
	return !c.socket.Sending() && s.FinishAnswered(false)
}

func (p *overHTTP2) open(f *flight) {
	r, w := f.request, p.c.w
	for i := range r.fields {
		value, fixed := r.fields[i].value.Fixed()
		if !fixed {
			w.out = r.fields[i].value.Append(w.out[:0], f.counter)
			value = string(w.out)
		}
		p.session.Field(r.fields[i].name, value)
	}
	body := r.upload(f.counter)
	if body != nil {
		f.log.bytesOut = body.Len()
	}
	if r.sized {
		p.session.Field("content-length", strconv.Itoa(f.log.bytesOut))
	}
	f.stream = p.session.Open(body, r.isHEAD)
}

func (p *overHTTP2) receive(data []byte) {
	c := p.c
	p.heard = c.w.now
	// Frames such as PING are answered even while the server reads nothing.
	const maxBacklog = 16 << 20
	if err := p.session.Receive(data); err != nil {
		c.lose(err)
	} else if p.session.Out.Len() > maxBacklog {
		c.lose(h2.ErrProtocol)
	} else if p.session.Ending() {
		c.retiring = true
	}
}

func (p *overHTTP2) closed(error) { p.session.FinishAnswered(true) }

// cancel resets the stream, unless the whole connection has fallen silent.
func (p *overHTTP2) cancel(f *flight) bool {
	if p.heard <= f.sent {
		return false
	}
	p.session.Cancel(f.stream)
	return true
}

// index finds a stream's flight. Written flights are in the order of their streams.
func (p *overHTTP2) index(stream uint32) int {
	flights := p.c.flights[:p.c.written]
	if flights[0].stream == stream {
		return 0
	}
	i, _ := slices.BinarySearchFunc(flights, stream, func(f flight, id uint32) int { return int(f.stream) - int(id) })
	return i
}

// Started implements h2.Events.
func (p *overHTTP2) Started(stream uint32, status int) {
	f := &p.c.flights[p.index(stream)]
	f.started, f.status = true, uint16(status)
}

// Body implements h2.Events.
func (p *overHTTP2) Body(stream uint32, data []byte) {
	p.c.receiveBody(&p.c.flights[p.index(stream)], data)
}

// Finished implements h2.Events.
func (p *overHTTP2) Finished(stream uint32, r h2.Response) {
	i := p.index(stream)
	f := &p.c.flights[i]
	if f.coding, f.grpc, f.cut = r.Coding, r.GRPC, r.Cut; r.GRPC != 0 {
		f.body, f.coding = append(f.body[:0], r.GRPCMessage...), 0 // a better sample than the binary body
	}
	p.c.complete(i)
}

// Failed implements h2.Events. A request that the server did not act on goes
// again, whatever its method, as long as the server is taking some.
func (p *overHTTP2) Failed(stream uint32, err error) {
	c, i := p.c, p.index(stream)
	f := c.flights[i]
	c.remove(i)
	switch {
	case f.expired:
	case errors.Is(err, h2.ErrUnprocessed) && !f.started && (c.reusedFor(&f) || i > 0) && f.refusals < maxRefusals:
		// A retry after GOAWAY is not counted: that connection did some work, so the run still advances.
		if !p.session.Ending() {
			f.refusals++
		}
		c.w.tally.Retries++
		*c.add() = f
	default:
		c.w.fail(&f, err)
	}
}
