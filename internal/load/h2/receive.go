package h2

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/media"
)

const maxHeader = http1.MaxHeader

// header is the header block being received.
type header struct {
	size, status            int
	length                  int64
	contentType             string
	endsStream              bool
	coding                  media.Coding
	grpcStatus, grpcMessage string
	fields                  *http1.Fields
}

func (h *header) add(f hpack.HeaderField) {
	if h.fields != nil {
		h.fields.Add(f.Name, f.Value)
	}
	switch f.Name {
	case ":status":
		h.status, _ = strconv.Atoi(f.Value) // zero is refused later
	case "content-type":
		h.contentType = f.Value
	case "content-encoding":
		h.coding = media.ParseCoding(f.Value)
	case "grpc-status":
		h.grpcStatus = f.Value
	case "grpc-message":
		h.grpcMessage = f.Value
	case "content-length":
		if n, err := strconv.ParseInt(f.Value, 10, 64); err == nil {
			h.length = n
		}
	}
}

// Receive consumes bytes from the server. After an error the session is over.
func (s *Session) Receive(data []byte) error {
	if len(s.partial) > 0 {
		s.partial = append(s.partial, data...)
		data = s.partial
	}
	for len(data) >= frameHeader {
		size := int(data[0])<<16 | int(data[1])<<8 | int(data[2])
		if !s.greeted && http2.FrameType(data[3]) != http2.FrameSettings {
			return fmt.Errorf("%w: the server did not answer in HTTP/2; try without --http2 or --grpc, or with https://", ErrProtocol)
		}
		if size > defaultFrame {
			return fmt.Errorf("%w: a frame is larger than was agreed", ErrProtocol)
		}
		if len(data) < frameHeader+size {
			break
		}
		s.reader.Reset(data)
		frame, err := s.framer.ReadFrame()
		if err == nil {
			err = s.handle(frame)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrProtocol, err)
		}
		data = data[frameHeader+size:]
	}
	s.partial = append(s.partial[:0], data...)
	return nil
}

func (s *Session) handle(frame http2.Frame) error {
	switch f := frame.(type) {
	case *http2.HeadersFrame:
		s.header = header{length: -1, endsStream: f.StreamEnded()}
		if s.Fields != nil {
			s.keepFields(f.StreamID)
		}
		return s.headerFragment(f.StreamID, f.HeaderBlockFragment(), f.HeadersEnded())
	case *http2.ContinuationFrame:
		return s.headerFragment(f.StreamID, f.HeaderBlockFragment(), f.HeadersEnded())
	case *http2.DataFrame:
		s.data(f)
	case *http2.RSTStreamFrame:
		if f.ErrCode == http2.ErrCodeRefusedStream {
			s.fail(f.StreamID, ErrUnprocessed)
		} else if s.find(f.StreamID) != nil {
			s.fail(f.StreamID, fmt.Errorf("%w: %v", ErrReset, f.ErrCode))
		}
	case *http2.GoAwayFrame:
		s.ending = true
		for _, st := range slices.Clone(s.streams) {
			if st.id > f.LastStreamID {
				s.fail(st.id, ErrUnprocessed)
			}
		}
	case *http2.WindowUpdateFrame:
		if f.StreamID == 0 {
			s.window += int(f.Increment)
		} else if st := s.find(f.StreamID); st != nil {
			st.window += int(f.Increment)
		}
	case *http2.SettingsFrame:
		if !f.IsAck() {
			s.greeted = true
			_ = s.framer.WriteSettingsAck()
			return f.ForeachSetting(s.apply)
		}
	case *http2.PingFrame:
		if !f.IsAck() {
			_ = s.framer.WritePing(true, f.Data)
		}
	case *http2.PushPromiseFrame: // was turned off
		return http2.ConnectionError(http2.ErrCodeProtocol)
	}
	return nil
}

// keepFields sends the coming header to s.Fields, unless it is a trailer or its stream was cancelled.
func (s *Session) keepFields(id uint32) {
	if st := s.find(id); st != nil && st.status == 0 {
		s.Fields.Reset("2")
		s.header.fields = s.Fields
	}
}

