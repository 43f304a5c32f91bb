// Package h2 is the client's side of an HTTP/2 connection, as a state machine
// that touches no socket. Frames and header compression are golang.org/x/net's.
// That library's own client hides which requests it sent twice and how many
// sockets it opened, and needs two goroutine switches for each request.
package h2

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/media"
)

const (
	// RFC 9113's initial values.
	defaultWindow = 65535
	defaultFrame  = 16384
	defaultTable  = 4096
	frameHeader   = 9
	// window is what the server may send unacknowledged. Bodies are consumed
	// as they arrive, so there is no reason to hold it back.
	window = 1 << 30
	// lastStream is the highest identifier that a client can use.
	lastStream = 1<<31 - 1
)

// Errors that are wrapped by those of a Session.
var (
	ErrProtocol = errors.New("malformed HTTP/2")
	ErrReset    = errors.New("the server reset the stream")
	// ErrUnprocessed means that the server vouches for not having acted on the request.
	ErrUnprocessed = errors.New("the server refused the stream")
)

// Events hears of responses. Each stream ends in one Finished or Failed,
// unless it is cancelled or the session ends first.
type Events interface {
	// Started has status zero for an interim response.
	Started(stream uint32, status int)
	Body(stream uint32, data []byte)
	Finished(stream uint32, r Response)
	Failed(stream uint32, err error)
}

// Response is what a complete response says of itself.
type Response struct {
	Coding      media.Coding
	GRPC        media.GRPCCode
	GRPCMessage string
	// Cut is set if the request's body was not all sent.
	Cut bool
}

// Upload is a request's body. A bytes.Buffer is one.
type Upload interface {
	// Len is how many bytes are still to be sent.
	Len() int
	// Next returns at most n of them.
	Next(n int) []byte
}

type stream struct {
	id       uint32
	toHEAD   bool
	toGRPC   bool
	status   int
	expected int64 // Content-Length, or -1
	received int64
	unacked  int
	body     Upload // nil once it is all sent
	window   int    // for sending it
	response Response
	// answered is set if a 2xx response is complete while the request's body is still being sent.
	answered bool
}

// Session is one connection. What it has to send gathers in Out.
type Session struct {
	Out bytes.Buffer
	// OnContentType, if set, hears of each response's Content-Type, or "" for none.
	OnContentType func(stream uint32, value string)
	// Fields, if set, is given the whole header of each response. It serves one stream at a time.
	Fields *http1.Fields

	events  Events
	framer  *http2.Framer
	encoder *hpack.Encoder
	block   bytes.Buffer
	streams []stream // by rising id
	nextID  uint32
	// nextIsGRPC is set if the request in block is a gRPC call.
	nextIsGRPC bool
	// answered counts the streams whose answered is set.
	answered int

	greeted, ending                  bool
	maxStreams, maxFrame, initWindow int // the server's settings
	window, unacked                  int // the connection's flow control

	reader  bytes.Reader
	partial []byte // a frame whose end has not arrived
	decoder *hpack.Decoder
	header  header
}

// NewSession starts a connection.
func NewSession(events Events) *Session {
	s := &Session{
		events: events, nextID: 1,
		maxStreams: lastStream, maxFrame: defaultFrame, initWindow: defaultWindow, window: defaultWindow,
	}
	s.framer = http2.NewFramer(&s.Out, &s.reader)
	s.framer.SetReuseFrames()
	s.encoder = hpack.NewEncoder(&s.block)
	s.decoder = hpack.NewDecoder(defaultTable, s.header.add)
	s.decoder.SetMaxStringLength(maxHeader)

	// Here and below, writes go to a buffer and cannot fail.
	s.Out.WriteString(http2.ClientPreface)
	_ = s.framer.WriteSettings(http2.Setting{ID: http2.SettingEnablePush}, http2.Setting{ID: http2.SettingInitialWindowSize, Val: window})
	_ = s.framer.WriteWindowUpdate(0, window-defaultWindow)
	return s
}

// Ending reports whether the session will never take another request.
func (s *Session) Ending() bool { return s.ending }

// Room reports whether Open may be called. It waits for the server's settings,
// so that no request is refused for being over a limit.
func (s *Session) Room() bool { return s.greeted && !s.ending && len(s.streams) < s.maxStreams }

// Field adds a header field to the request that Open sends next.
func (s *Session) Field(name, value string) {
	s.nextIsGRPC = s.nextIsGRPC || name == "content-type" && value == "application/grpc"
	_ = s.encoder.WriteField(hpack.HeaderField{Name: name, Value: value})
}

// Open sends a request's header and returns its stream. WriteBodies sends the
// body, which is nil if it is empty.
func (s *Session) Open(body Upload, toHEAD bool) uint32 {
	id := s.nextID
	s.nextID += 2
	s.ending = id == lastStream
	fragment := s.block.Next(s.maxFrame)
	_ = s.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: fragment, EndStream: body == nil, EndHeaders: s.block.Len() == 0})
	for s.block.Len() > 0 {
		fragment = s.block.Next(s.maxFrame)
		_ = s.framer.WriteContinuation(id, s.block.Len() == 0, fragment)
	}
	s.streams = append(s.streams, stream{id: id, toHEAD: toHEAD, toGRPC: s.nextIsGRPC, expected: -1, body: body, window: s.initWindow})
	s.nextIsGRPC = false
	return id
}

// WriteBodies adds request bodies to Out, as far as flow control allows and
// until Out holds limit bytes. It reports whether it stopped for the limit.
func (s *Session) WriteBodies(limit int) bool {
	for i := range s.streams {
		for st := &s.streams[i]; st.body != nil && min(st.window, s.window) > 0; {
			if s.Out.Len() >= limit {
				return true
			}
			data := st.body.Next(min(st.window, s.window, s.maxFrame, limit))
			if st.body.Len() == 0 {
				st.body = nil
			}
			_ = s.framer.WriteData(st.id, st.body == nil, data)
			st.window, s.window = st.window-len(data), s.window-len(data)
		}
	}
	return false
}

// FinishAnswered ends the streams that were answered early and whose upload is now complete.
// If the connection is lost, it does not wait for uploads. It reports whether it ended any.
func (s *Session) FinishAnswered(lost bool) (finished bool) {
	for i := len(s.streams) - 1; i >= 0 && s.answered > 0; i-- {
		if st := &s.streams[i]; st.answered && (lost || st.body == nil) {
			s.finish(st)
			finished = true
		}
	}
	return finished
}

// Cancel gives up on a stream.
func (s *Session) Cancel(id uint32) {
	_ = s.framer.WriteRSTStream(id, http2.ErrCodeCancel)
	s.forget(id)
}

func (s *Session) index(id uint32) (int, bool) {
	return slices.BinarySearchFunc(s.streams, id, func(st stream, id uint32) int { return int(st.id) - int(id) })
}

// find returns nil for a stream that has ended.
func (s *Session) find(id uint32) *stream {
	if i, ok := s.index(id); ok {
		return &s.streams[i]
	}
	return nil
}

func (s *Session) forget(id uint32) {
	if i, ok := s.index(id); ok {
		if s.streams[i].answered {
			s.answered--
		}
		s.streams = slices.Delete(s.streams, i, i+1)
	}
}
