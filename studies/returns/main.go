// Returns asks whether a function should return []T or []*T. Each route builds
// the same users in its own way, and answers with one line of text for each.
package main

import (
	"cmp"
	"flag"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	count := flag.Uint("count", 10, "users in each response")
	flag.Parse()

	server := &http.Server{
		Addr:              "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8888"),
		Handler:           routes(int(*count)),
		ReadHeaderTimeout: 10 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}

func routes(count int) http.Handler {
	mux := http.NewServeMux()
	for _, v := range variants {
		mux.HandleFunc("GET "+v.route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			// A write fails only when the client has gone, and nobody is left to tell.
			_ = v.respond(w, count)
		})
	}
	return mux
}
