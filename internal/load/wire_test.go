package load

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestResponseFraming(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	cases := []struct {
		name, method, response string
		closes                 bool
		bodyBytes              int64
		class                  string
	}{
		{name: "HEAD with a length", method: "HEAD", response: ok + "Content-Length: 10\r\n\r\n"},
		{name: "304 with a length", response: "HTTP/1.1 304 Not Modified\r\nContent-Length: 10\r\n\r\n"},
		{name: "204", response: "HTTP/1.1 204\r\n\r\n"},
		{name: "interim responses", response: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + okResponse, bodyBytes: 2},
		{name: "chunks and trailers", response: ok + "Transfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n", bodyBytes: 13},
		{name: "chunks override a length", response: ok + "Content-Length: 1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n", bodyBytes: 2},
		{name: "ended by close", response: ok + "\r\nhello", closes: true, bodyBytes: 5},
		{name: "HTTP/1.0", response: "HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\nx", closes: true, bodyBytes: 1},
		{name: "5 of 10 bytes", response: ok + "Content-Length: 10\r\n\r\nhello", closes: true, bodyBytes: 5, class: classClosed},
		{name: "no last chunk", response: ok + "Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n", closes: true, bodyBytes: 1, class: classClosed},
		{name: "two lengths", response: ok + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", class: classMalformed},
		{name: "another protocol", response: "\x15\x03\x01", class: classMalformed},
	}
	http1Ways(t, func(w way) {
		for _, c := range cases {
			for _, piece := range []int{1, len(c.response)} {
				url := w.serveRaw(func(conn rawConn) {
					for conn.request() {
						for i := 0; i < len(c.response); i += piece {
							conn.say(c.response[i : i+piece])
						}
						if c.closes {
							return
						}
					}
				})
				plan := w.plan(url, 1, Pace{Requests: 3})
				plan.Targets[0].Method = c.method
				r := w.run(plan)
				got := r.Requests.OK
				if c.class != "" {
					got = r.Errors[c.class]
				}
				if got != 3 || r.BodyBytes != 3*c.bodyBytes || !c.closes && c.class == "" && r.Reconnects > 0 {
					w.Errorf("%s in pieces of %d: %+v, %v, %d bytes, %d reconnects", c.name, piece, r.Requests, r.ErrorExamples, r.BodyBytes, r.Reconnects)
				}
			}
		}
	})
}

func TestEndlessLinesFailQuickly(t *testing.T) {
	const ok, chunked = "HTTP/1.1 200 OK\r\n", "Transfer-Encoding: chunked\r\n\r\n"
	http1Ways(t, func(w way) {
		for start, repeated := range map[string]string{
			ok + "X: ": "a", ok: "X: y\r\n", ok + chunked + "1;": "a", ok + chunked + "0\r\n": "X: y\r\n", "": "HTTP/1.1 100 Continue\r\n\r\n",
		} {
			url := w.serveRaw(func(c rawConn) {
				more := c.request() && c.say(start)
				for more {
					more = c.say(strings.Repeat(repeated, 4096))
				}
			})
			w.equal("malformed after "+start, w.run(w.plan(url, 1, Pace{Requests: 1})).Errors[classMalformed], 1)
		}
	})
}

func TestEndlessBodyTimesOut(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			for piece := make([]byte, 1<<16); r.Context().Err() == nil; {
				_, _ = rw.Write(piece)
			}
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 1})
		plan.Timeout = 100 * time.Millisecond
		w.equal("time-outs", w.run(plan).Errors[classTimeout], 1)
	})
}

func TestRequestArrivesAsGiven(t *testing.T) {
	const path = "/a%2Fb//c/../{{d}}?x=%3A&u=http://a.test/"
	everyWay(t, func(w way) {
		got := make(chan string, 1)
		s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			user, password, _ := r.BasicAuth()
			name := "localhost"
			if r.TLS != nil {
				name = r.TLS.ServerName
			}
			got <- fmt.Sprintln(r.Method, r.RequestURI, r.Host, r.Header["X-Twice"], r.ContentLength, string(body), user, password, name)
		})
		plan := w.plan(strings.Replace(s.URL, "127.0.0.1", "me:p%40ss@localhost", 1)+path+"#fragment", 1, Pace{Requests: 1})
		plan.Targets[0].Method, plan.Targets[0].Body = "PATCH", []byte("{{uuid}}")
		plan.Targets[0].Headers = []Header{{Name: "X-Twice", Value: "1"}, {Name: "Host", Value: "b.test"}}
		plan.Headers = []Header{{Name: "host", Value: "a.test:81"}, {Name: "x-twice", Value: "2"}}
		w.outcome(w.run(plan), 1, 0) // net/http refuses a request with two Hosts
		if got, want := <-got, "PATCH "+path+" a.test:81 [1 2] 8 {{uuid}} me p@ss localhost\n"; got != want {
			w.Errorf("got  %swant %s", got, want)
		}
	})
}

