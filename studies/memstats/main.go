// Memstats asks what watching the heap costs a server. Each route looks at the
// heap in its own way, and answers with a JSON array of sorted random numbers.
package main

import (
	"cmp"
	"flag"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"time"
)

func main() {
	size := flag.Uint("size", 1024, "numbers in each response")
	flag.Parse()

	server := &http.Server{
		Addr:              "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080"),
		Handler:           routes(int(*size)),
		ReadHeaderTimeout: 10 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}

func routes(size int) http.Handler {
	mux := http.NewServeMux()
	for _, v := range variants {
		mux.HandleFunc("GET "+v.route, func(w http.ResponseWriter, _ *http.Request) {
			if err := v.watch(); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			// A write fails only when the client has gone, and nobody is left to tell.
			_ = v.numbers(w, size, rand.Float64)
		})
	}
	return mux
}
