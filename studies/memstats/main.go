// Memstats asks what watching the heap costs a server. Each route looks at the
// heap in its own way, and answers with a JSON array of sorted random numbers.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// watchEvery is how many requests pass between two looks by --watcher. Well
// over one request in a hundred meets a look, so the 99th percentile shows it.
const watchEvery = 10

func main() {
	size := flag.Uint("size", 1024, "numbers in each response")
	var watcher func() error
	flag.Func("watcher", "look at the heap in the background during every tenth request, as this `variant` does:\n"+
		"control, memstats, text-profile, proto-profile, metrics or tuned", func(name string) error {
		i := slices.IndexFunc(variants, func(v variant) bool { return v.name == name })
		if i < 0 {
			return fmt.Errorf("there is no variant %q", name)
		}
		watcher = variants[i].watch
		return nil
	})
	flag.Parse()

	handler := routes(int(*size))
	if watcher != nil {
		handler = withWatcher(handler, watcher)
	}
	server := &http.Server{
		Addr:              "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080"),
		Handler:           handler,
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

// withWatcher makes every request a bystander: none waits for watch, which runs
// beside it as a monitor's scrape would. Requests set its pace, and not a timer,
// so that a server without load does no work that could disturb a rival.
func withWatcher(next http.Handler, watch func() error) http.Handler {
	var requests atomic.Uint64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%watchEvery == 0 {
			go func() {
				if err := watch(); err != nil {
					log.Print(err)
				}
			}()
		}
		next.ServeHTTP(w, r)
	})
}
