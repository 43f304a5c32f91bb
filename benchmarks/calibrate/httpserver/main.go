// Httpserver is a server whose costs are known, for calibrating "twinlap http".
// Its flags set what a request costs, and when that cost is paid.
package main

import (
	"bufio"
	"flag"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	work   = flag.Int("work", 0, "steps of arithmetic in the handler")
	extra  = flag.Int("extra", 0, "further steps, in a function of their own")
	allocs = flag.Int("allocs", 0, "extra allocations of 64 bytes")
	wait   = flag.Duration("wait", 0, "time that the handler sleeps")
	pause  = flag.Duration("pause", 0, "time that one request in fifty sleeps")
	later  = flag.Int("later", 0, "steps that are put off until the next batch")
	every  = flag.Duration("every", 100*time.Millisecond, "time between batches")
	flush  = flag.Bool("flush", false, "run a last batch on SIGTERM")
	child  = flag.Bool("child", false, "hand the steps that are put off to a child process")

	cold     = flag.Int64("cold", 0, "number of first requests that sleep for -cold-wait")
	coldWait = flag.Duration("cold-wait", 0, "time that those requests sleep")
	age      = flag.Duration("age", 0, "each time that this has passed, requests sleep 5 ms longer")
)

var (
	served, pending atomic.Int64
	batching        sync.RWMutex
	started         = time.Now()
	worker          io.Writer
	// The sinks keep the compiler from dropping the work.
	sum  atomic.Uint64
	kept atomic.Pointer[[64]byte]
)

func main() {
	flag.Parse()
	switch {
	case flag.Arg(0) == "worker":
		for jobs := bufio.NewScanner(os.Stdin); jobs.Scan(); {
			sum.Add(churn(*later))
		}
		return
	case *child:
		startWorker()
	case *later > 0:
		go batches()
	}
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: http.HandlerFunc(handle), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func handle(w http.ResponseWriter, _ *http.Request) {
	if served.Add(1) <= *cold {
		time.Sleep(*coldWait)
	}
	if *age > 0 {
		time.Sleep(time.Since(started) / (*age / (5 * time.Millisecond)))
	}
	if *child {
		_, _ = io.WriteString(worker, "job\n")
	}
	sum.Add(churn(*work))
	sum.Add(addedWork(*extra))
	for range *allocs {
		kept.Store(new([64]byte))
	}
	batching.RLock()
	pending.Add(1)
	batching.RUnlock()
	time.Sleep(*wait)
	if *pause > 0 && rand.IntN(50) == 0 {
		time.Sleep(*pause)
	}
	_, _ = w.Write([]byte("done\n"))
}

func startWorker() {
	cmd := exec.Command(os.Args[0], append(os.Args[1:], "worker")...)
	var err error
	if worker, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func batches() {
	ending := make(chan os.Signal, 1)
	if *flush {
		signal.Notify(ending, syscall.SIGTERM)
	}
	ticker := time.NewTicker(*every)
	for {
		select {
		case <-ticker.C:
			batch()
		case <-ending:
			batch()
			os.Exit(0)
		}
	}
}

// batch holds the handlers up, or a long run would leave an ever longer backlog
// that it never pays for. It uses every core, as the handlers do.
func batch() {
	batching.Lock()
	defer batching.Unlock()
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for pending.Add(-1) >= 0 {
				sum.Add(churn(*later))
			}
		})
	}
	workers.Wait()
	pending.Store(0)
}

// churn is a chain of dependent steps, so that its time is proportional to n.
//
//go:noinline
func churn(n int) uint64 {
	x := uint64(1)
	for range n {
		x = x*6364136223846793005 + x>>29
	}
	return x
}

// addedWork is like churn, under a name that a profile can tell from it.
//
//go:noinline
func addedWork(n int) uint64 {
	x := uint64(3)
	for range n {
		x = x*6364136223846793005 + x>>29
	}
	return x
}
