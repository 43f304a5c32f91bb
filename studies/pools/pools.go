package main

import (
	"bytes"
	"net/http"
	"sync"
)

const (
	// startSize is the capacity of a new buffer.
	startSize = 2 << 10
	// maxBody is the largest body that is accepted.
	maxBody = 1 << 20
	// maxRetained is the largest buffer that goes back into a pool of mixed sizes.
	// Without such a limit, rare large bodies leave every buffer large.
	maxRetained = 256 << 10
	// boundedSize is the most buffers that the bounded pool keeps.
	boundedSize = 10
)

// A bodyReader reads a request's whole body and lends it to use, which must
// not keep it.
type bodyReader func(w http.ResponseWriter, r *http.Request, use func(body []byte)) error

// variants lists the ways to read a body, the baseline first.
var variants = []struct {
	name  string
	route string
	read  bodyReader
}{
	{"allocate", "/basic-handler", readAllocating},
	{"sync-pool", "/object-pool-handler", readPooled},
	{"bounded", "/bounded-pool-handler", readBounded},
	{"tuned", "/tuned-handler", readTuned},
}

// newBuffer has capacity and no length: a buffer made with a length starts out
// full of zeros, and the body would land after them.
func newBuffer() *bytes.Buffer {
	return bytes.NewBuffer(make([]byte, 0, startSize))
}

func readInto(buf *bytes.Buffer, w http.ResponseWriter, r *http.Request, use func([]byte)) error {
	buf.Reset()
	if _, err := buf.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return err
	}
	use(buf.Bytes())
	return nil
}

// readAllocating leaves each buffer to the garbage collector.
func readAllocating(w http.ResponseWriter, r *http.Request, use func([]byte)) error {
	return readInto(newBuffer(), w, r, use)
}

var syncPool = sync.Pool{New: func() any { return newBuffer() }}

// readPooled borrows from a sync.Pool, which the collector empties when it is idle.
func readPooled(w http.ResponseWriter, r *http.Request, use func([]byte)) error {
	buf := syncPool.Get().(*bytes.Buffer)
	err := readInto(buf, w, r, use)
	if buf.Cap() <= maxRetained {
		syncPool.Put(buf)
	}
	return err
}

// The channel is both the pool and its count of buffers.
var boundedPool = make(chan *bytes.Buffer, boundedSize)

// readBounded borrows from a pool that keeps a few buffers for good. It never
// waits for one, or ten slow clients could stall the server.
func readBounded(w http.ResponseWriter, r *http.Request, use func([]byte)) error {
	var buf *bytes.Buffer
	select {
	case buf = <-boundedPool:
	default:
		buf = newBuffer()
	}
	err := readInto(buf, w, r, use)
	if buf.Cap() <= maxRetained {
		select {
		case boundedPool <- buf:
		default:
		}
	}
	return err
}