func (s *Session) apply(setting http2.Setting) error {
	switch value := int(setting.Val); setting.ID {
	case http2.SettingMaxConcurrentStreams:
		s.maxStreams = value
	case http2.SettingMaxFrameSize:
		s.maxFrame = value
	case http2.SettingHeaderTableSize:
		s.encoder.SetMaxDynamicTableSize(setting.Val)
	case http2.SettingInitialWindowSize:
		for i := range s.streams {
			s.streams[i].window += value - s.initWindow
		}
		s.initWindow = value
	}
	return setting.Valid()
}

// headerFragment decodes even for a stream that has ended, since all streams
// share the compression table.
func (s *Session) headerFragment(id uint32, fragment []byte, last bool) error {
	h := &s.header
	if h.size += frameHeader + len(fragment); h.size > maxHeader {
		return fmt.Errorf("a header is over %d kB", maxHeader>>10)
	}
	if _, err := s.decoder.Write(fragment); err != nil || !last {
		return err
	}
	if err := s.decoder.Close(); err != nil {
		return err
	}
	st := s.find(id)
	if st == nil || st.answered {
		return nil
	}
	if st.status == 0 { // not trailers
		if s.OnContentType != nil {
			s.OnContentType(id, h.contentType)
		}
		if h.status >= 200 && h.status <= 999 {
			st.status = h.status
		}
		if !st.toHEAD && h.status != 204 && h.status != 304 {
			st.expected = h.length
		}
		s.events.Started(id, st.status)
		st.response = Response{Coding: h.coding}
		if rest, ok := strings.CutPrefix(h.contentType, "application/grpc"); st.toGRPC || ok && !strings.HasPrefix(rest, "-web") {
			st.response.GRPC, st.response.GRPCMessage = media.GRPCUnknown, "the response has no grpc-status"
		}
	}
	if h.grpcStatus != "" {
		st.response.GRPC, st.response.GRPCMessage = media.ParseGRPCCode(h.grpcStatus), h.grpcMessage
	}
	if h.endsStream {
		s.ended(st)
	}
	return nil
}

func (s *Session) data(f *http2.DataFrame) {
	s.acknowledge(0, &s.unacked, f.Length)
	st := s.find(f.StreamID)
	if st == nil || st.answered {
		return
	}
	st.received += int64(len(f.Data()))
	s.events.Body(st.id, f.Data())
	if f.StreamEnded() {
		s.ended(st)
	} else {
		s.acknowledge(st.id, &st.unacked, f.Length)
	}
}

func (s *Session) acknowledge(id uint32, unacked *int, n uint32) {
	if *unacked += int(n); *unacked >= window/2 {
		_ = s.framer.WriteWindowUpdate(id, uint32(*unacked))
		*unacked = 0
	}
}

// ended follows the last frame of a response. After an early success, the upload goes on.
func (s *Session) ended(st *stream) {
	switch {
	case st.body == nil:
	case st.status/100 == 2 && st.response.GRPC == 0:
		st.answered = true
		s.answered++
		return
	default:
		_ = s.framer.WriteRSTStream(st.id, http2.ErrCodeCancel)
	}
	s.finish(st)
}

func (s *Session) finish(st *stream) {
	ended := *st
	ended.response.Cut = st.body != nil
	s.forget(ended.id)
	switch {
	case ended.status == 0:
		s.events.Failed(ended.id, fmt.Errorf("%w: a response has no status", ErrProtocol))
	case ended.expected >= 0 && ended.expected != ended.received:
		s.events.Failed(ended.id, fmt.Errorf("%w: %d bytes of body where Content-Length says %d", ErrProtocol, ended.received, ended.expected))
	default:
		s.events.Finished(ended.id, ended.response)
	}
}

func (s *Session) fail(id uint32, err error) {
	if st := s.find(id); st != nil && st.answered {
		s.finish(st) // the server wants no more of the body
	} else if st != nil {
		s.forget(id)
		s.events.Failed(id, err)
	}
}
