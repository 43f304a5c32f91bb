package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

// chunked is the Content-Length of a body that does not tell its size.
const chunked = -1

// post returns the status, and a copy of the body as the handler saw it.
func post(t *testing.T, route string, body io.Reader, length int) (status int, seen []byte) {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, route, body)
	r.ContentLength = int64(length)
	w := httptest.NewRecorder()
	routes(func(body []byte) { seen = bytes.Clone(body) }).ServeHTTP(w, r)
	if w.Body.Len() != 0 {
		t.Errorf("%s answered %q, want no body", route, w.Body)
	}
	return w.Code, seen
}

// The requests overlap and each has its own bytes, so a buffer that two of them
// share, or that keeps an earlier body, shows.
func TestRoutesReadTheSameBody(t *testing.T) {
	sizes := []int{0, 1, 1024, startSize, startSize + 1, 64 << 10, maxRetained + 1, maxBody}
	var requests sync.WaitGroup
	for _, v := range variants {
		for i, size := range slices.Repeat(sizes, 4) {
			requests.Go(func() {
				want := bytes.Repeat([]byte{byte(1 + i)}, size)
				for _, length := range []int{size, chunked} {
					status, seen := post(t, v.route, iotest.HalfReader(bytes.NewReader(want)), length)
					if status != http.StatusOK || !bytes.Equal(seen, want) {
						t.Errorf("%s, %d bytes, Content-Length %d: status %d, and it saw %d bytes that begin %.8x",
							v.route, size, length, status, len(seen), seen)
					}
				}
			})
		}
	}
	requests.Wait()
}

func TestFailedReadAnswers500AndSpoilsNoBuffer(t *testing.T) {
	for _, v := range variants {
		for _, length := range []int{100, chunked} {
			broken := io.MultiReader(strings.NewReader("partial"), iotest.ErrReader(errors.New("connection reset")))
			if status, seen := post(t, v.route, broken, length); status != http.StatusInternalServerError || seen != nil {
				t.Errorf("%s, Content-Length %d: status %d, saw %q", v.route, length, status, seen)
			}
			if status, seen := post(t, v.route, strings.NewReader("next"), 4); status != http.StatusOK || string(seen) != "next" {
				t.Errorf("%s after a failed read: status %d, saw %q", v.route, status, seen)
			}
		}
	}
}

func TestOversizedBodyAnswers413(t *testing.T) {
	body := make([]byte, maxBody+1)
	for _, v := range variants {
		for _, length := range []int{len(body), chunked} {
			if status, _ := post(t, v.route, bytes.NewReader(body), length); status != http.StatusRequestEntityTooLarge {
				t.Errorf("%s, Content-Length %d: status %d", v.route, length, status)
			}
		}
	}
}

func TestBoundedPoolKeepsNoLargeBuffer(t *testing.T) {
	post(t, "/bounded-pool-handler", bytes.NewReader(make([]byte, maxBody)), maxBody)
	for len(boundedPool) > 0 {
		if size := (<-boundedPool).Cap(); size > maxRetained {
			t.Errorf("the pool kept a buffer of %d bytes", size)
		}
	}
}

// BenchmarkHandle calls each handler from all CPUs at once.
func BenchmarkHandle(b *testing.B) {
	bodies := []struct {
		name  string
		sizes []int
	}{
		{"1kB", []int{1024}},
		{"64kB", []int{65536}},
		// Mostly small, as an API's bodies are, with one that outgrows maxRetained.
		{"mixed", []int{256, 1024, 256, 4096, 1024, 256, 16384, 1024, 256, 65536, 1024, 256, 4096, 1024, 256, 300000}},
	}
	for _, body := range bodies {
		for _, v := range variants {
			b.Run("body="+body.name+"/variant="+v.name, func(b *testing.B) {
				benchmarkHandle(b, v.read, body.sizes)
			})
		}
	}
}

func benchmarkHandle(b *testing.B, read bodyReader, sizes []int) {
	zeros := make([]byte, slices.Max(sizes))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		// Each goroutine has its own request, whose body it rewinds, and its own
		// recorder: the allocations that remain are the handler's.
		var body bytes.Reader
		var seen int
		serve := handler(read, func(body []byte) { seen = len(body) })
		r := &http.Request{Body: io.NopCloser(&body)}
		w := httptest.NewRecorder()
		for i := 0; pb.Next(); i++ {
			size := sizes[i%len(sizes)]
			body.Reset(zeros[:size])
			r.ContentLength, seen = int64(size), 0
			serve(w, r)
			if seen != size {
				b.Errorf("the handler saw %d bytes of %d", seen, size)
			}
		}
	})
}
