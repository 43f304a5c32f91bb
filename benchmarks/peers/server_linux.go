package main

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

const smallBody = 27 // as in {"message":"Hello, World!"}

// server is the parent's end of a server process, which prints its URL and
// then answers each line of input with its count.
type server struct {
	process *proc.Process
	url     string
	in      io.Writer
	out     *json.Decoder
}

// count is what a server has seen, so that no tool's own report has to be trusted.
type count struct {
	Requests int64
	Span     time.Duration // from the first request to the last, on plain HTTP
}

func (b *bench) startServer(w workload) (s *server, err error) {
	cmd := b.pinned(b.serverCPU, []string{b.self, "serve", w.protocol, strconv.Itoa(cmp.Or(w.response, smallBody))})
	s = new(server)
	if s.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if s.process, err = proc.Start(cmd); err != nil {
		return nil, err
	}
	s.out = json.NewDecoder(out)
	if err := s.out.Decode(&s.url); err != nil {
		return nil, fmt.Errorf("the server did not start: %w: %s", err, s.process.Output())
	}
	return s, nil
}

func (s *server) count() (c count, err error) {
	if _, err = io.WriteString(s.in, "\n"); err == nil {
		err = s.out.Decode(&c)
	}
	return c, err
}

// responder does the least that answers HTTP/1.1 requests.
type responder struct {
	body []byte
	// chained answers the steps of a journey, at any path but "/".
	chained     bool
	requests    atomic.Int64
	first, last atomic.Int64
	// batch is the current second's response, repeated for the deepest pipeline.
	batch atomic.Pointer[[]byte]
}

const deepest = 16

func (r *responder) refresh() {
	one := fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nServer: peers\r\nDate: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		time.Now().UTC().Format(http.TimeFormat), len(r.body), r.body)
	r.batch.Store(new(bytes.Repeat(one, deepest)))
	if len(r.body) == smallBody { // with a large body, a changing Date makes no measurable difference
		time.AfterFunc(time.Second, r.refresh)
	}
}

// answer returns the responses to the requests whose headers end in data.
// Every tool writes a header in one piece, and no body holds a blank line.
func (r *responder) answer(data []byte) []byte {
	if r.chained && len(data) > 0 && !bytes.HasPrefix(data, []byte("GET / ")) {
		return r.answerChain(data)
	}
	n := bytes.Count(data, []byte("\r\n\r\n"))
	r.requests.Add(int64(n))
	batch := *r.batch.Load()
	return batch[:len(batch)/deepest*n]
}

func (r *responder) serveTLS(listener net.Listener) error {
	certSource := httptest.NewTLSServer(nil) // started only for its certificate
	certSource.Close()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			secure := tls.Server(conn, certSource.TLS)
			defer secure.Close()
			var buf [4096]byte
			for n, err := secure.Read(buf[:]); err == nil; n, err = secure.Read(buf[:]) {
				_, _ = secure.Write(r.answer(buf[:n])) // the next Read fails too
			}
		}()
	}
}

func serve(protocol, size string) error {
	n, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	r := &responder{body: bytes.Repeat([]byte("x"), n), chained: protocol == chain.protocol}
	r.refresh()
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		r.requests.Add(1)
		_, _ = w.Write(r.body)
	}))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	url := "https://" + secure.Listener.Addr().String() + "/"
	switch protocol {
	case "", chain.protocol:
		url = "http://" + secure.Listener.Addr().String() + "/"
		go func() { log.Fatal(r.servePlain(secure.Listener.(*net.TCPListener))) }()
	case "tls":
		go func() { log.Fatal(r.serveTLS(secure.Listener)) }()
	default:
		secure.EnableHTTP2 = protocol == "h2"
		secure.StartTLS()
	}
	out := json.NewEncoder(os.Stdout)
	err = out.Encode(url)
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		err = out.Encode(count{r.requests.Load(), time.Duration(r.last.Load() - r.first.Load())})
	}
	return err
}
