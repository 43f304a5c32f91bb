// Pools asks where a handler should get the buffer for a request's body: from
// the allocator, a sync.Pool or a bounded pool. Each route reads the body of a
// POST and answers with an empty 200.
package main

import (
	"cmp"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	flag.Parse()

	server := &http.Server{
		Addr:        "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080"),
		Handler:     routes(func([]byte) {}),
		ReadTimeout: time.Minute, // a client that stalls holds a buffer
	}
	log.Fatal(server.ListenAndServe())
}

// routes passes each body to use, where a real server would do its work.
func routes(use func(body []byte)) http.Handler {
	mux := http.NewServeMux()
	for _, v := range variants {
		mux.Handle("POST "+v.route, handler(v.read, use))
	}
	return mux
}

func handler(read bodyReader, use func(body []byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := read(w, r, use)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
}
