package load

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/twinlap/twinlap/internal/load/transport"
)

func testPEM(t *testing.T) (cert, key []byte) {
	pair := testTLS().Certificates[0]
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// routedLoop stands in for a network in which a name's addresses lead to
// different servers, to an error, or nowhere.
type routedLoop struct {
	transport.Loop
	route   func(ip string) (net.Addr, error)
	pending []func()
}

type deadConn struct{ transport.Conn }

func (deadConn) Close() {}

func (l *routedLoop) Dial(addr net.Addr, h transport.Handler) transport.Conn {
	to, err := l.route(addr.(*net.TCPAddr).IP.String())
	if to != nil {
		return l.Loop.Dial(to, h)
	}
	if err != nil {
		l.pending = append(l.pending, func() { h.Closed(err) })
		l.Wake()
	}
	return deadConn{}
}

func (l *routedLoop) Dispatch() {
	pending := l.pending
	l.pending = nil
	for _, fail := range pending {
		fail()
	}
	l.Loop.Dispatch()
}

const firstIP, secondIP = "127.0.0.2", "127.0.0.3"

func (w way) routed(route func(ip string) (net.Addr, error)) Options {
	options := w.options()
	options.lookup = func(context.Context, string) ([]net.IPAddr, error) {
		return []net.IPAddr{{IP: net.ParseIP(firstIP)}, {IP: net.ParseIP(secondIP)}}, nil
	}
	options.wrapLoop = func(l transport.Loop) transport.Loop { return &routedLoop{Loop: l, route: route} }
	return options
}

func TestConnectionsSpreadOverAddresses(t *testing.T) {
	everyWay(t, func(w way) {
		servers := map[string]*testServer{firstIP: w.serve(nil), secondIP: w.serve(nil)}
		options := w.routed(func(ip string) (net.Addr, error) { return servers[ip].Listener.Addr(), nil })
		w.outcome(w.runWith(w.plan(w.scheme()+"two.test", 6, Pace{Requests: 60, Rate: Steady(1000)}), options), 60, 0)
		for ip, s := range servers {
			w.atLeast("requests at "+ip, float64(s.requests.Load()), 1)
		}
	})
}

func TestFallsBackFromABadAddress(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(nil)
		for _, failure := range []error{syscall.ECONNREFUSED, nil} { // nil: it never answers
			options := w.routed(func(ip string) (net.Addr, error) {
				if ip == firstIP {
					return nil, failure
				}
				return s.Listener.Addr(), nil
			})
			for _, connections := range []int{1, 4} {
				w.outcome(w.runWith(w.plan(w.scheme()+"two.test", connections, Pace{Requests: 8}), options), 8, 0)
			}
		}
	})
}

func TestRefusedConnectionsFail(t *testing.T) {
	everyWay(t, func(w way) {
		// The local end of an open connection is a port of ours on which nothing listens.
		held, err := net.Dial("tcp", w.serve(nil).Listener.Addr().String())
		if err != nil {
			w.Fatal(err)
		}
		defer held.Close()
		w.equal("refused", w.run(w.plan(w.scheme()+held.LocalAddr().String(), 3, Pace{Requests: 10})).Errors[classRefused], 10)
	})
}

func TestExhaustedPortsAreTheClientsProblem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has other error numbers")
	}
	everyWay(t, func(w way) {
		options := w.routed(func(string) (net.Addr, error) { return nil, os.NewSyscallError("connect", syscall.EADDRNOTAVAIL) })
		r := w.runWith(w.plan(w.scheme()+"two.test", 2, Pace{Requests: 5}), options)
		if warnings := strings.Join(Warnings(r), ""); !strings.Contains(warnings, "5 requests failed because this client ran out of local ports") {
			w.Errorf("errors %v, warnings %q", r.Errors, warnings)
		}
	})
}

func TestUnixSocket(t *testing.T) {
	everyWay(t, func(w way) {
		dir, err := os.MkdirTemp("", "load") // TempDir's name is too long for a socket
		if err != nil {
			w.Fatal(err)
		}
		defer os.RemoveAll(dir)
		s := w.unstarted(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			_, _ = rw.Write([]byte(strings.Repeat(r.Host, 100_000)))
		})
		s.Listener.Close()
		if s.Listener, err = net.Listen("unix", filepath.Join(dir, "s")); err != nil {
			w.Fatal(err)
		}
		plan := w.plan(w.scheme()+"a.test/", 2, Pace{Requests: 5})
		plan.UnixSocket = w.start(s).Listener.Addr().String()
		r := w.run(plan)
		w.outcome(r, 5, 0)
		w.equal("body bytes", r.BodyBytes, 5*600_000)
	})
}

func TestLowRateKeepsToAWarmConnection(t *testing.T) {
	everyWay(t, func(w way) {
		var clients paths
		s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) { clients.add(r.RemoteAddr) })
		g := w.generator(w.plan(s.URL, 5, Pace{Rate: Steady(1)}), w.options())
		for range 6 {
			w.slice(g, Pace{Requests: 1, Rate: Steady(1000)}, new(Tally))
		}
		clients.Lock()
		defer clients.Unlock()
		w.equal("connections that carried requests", int64(len(clients.counts)), 1)
	})
}
