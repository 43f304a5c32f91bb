package main

import (
	"io"
	"math/bits"
	"net/http"
	"sync"
)

// sizedPools[i] holds buffers of startSize<<i bytes, up to maxBody. A large
// buffer is lent only to a large body, so the collector frees it when those
// stop coming, and no limit on what is retained is needed.
var sizedPools = make([]sync.Pool, sizeClass(maxBody)+1)

// sizeClass is the index of the smallest buffers that hold size bytes.
func sizeClass(size int) int {
	return bits.Len(uint(max(size, 1)-1) / startSize)
}

// readTuned takes the size from Content-Length, which net/http enforces. The
// buffer never grows, so nothing is copied twice and nothing is allocated.
func readTuned(w http.ResponseWriter, r *http.Request, use func([]byte)) error {
	switch {
	case r.ContentLength < 0:
		return readPooled(w, r, use) // a chunked body does not tell its size
	case r.ContentLength > maxBody:
		return &http.MaxBytesError{Limit: maxBody}
	}
	class := sizeClass(int(r.ContentLength))
	buf, ok := sizedPools[class].Get().(*[]byte)
	if !ok {
		buf = new(make([]byte, startSize<<class))
	}
	defer sizedPools[class].Put(buf)

	body := (*buf)[:r.ContentLength]
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return err
	}
	use(body)
	return nil
}
