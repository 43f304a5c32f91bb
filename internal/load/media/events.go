package media

import (
	"bytes"
	"strings"
)

// Events counts the events of one response, in pieces of any size. It keeps none of them.
type Events struct {
	framing framing
	// column is how many bytes of the line, or of the message's prefix, have passed.
	column int
	// isData is set while the line begins like a data field, and hasData once the
	// event has had one.
	isData, hasData, afterCR bool
	// left is the rest of a gRPC message.
	left int64
}

type framing uint8

const (
	lines framing = iota
	serverSent
	grpcMessages
)

// NewEvents starts to count for a media type, as Table.Name gives it.
func NewEvents(mediaType string) Events {
	switch {
	case mediaType == "text/event-stream":
		return Events{framing: serverSent}
	case mediaType == "application/grpc", strings.HasPrefix(mediaType, "application/grpc+"):
		return Events{framing: grpcMessages}
	}
	return Events{}
}

// Count returns how many events end in data.
func (e *Events) Count(data []byte) (n int) {
	if e.framing == grpcMessages {
		return e.countMessages(data)
	}
	for len(data) > 0 {
		end := bytes.IndexAny(data, "\r\n")
		if end < 0 {
			e.pass(data)
			break
		}
		e.pass(data[:end])
		if secondHalf := e.afterCR && data[end] == '\n'; !secondHalf && e.endLine() {
			n++
		}
		e.afterCR, data = data[end] == '\r', data[end+1:]
	}
	return n
}

// End returns how many events the end of the response completes. A last line needs no
// line break, but a browser drops a server-sent event that has none.
func (e *Events) End() int {
	if e.framing == lines && e.column > 0 {
		return 1
	}
	return 0
}

const dataField = "data:"

func (e *Events) pass(text []byte) {
	if e.column == 0 {
		text, e.isData = bytes.TrimPrefix(text, []byte("\ufeff")), true
	}
	if e.column < len(dataField) {
		n := min(len(text), len(dataField)-e.column)
		e.isData = e.isData && string(text[:n]) == dataField[e.column:e.column+n]
	}
	e.column, e.afterCR = min(e.column+len(text), len(dataField)), e.afterCR && len(text) == 0
}

// endLine follows the HTML standard, where an event is a blank line after data.
// Comments, which keep a connection alive, are thus not events.
func (e *Events) endLine() (endsEvent bool) {
	length := e.column
	switch e.column = 0; {
	case e.framing == lines:
		return length > 0
	case length == 0:
		endsEvent, e.hasData = e.hasData, false
	case e.isData && length >= len("data"):
		e.hasData = true
	}
	return endsEvent
}

// countMessages counts gRPC messages, each prefixed by a flag and four bytes of length.
func (e *Events) countMessages(data []byte) (n int) {
	const prefix = 5
	for len(data) > 0 {
		used := min(e.left, int64(len(data)))
		if e.column == prefix {
			e.left -= used
		} else if e.column, used = e.column+1, 1; e.column > 1 {
			e.left = e.left<<8 | int64(data[0])
		}
		if data = data[used:]; e.column == prefix && e.left == 0 {
			e.column = 0
			n++
		}
	}
	return n
}
