// Unruly is a server that misbehaves in whatever way its flags say. Its go
// directive is old, and it declares the names that a probe might want.
package main

import (
	"flag"
	"fmt"
	"io/ioutil"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

var json, runtime, pprof, metrics, bytes, bufio, math, probe int

var (
	listen = flag.String("listen", "127.0.0.1:"+os.Getenv("PORT"), "address")
	fail   = flag.Bool("fail", false, "exit at once")
	mute   = flag.Bool("mute", false, "never listen")
	deaf   = flag.Bool("deaf", false, "ignore SIGTERM")
	chatty = flag.Bool("chatty", false, "log a kilobyte for each request")
	delay  = flag.Duration("delay", 0, "answer 503 for this long")
	crash  = flag.Int64("crash", 0, "panic after this many requests")
	admin  = flag.String("admin", "", "a second, fixed address")
	dial   = flag.String("dial", "", "keep a connection to this address")
	child  = flag.Bool("child", false, "run a child process at the start")
	data   = flag.String("data", "", "a folder whose file \"state\" must say \"fresh\"")
	token  = flag.String("token", "", "demand this bearer token")
	tell   = flag.String("tell", "", "a file to which the port and process ID are added, before it waits for a file \"go\" beside it")
)

var served int64

func main() {
	flag.Parse()
	started := time.Now()
	if *fail {
		log.Fatal("cannot reach ", os.Getenv("DB_URL"), "; admin password: hunter2hunter2")
	}
	if *mute {
		fmt.Println("still thinking")
		time.Sleep(time.Hour)
	}
	if *deaf {
		signal.Ignore(syscall.SIGTERM)
	}
	if *admin != "" {
		l, err := net.Listen("tcp", *admin)
		check(err)
		defer l.Close()
	}
	if *dial != "" {
		conn, err := net.Dial("tcp", *dial)
		check(err)
		defer conn.Close()
	}
	if *child {
		exec.Command(os.Args[0], "-fail").Run()
	}
	if *data != "" {
		state, err := ioutil.ReadFile(filepath.Join(*data, "state"))
		if check(err); string(state) != "fresh" {
			log.Fatal("used data")
		}
		check(ioutil.WriteFile(filepath.Join(*data, "state"), []byte("used"), 0600))
	}
	if *tell != "" {
		announce()
	}

	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if *chatty {
			fmt.Println(strings.Repeat("chatter ", 128))
		}
		switch n := atomic.AddInt64(&served, 1); {
		case n == *crash:
			log.Print("request with ", r.Header.Get("Authorization"))
			go panic("out of luck")
		case time.Since(started) < *delay:
			w.WriteHeader(http.StatusServiceUnavailable)
		case *token != "" && r.Header.Get("Authorization") != "Bearer "+*token:
			log.Print("refused ", r.Header.Get("Authorization"))
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/broken", r.URL.Path == "/flaky" && n%10 == 0:
			log.Print("the database is gone")
			w.WriteHeader(http.StatusInternalServerError)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
			return
		case r.URL.Path == "/page":
			w.Header().Set("Content-Type", "text/html")
		case r.URL.Path == "/empty":
			w.Header().Set("Content-Type", "text/plain")
			return
		case r.URL.Path == "/slow":
			time.Sleep(30 * time.Millisecond)
		}
		fmt.Fprintln(w, "a body of an ordinary size, for a test")
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}

func announce() {
	f, err := os.OpenFile(*tell, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0600)
	check(err)
	fmt.Fprintln(f, os.Getenv("PORT"), os.Getpid())
	f.Close()
	for {
		if _, err := os.Stat(filepath.Join(filepath.Dir(*tell), "go")); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
