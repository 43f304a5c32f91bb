package http1

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"testing"
)

// parsed is all that a caller learns of one response.
type parsed struct {
	status, used     int
	body             string
	complete, reused bool
	failed           bool
}

func parse(memo *Memo, toHEAD bool, pieces ...[]byte) (out parsed) {
	p := Parser{Memo: memo}
	for _, data := range pieces {
		for len(data) > 0 && !p.Complete() {
			n, body, err := p.Next(data, toHEAD)
			if err != nil {
				return parsed{failed: true}
			}
			data, out.used, out.body = data[n:], out.used+n, out.body+string(body)
		}
	}
	if !p.Complete() && !p.EndsWithClose() {
		return parsed{failed: true}
	}
	out.status, out.complete, out.reused = p.Status(), true, p.Complete() && p.Reusable()
	return out
}

// reference is what net/http makes of the same bytes.
func reference(data []byte, toHEAD bool) (parsed, bool) {
	request := &http.Request{Method: http.MethodGet}
	if toHEAD {
		request.Method = http.MethodHead
	}
	rest := bytes.NewReader(data)
	in := bufio.NewReader(rest)
	for {
		r, err := http.ReadResponse(in, request)
		if err != nil {
			return parsed{}, false
		}
		body, err := io.ReadAll(r.Body)
		r.Body.Close()
		// net/http also takes other versions, signed statuses, and a status under 100.
		if err != nil || r.ProtoMajor != 1 || r.StatusCode < 100 {
			return parsed{}, false
		}
		if r.StatusCode >= 200 || r.StatusCode == http.StatusSwitchingProtocols {
			used := len(data) - rest.Len() - in.Buffered()
			return parsed{status: r.StatusCode, used: used, body: string(body), complete: true}, true
		}
	}
}

// FuzzParser checks that whatever net/http accepts is read alike, and that
// neither the way input is split nor the memo ever changes the outcome.
func FuzzParser(f *testing.F) {
	for _, seed := range []string{
		"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhelloHTTP/1.1",
		"HTTP/1.1 200 OK\r\ntransfer-encoding: Chunked\r\nTrailer: A\r\n\r\n3;a=b\r\nabc\r\n0\r\nA: b\r\n\r\nnext",
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\nContent-Length: 3\r\n\r\n",
		"HTTP/1.0 200 OK\nConnection: keep-alive\nContent-Length:\n 2\n\nab",
		"HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na",
		"HTTP/1.1 101 Switching\r\nUpgrade: x\r\n\r\nframes",
		"HTTP/1.1 500\r\nConnection: a, close\r\nX: y\r\n\tfolded\r\n\r\nuntil the end",
		"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\nx",
		"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, toHEAD bool) {
		if len(data) > 1024 {
			t.Skip("splitting is quadratic")
		}
		whole := parse(nil, toHEAD, data)
		var memo Memo
		parse(&memo, !toHEAD, data)
		for i := range len(data) + 1 {
			if split := parse(&memo, toHEAD, data[:i], data[i:]); split != whole {
				t.Fatalf("split at %d: %+v; whole: %+v", i, split, whole)
			}
		}
		if single := parse(nil, toHEAD, slices.Collect(slices.Chunk(data, 1))...); single != whole {
			t.Fatalf("byte by byte: %+v; whole: %+v", single, whole)
		}
		if want, ok := reference(data, toHEAD); ok {
			if want.reused = whole.reused; whole != want {
				t.Fatalf("got %+v; net/http: %+v", whole, want)
			}
		}
	})
}

func TestReusable(t *testing.T) {
	for header, want := range map[string]bool{
		"HTTP/1.1 200 OK\r\n":                            true,
		"HTTP/1.1 200 OK\r\nCONNECTION: x , Close\r\n":   false,
		"HTTP/1.0 200 OK\r\n":                            false,
		"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n":  true,
		"HTTP/1.1 101 Switching\r\n":                     false,
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n": false,
	} {
		if got := parse(nil, false, []byte(header+"Content-Length: 0\r\n\r\n")); got.failed || got.reused != want {
			t.Errorf("%q: %+v", header, got)
		}
	}
}
