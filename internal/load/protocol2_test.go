package load

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
)

// serveFrames starts an HTTP/2 server that calls answer for the nth request on each connection.
func (w way) serveFrames(answer func(f *http2.Framer, stream uint32, n int)) string {
	return w.serveRaw(func(c rawConn) {
		if _, err := io.CopyN(io.Discard, c.in, int64(len(http2.ClientPreface))); err != nil {
			return
		}
		framer := http2.NewFramer(c, c.in)
		_ = framer.WriteSettings()
		for n := 1; ; {
			frame, err := framer.ReadFrame()
			if err != nil {
				return
			}
			if headers, ok := frame.(*http2.HeadersFrame); ok {
				answer(framer, headers.StreamID, n)
				n++
			}
		}
	})
}

const (
	status200 = "\x88"                // entry 8 of HPACK's static table
	length10  = "\x0f\x0d\x02" + "10" // a literal value for entry 28, content-length
)

func writeHeader(f *http2.Framer, stream uint32, block string, endsStream bool) {
	_ = f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte(block), EndHeaders: true, EndStream: endsStream})
}

func TestGoAwayLosesAndRepeatsNothing(t *testing.T) {
	http2Ways(t, func(w way) {
		var served atomic.Int64
		url := w.serveFrames(func(f *http2.Framer, stream uint32, n int) {
			if n == 10 {
				_ = f.WriteGoAway(stream, http2.ErrCodeNo, nil)
			}
			if n <= 10 {
				served.Add(1)
				writeHeader(f, stream, status200, true)
			}
		})
		plan := w.plan(url, 1, Pace{Requests: 95})
		plan.Targets[0].Method, plan.Pipeline = "POST", 16
		r := w.run(plan)
		w.outcome(r, 95, 0)
		w.equal("served", served.Load(), 95)
		w.equal("reconnects", r.Reconnects, 9)
	})
}

func TestGoAwayOnAnUnusedConnectionFailsNothing(t *testing.T) {
	http2Ways(t, func(w way) {
		var refused atomic.Bool
		url := w.serveFrames(func(f *http2.Framer, stream uint32, _ int) {
			if refused.Swap(true) {
				writeHeader(f, stream, status200, true)
			} else {
				_ = f.WriteGoAway(0, http2.ErrCodeNo, nil) // its idle limit, just as the request came
			}
		})
		g := w.generator(w.plan(url, 1, Pace{}), w.options())
		g.each(func(worker *worker) {
			for worker.dialling() { // on a starved machine, New gives up waiting
				worker.wait(worker.now + int64(time.Second))
			}
		})
		time.Sleep(1100 * time.Millisecond)
		var total Tally
		w.slice(g, Pace{Requests: 1}, &total)
		w.equal("ok", total.OK, 1)
		w.equal("retries", total.Retries, 1)
	})
}

func TestBrokenStreams(t *testing.T) {
	http2Ways(t, func(w way) {
		for name, c := range map[string]struct {
			class  string
			answer func(*http2.Framer, uint32, int)
		}{
			"reset":          {classStream, func(f *http2.Framer, id uint32, _ int) { _ = f.WriteRSTStream(id, http2.ErrCodeInternal) }},
			"always refused": {classStream, func(f *http2.Framer, id uint32, _ int) { _ = f.WriteRSTStream(id, http2.ErrCodeRefusedStream) }},
			"no status":      {classMalformed, func(f *http2.Framer, id uint32, _ int) { writeHeader(f, id, length10, true) }},
			"5 of 10 bytes": {classMalformed, func(f *http2.Framer, id uint32, _ int) {
				writeHeader(f, id, status200+length10, false)
				_ = f.WriteData(id, true, []byte("hello"))
			}},
			"endless header": {classMalformed, func(f *http2.Framer, id uint32, _ int) {
				err := f.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: []byte(status200)})
				for err == nil {
					err = f.WriteContinuation(id, false, make([]byte, 3000))
				}
			}},
		} {
			w.equal(name, w.run(w.plan(w.serveFrames(c.answer), 1, Pace{Requests: 3})).Errors[c.class], 3)
		}
	})
}

func TestStreamLimitHeadersAndTrailers(t *testing.T) {
	http2Ways(t, func(w way) {
		s := w.unstarted(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			rw.WriteHeader(http.StatusEarlyHints)
			rw.Header().Set("Echo", r.Header.Get("Long"))
			rw.Header().Set(http.TrailerPrefix+"Sum", "1")
			_, _ = io.WriteString(rw, "abc")
		})
		s.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 2}
		plan := w.plan(w.start(s).URL, 1, Pace{Requests: 20})
		long := make([]byte, 40_000)
		for i := range long {
			long[i] = '!' + byte(i%90)
		}
		plan.Pipeline, plan.Headers = 10, []Header{{Name: "Long", Value: string(long)}}
		r := w.run(plan)
		w.equal("200s", r.Status["200"], 20)
		w.equal("body bytes", r.BodyBytes, 60)
		w.equal("reconnects", r.Reconnects, 0)
	})
}

func TestServerWithoutHTTP2(t *testing.T) {
	http1Ways(t, func(w way) {
		plan := w.plan(w.serve(nil).URL, 1, Pace{Requests: 2})
		plan.HTTP2 = true
		w.outcome(w.run(plan), 0, 2)
	})
}
