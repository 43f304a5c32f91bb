// Package http1 finds where HTTP/1.1 responses end, as RFC 9112 section 6
// lays down. It touches no socket, and in steady state allocates nothing.
package http1

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/twinlap/twinlap/internal/load/media"
)

// MaxHeader bounds the header lines of one response, interim responses and
// trailers included, and each chunk line. It is several times what browsers
// and proxies let through.
const MaxHeader = 256 << 10

// ErrMalformed is wrapped by every error of a Parser. None quotes the
// response, which may echo a credential.
var ErrMalformed = errors.New("malformed response")

func malformed(why string) error { return fmt.Errorf("%w: %s", ErrMalformed, why) }

type state uint8

const (
	statusLine state = iota
	headerLine
	sizedBody
	chunkLine
	chunkData
	chunkEnd
	trailerLine
	bodyUntilClose
	complete
)

// head is what the status line and header say.
type head struct {
	status                    int
	length                    int64 // -1 if not given
	encoded, chunked          bool  // there is a Transfer-Encoding; its last coding is chunked
	http10, closes, keepAlive bool
	mediaType                 media.Type
	coding                    media.Coding
	grpc                      media.GRPCCode
}

// Parser reads the responses of one connection, in pieces of any size.
// The zero value is ready for the first.
type Parser struct {
	// Memo, if set, saves parsing a header that has just been seen.
	Memo *Memo
	// Types, if set, numbers media types. Parsers that share a Memo must share it too.
	Types *media.Table
	// Fields, if set, is given the whole header. A Memo would bypass it.
	Fields *Fields

	state    state
	head     head
	left     int64  // of the body or chunk
	partial  []byte // a line whose end has not arrived
	field    []byte // a header of interest, held until the next line shows that it is not folded
	consumed int    // towards MaxHeader
}

// Memo holds the last header that was parsed. A server's headers seldom differ
// but for the date, and comparing bytes is ten times cheaper than parsing them.
// Parsers in one goroutine may share it.
type Memo struct {
	text []byte
	head head
}

// Next consumes n bytes from the start of data, of which body belongs to the
// response's body. Call it until data is used up or Complete is true.
// toHEAD says whether the request was a HEAD.
func (p *Parser) Next(data []byte, toHEAD bool) (n int, body []byte, err error) {
	if p.state == statusLine && p.consumed == 0 && p.Memo != nil && len(p.Memo.text) > 0 && bytes.HasPrefix(data, p.Memo.text) {
		n, p.head = len(p.Memo.text), p.Memo.head
		p.consumed = n
		p.startBody(toHEAD)
	}
	for n < len(data) && p.state != complete {
		switch p.state {
		case sizedBody, chunkData:
			body = data[n : n+int(min(p.left, int64(len(data)-n)))]
			if p.left -= int64(len(body)); p.left == 0 {
				if p.state == sizedBody {
					p.state = complete
				} else {
					p.state = chunkEnd
				}
			}
			return n + len(body), body, nil
		case bodyUntilClose:
			return len(data), data[n:], nil
		}
		inHeader := p.state == headerLine
		used, err := p.nextLine(data[n:], toHEAD)
		if n += used; err != nil {
			return n, nil, err
		}
		if inHeader && p.state > headerLine && p.consumed == n && p.Memo != nil {
			p.Memo.text, p.Memo.head = append(p.Memo.text[:0], data[:n]...), p.head
		}
	}
	return n, nil, nil
}

// Complete reports whether a whole response has been read.
func (p *Parser) Complete() bool { return p.state == complete }

// EndsWithClose reports whether the connection's end would complete the response.
func (p *Parser) EndsWithClose() bool { return p.state == bodyUntilClose }

// Status is the code of a response whose body has begun, or that is complete.
func (p *Parser) Status() int { return p.head.status }

// Coding is the Content-Encoding of a complete response.
func (p *Parser) Coding() media.Coding { return p.head.coding }

// GRPCCode is the grpc-status in a complete response's header or trailers.
func (p *Parser) GRPCCode() media.GRPCCode { return p.head.grpc }

// MediaType is that of a response whose body has begun, if Types is set.
func (p *Parser) MediaType() media.Type { return p.head.mediaType }

// Reusable reports whether another response can follow a complete one.
func (p *Parser) Reusable() bool {
	h := &p.head
	return !h.closes && (!h.http10 || h.keepAlive)
}

// BodyLeft is how many of the next bytes are known to be body.
func (p *Parser) BodyLeft() int64 { return p.left }

// Reset readies the parser for a new response.
func (p *Parser) Reset() {
	p.state, p.left, p.consumed = statusLine, 0, 0
	p.partial, p.field = p.partial[:0], p.field[:0]
}

// nextLine consumes data up to the end of a line, and acts on the line if it is whole.
func (p *Parser) nextLine(data []byte, toHEAD bool) (int, error) {
	end := bytes.IndexByte(data, '\n')
	n := end + 1
	if end < 0 {
		n = len(data)
	}
	if p.state != chunkLine && p.state != chunkEnd {
		p.consumed += n
	}
	if p.consumed > MaxHeader || len(p.partial)+n > MaxHeader {
		return n, malformed("a header or chunk line is over 256 kB")
	}
	if end < 0 {
		p.partial = append(p.partial, data...)
		if p.state == statusLine && p.partial[0] != 'H' && p.partial[0] != '\r' {
			return n, malformed(notHTTP) // at once: another protocol may never send a line end
		}
		return n, nil
	}
	line := data[:end]
	if len(p.partial) > 0 {
		line = append(p.partial, line...)
		p.partial = line[:0]
	}
	return n, p.line(bytes.TrimSuffix(line, []byte("\r")), toHEAD)
}

func (p *Parser) line(line []byte, toHEAD bool) error {
	switch p.state {
	case statusLine:
		if len(line) > 0 { // some servers end a body with a spare line break
			return p.statusLine(line)
		}
	case headerLine:
		return p.headerLine(line, toHEAD)
	case chunkLine:
		size, _, _ := bytes.Cut(line, []byte(";"))
		n, err := strconv.ParseUint(string(trim(size)), 16, 63)
		if err != nil {
			return malformed("a chunk's size is not a hexadecimal number")
		}
		if p.left, p.state = int64(n), chunkData; n == 0 {
			p.state = trailerLine
		}
	case chunkEnd:
		if len(line) > 0 {
			return malformed("a chunk is longer than its size")
		}
		p.state = chunkLine
	case trailerLine:
		if len(line) == 0 {
			p.state = complete
		} else if name, value, _ := bytes.Cut(line, []byte(":")); is(name, "grpc-status") {
			p.head.grpc = media.ParseGRPCCode(string(value))
		}
	}
	return nil
}

func (p *Parser) startBody(toHEAD bool) {
	switch h := &p.head; {
	case h.status == 101: // what follows is another protocol
		p.state, h.closes = complete, true
	case h.status < 200:
		p.state = statusLine
	case toHEAD, h.status == 204, h.status == 304:
		p.state = complete
	case h.chunked:
		p.state = chunkLine
	case h.encoded, h.length < 0:
		p.state = bodyUntilClose
	case h.length == 0:
		p.state = complete
	default:
		p.state, p.left = sizedBody, h.length
	}
}
