package http1

import (
	"bytes"
	"strconv"

	"github.com/twinlap/twinlap/internal/load/media"
)

const notHTTP = "it does not start with an HTTP/1.x status line; does the server expect https:// or --http2?"

// statusLine reads "HTTP/1.1 200 OK".
func (p *Parser) statusLine(line []byte) error {
	rest, ok := bytes.CutPrefix(line, []byte("HTTP/1."))
	if !ok || len(rest) < 2 || rest[0] < '0' || rest[0] > '9' || rest[1] != ' ' {
		return malformed(notHTTP)
	}
	code, _, _ := bytes.Cut(trim(rest[2:]), []byte(" "))
	status, err := strconv.ParseUint(string(code), 10, 16)
	if err != nil || len(code) != 3 || status < 100 {
		return malformed("the status is not a number from 100 to 999")
	}
	p.head, p.state = head{status: int(status), length: -1, http10: rest[0] == '0'}, headerLine
	if p.Fields != nil {
		if p.Fields.Reset("1.1"); p.head.http10 {
			p.Fields.Version = "1.0"
		}
	}
	return nil
}

func (p *Parser) headerLine(line []byte, toHEAD bool) error {
	folded := len(line) > 0 && (line[0] == ' ' || line[0] == '\t') // onto the line before
	if p.Fields != nil {
		p.Fields.addLine(line, folded)
	}
	if folded {
		if len(p.field) > 0 {
			p.field = append(append(p.field, ' '), line...)
		}
		return nil
	}
	if len(p.field) > 0 {
		if err := p.head.add(p.field, p.Types); err != nil {
			return err
		}
		p.field = p.field[:0]
	}
	if len(line) == 0 {
		p.startBody(toHEAD)
		return nil
	}
	switch bytes.IndexByte(line, ':') {
	case -1, 0:
		return malformed("a header line has no name")
	case len("content-length"), len("transfer-encoding"), len("connection"), len("content-encoding"), len("grpc-status"):
		p.field = append(p.field, line...)
	case len("content-type"):
		if p.Types != nil {
			p.field = append(p.field, line...)
		}
	}
	return nil
}

// add takes note of a header line, if it bears on framing or on how the response counts.
func (h *head) add(line []byte, types *media.Table) error {
	name, value, _ := bytes.Cut(line, []byte(":"))
	switch {
	case is(name, "content-length"):
		for item := range bytes.SplitSeq(value, []byte(",")) {
			n, err := strconv.ParseUint(string(trim(item)), 10, 63)
			if err != nil || h.length >= 0 && h.length != int64(n) {
				return malformed("Content-Length is not one whole number")
			}
			h.length = int64(n)
		}
	case is(name, "transfer-encoding") && !h.http10: // HTTP/1.0 has no such thing
		h.encoded = true
		h.chunked = is(trim(value[bytes.LastIndexByte(value, ',')+1:]), "chunked")
	case is(name, "content-type") && types != nil:
		h.mediaType = media.Find(types, value)
	case is(name, "content-encoding"):
		h.coding = media.ParseCoding(string(value))
	case is(name, "grpc-status"):
		h.grpc = media.ParseGRPCCode(string(value))
	case is(name, "connection"):
		for item := range bytes.SplitSeq(value, []byte(",")) {
			h.closes = h.closes || is(trim(item), "close")
			h.keepAlive = h.keepAlive || is(trim(item), "keep-alive")
		}
	}
	return nil
}

// is compares without regard to ASCII letter case. Equal lengths rule out the
// wider characters that Unicode folds onto ASCII ones.
func is(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for n := len(text); n > 0 && (text[n-1] == ' ' || text[n-1] == '\t'); n-- {
		text = text[:n-1]
	}
	return text
}
