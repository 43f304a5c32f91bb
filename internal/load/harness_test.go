package load

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// patient is a time-out that a starved machine does not reach.
const patient = 2 * time.Minute

// way is one combination of transport, encryption and protocol.
type way struct {
	*testing.T
	portable, tls, http2 bool
}

// everyWay runs a test on each transport, with and without TLS, over HTTP/1.1 and HTTP/2.
func everyWay(t *testing.T, test func(way))  { forWays(t, test, false, true) }
func http1Ways(t *testing.T, test func(way)) { forWays(t, test, false) }
func http2Ways(t *testing.T, test func(way)) { forWays(t, test, true) }

func forWays(t *testing.T, test func(way), protocols ...bool) {
	t.Parallel()
	// Most of these tests wait rather than compute, so all their ways run at once.
	var running sync.WaitGroup
	for _, http2 := range protocols {
		for i, name := range []string{"native", "portable", "native-tls", "portable-tls"} {
			running.Go(func() {
				t.Run(fmt.Sprintf("%s/http2=%t", name, http2), func(t *testing.T) { test(way{t, i&1 != 0, i&2 != 0, http2}) })
			})
		}
	}
	running.Wait()
}

// testServer records what it really received.
type testServer struct {
	*httptest.Server
	requests, conns atomic.Int64
}

func (w way) unstarted(handle func(n int64, rw http.ResponseWriter, r *http.Request)) *testServer {
	s := new(testServer)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if n := s.requests.Add(1); handle != nil {
			handle(n, rw, r)
		}
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(!w.http2)
	s.Config.Protocols.SetHTTP2(w.http2)
	s.Config.Protocols.SetUnencryptedHTTP2(w.http2)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.conns.Add(1)
		}
	}
	s.EnableHTTP2, s.TLS = w.http2, testTLS().Clone()
	if w.http2 {
		s.TLS.NextProtos = []string{"h2"}
	}
	return s
}

func (w way) start(s *testServer) *testServer {
	if w.tls {
		s.StartTLS()
	} else {
		s.Start()
	}
	w.Cleanup(s.Close)
	return s
}

// serve starts a net/http server. The handler is told each request's number, from 1.
func (w way) serve(handle func(n int64, rw http.ResponseWriter, r *http.Request)) *testServer {
	return w.start(w.unstarted(handle))
}

func sleeping(d time.Duration) func(int64, http.ResponseWriter, *http.Request) {
	return func(int64, http.ResponseWriter, *http.Request) { time.Sleep(d) }
}

var testTLS = sync.OnceValue(func() *tls.Config {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	return &tls.Config{Certificates: s.TLS.Certificates}
})

// rawConn is the server's end of a connection, for answers that net/http would not give.
type rawConn struct {
	net.Conn
	tcp *net.TCPConn
	in  *bufio.Reader
}

// request reads one, and reports whether there was one.
func (c rawConn) request() bool {
	r, err := http.ReadRequest(c.in)
	if err == nil {
		_, err = io.Copy(io.Discard, r.Body)
	}
	return err == nil
}

func (c rawConn) say(text string) bool {
	_, err := io.WriteString(c, text)
	return err == nil
}

const okResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// serveRaw hands each connection to handle, closes it afterwards, and returns the server's URL.
func (w way) serveRaw(handle func(rawConn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { listener.Close() })
	config := testTLS().Clone()
	if w.http2 {
		config.NextProtos = []string{"h2"}
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				c := rawConn{Conn: conn, tcp: conn.(*net.TCPConn)}
				if w.tls {
					c.Conn = tls.Server(conn, config)
				}
				defer c.Close()
				c.in = bufio.NewReader(c.Conn)
				handle(c)
			}()
		}
	}()
	return w.scheme() + listener.Addr().String()
}

func (w way) scheme() string {
	if w.tls {
		return "https://"
	}
	return "http://"
}

func (w way) plan(url string, connections int, pace Pace) Plan {
	return Plan{Targets: []Target{{URL: url}}, Connections: connections, Pace: pace, Timeout: patient, HTTP2: w.http2, TLS: TLS{Insecure: true}}
}

// options asks for more workers than most machines have, to exercise their sharing.
func (w way) options() Options { return Options{Portable: w.portable, Workers: 3} }

func (w way) generator(plan Plan, options Options) *Generator {
	w.Helper()
	g, err := New(w.Context(), plan, options)
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(g.Close)
	return g
}

func (w way) slice(g *Generator, pace Pace, into *Tally) {
	w.Helper()
	if _, err := g.Slice(w.Context(), pace, into); err != nil {
		w.Fatal(err)
	}
}

func (w way) run(plan Plan) *result.Load {
	w.Helper()
	return w.runWith(plan, w.options())
}

// runWith also checks what must hold of every result.
func (w way) runWith(plan Plan, options Options) *result.Load {
	w.Helper()
	r, err := Measurement{Plan: plan}.Run(w.Context(), Local(options))
	if err != nil {
		w.Fatal(err)
	}
	w.equal("unfinished", r.Requests.Unfinished, 0)
	w.equal("statuses and errors", sum(r.Status)+sum(r.Errors), r.Requests.Sent)
	var samples int64
	for _, b := range r.Histogram {
		samples += b.Count
	}
	w.equal("latency samples", samples, r.Requests.OK+r.Errors[classTimeout])
	return r
}

func sum(counts map[string]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (w way) equal(what string, got, want int64) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %d, want %d", what, got, want)
	}
}

func (w way) atLeast(what string, got, want float64) {
	w.Helper()
	if got < want {
		w.Errorf("%s: got %g, want at least %g", what, got, want)
	}
}

func (w way) outcome(r *result.Load, ok, failed int64) {
	w.Helper()
	if r.Requests.OK != ok || r.Requests.Failed != failed {
		w.Fatalf("got %+v, want %d ok and %d failed; statuses %v, errors %v %v", r.Requests, ok, failed, r.Status, r.Errors, r.ErrorExamples)
	}
}