func TestTemplatesGrowAndVary(t *testing.T) {
	shape := regexp.MustCompile(`^\{"n":(\d+),"r":-?[01]\} [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	everyWay(t, func(w way) {
		var seen paths
		s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			seen.add(r.URL.Path)
			seen.add(r.Header.Get("Id"))
			match := shape.FindStringSubmatch(string(body) + " " + r.Header.Get("Id"))
			if match == nil || "/"+match[1] != r.URL.Path || seen.count(r.Header.Get("Id")) > 1 {
				rw.WriteHeader(http.StatusBadRequest)
			}
		})
		plan := w.plan("", 3, Pace{Requests: 120})
		plan.Templates, plan.Pipeline = true, 4
		plan.Targets = []Target{{
			Method: "POST", URL: s.URL + "/{{ counter }}", Headers: []Header{{Name: "Id", Value: "{{uuid}}"}},
			Body: []byte(`{"n":{{counter}},"r":{{random -1 1}}}`),
		}}
		w.outcome(w.run(plan), 120, 0)
		seen.wantCounters(w, 120)
	})
}

func TestServerClosesAfterEachAnswer(t *testing.T) {
	http1Ways(t, func(w way) {
		for _, c := range []struct {
			method, response string
			depth            int
		}{
			{"POST", "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", 1},
			{"GET", okResponse, 1},
			{"GET", okResponse, 3},
		} {
			var served atomic.Int64
			url := w.serveRaw(func(conn rawConn) {
				if conn.request() {
					served.Add(1)
					conn.say(c.response)
					_ = conn.tcp.CloseWrite() // a full close with requests unread would be a reset
					_, _ = io.Copy(io.Discard, conn.tcp)
				}
			})
			plan := w.plan(url, 1, Pace{Requests: 10})
			plan.Targets[0].Method, plan.Pipeline = c.method, c.depth
			r := w.run(plan)
			w.outcome(r, 10, 0)
			w.equal("served", served.Load(), 10)
			w.equal("reconnects", r.Reconnects, 9)
		}
	})
}

func TestServerClosesIdleConnections(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(nil)
		g := w.generator(w.plan(s.URL, 1, Pace{}), w.options())
		var total Tally
		for range 3 {
			w.slice(g, Pace{Requests: 2}, &total)
			s.CloseClientConnections()
		}
		w.equal("ok", total.OK, 6)
		w.equal("reconnects", total.Reconnects, 2)
	})
}

func TestOnlyIdempotentRequestsAreSentTwice(t *testing.T) {
	http1Ways(t, func(w way) {
		for method, want := range map[string]struct{ ok, retries, seen int64 }{"GET": {4, 3, 7}, "POST": {2, 0, 4}} {
			var seen atomic.Int64
			url := w.serveRaw(func(c rawConn) { // answers one request, and drops the second
				for i := 0; i < 2 && c.request(); i++ {
					if seen.Add(1); i == 0 {
						c.say(okResponse)
					}
				}
			})
			plan := w.plan(url, 1, Pace{Requests: 4})
			plan.Targets[0].Method = method
			r := w.run(plan)
			w.outcome(r, want.ok, 4-want.ok)
			w.equal(method+" retries", r.Retries, want.retries)
			w.equal(method+" requests seen", seen.Load(), want.seen)
		}
	})
}

func TestNoKeepAlive(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(nil)
		plan := w.plan(s.URL, 2, Pace{Requests: 12})
		plan.NoKeepAlive = true
		w.outcome(w.run(plan), 12, 0)
		w.equal("connections", s.conns.Load(), 12)
	})
}

func TestResetsMakeOneClass(t *testing.T) {
	http1Ways(t, func(w way) {
		n := int64(1000)
		if w.tls {
			n = 20 // each costs a handshake
		}
		url := w.serveRaw(func(c rawConn) {
			c.request()
			_ = c.tcp.SetLinger(0)
			c.tcp.Close()
		})
		r := w.run(w.plan(url, 4, Pace{Requests: n}))
		if r.Errors[classReset] != n || len(r.Errors) != 1 || r.ErrorExamples[classReset] == "" || r.Latency.P50 != nil {
			w.Errorf("errors %v, examples %v", r.Errors, r.ErrorExamples)
		}
	})
}

func TestCertificatesAreVerifiedBothWays(t *testing.T) {
	everyWay(t, func(w way) {
		if !w.tls {
			return
		}
		s := w.unstarted(nil)
		s.TLS.ClientAuth = tls.RequireAnyClientCert
		plan := w.plan(w.start(s).URL, 1, Pace{Requests: 2})
		cert, key := testPEM(w.T)
		plan.TLS = TLS{CA: cert, Cert: cert, Key: key}
		w.outcome(w.run(plan), 2, 0)
		for _, plan.TLS = range []TLS{{Cert: cert, Key: key}, {CA: cert, Cert: cert, Key: key, ServerName: "other.test"}} {
			r := w.run(plan)
			if r.Errors[classTLS] != 2 || !strings.Contains(strings.Join(Warnings(r), ""), "--cacert") {
				w.Errorf("an untrusted server gave %v, %v", r.ErrorExamples, Warnings(r))
			}
		}
		plan.TLS = TLS{CA: cert}
		w.outcome(w.run(plan), 0, 2)
	})
}

// dribble cuts what is written into pieces, each of which arrives by itself if the reader is quick.
type dribble struct{ net.Conn }

func (d dribble) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, max(len(p)/40, 3)) {
		if _, err := d.Conn.Write(piece); err != nil {
			return 0, err
		}
		time.Sleep(100 * time.Microsecond)
	}
	return len(p), nil
}

func TestTLSRecordsArriveInPieces(t *testing.T) {
	http1Ways(t, func(w way) {
		if w.tls {
			return // the server below adds its own
		}
		url := w.serveRaw(func(c rawConn) {
			c.Conn = tls.Server(dribble{c.tcp}, testTLS())
			for c.in.Reset(c.Conn); c.request(); {
				c.say(okResponse)
			}
		})
		w.outcome(w.run(w.plan(strings.Replace(url, "http", "https", 1), 1, Pace{Requests: 5})), 5, 0)
	})
}
