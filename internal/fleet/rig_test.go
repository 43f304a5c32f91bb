package fleet

import (
	"bufio"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/fleet/natstest"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

// rig is a NATS server, and an HTTP server that notes what reaches it.
type rig struct {
	t    *testing.T
	nats *natstest.Server
	web  *httptest.Server
	// open counts the HTTP server's connections.
	open atomic.Int64

	mu    sync.Mutex
	paths map[string]int
}

func newRig(t *testing.T, natsConfig string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, nats: natstest.Start(t, natsConfig), paths: map[string]int{}}
	r.web = httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.paths[request.URL.Path]++
		r.mu.Unlock()
		if request.URL.Path == "/hang" {
			<-request.Context().Done()
		}
	}))
	r.web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		r.open.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1}[state])
	}
	r.web.Start()
	t.Cleanup(r.web.Close)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) served() (n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, count := range r.paths {
		n += int64(count)
	}
	return n
}

// until returns how long a condition took to hold.
func (r *rig) until(what string, holds func() bool) time.Duration {
	r.t.Helper()
	start := time.Now()
	for ; !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
	return time.Since(start)
}

// agents starts n agents that may load the HTTP server, unless change says otherwise.
func (r *rig) agents(n int, change ...func(*Agent)) {
	for i := range n {
		joined := make(chan struct{})
		ready := sync.OnceFunc(func() { close(joined) })
		a := Agent{
			Link: Link{URL: r.nats.URL, Version: "v1", Notify: func(string) { ready() }},
			Name: "agent" + strconv.Itoa(i), Allow: []string{r.web.Listener.Addr().String()}, Options: load.Options{Workers: 1},
		}
		for _, f := range change {
			f(&a)
		}
		ended := make(chan error, 1)
		go func() { ended <- a.Serve(r.t.Context()) }()
		select {
		case <-joined:
			r.t.Cleanup(func() { wantError(r.t, <-ended, "canceled") })
		case err := <-ended:
			r.t.Fatal(err)
		}
	}
}

func (r *rig) coordinator(agents int) *Coordinator {
	c := &Coordinator{Link: Link{URL: r.nats.URL, Version: "v1", Notify: func(string) {}}, Agents: agents}
	r.t.Cleanup(c.Close)
	return c
}

func (r *rig) plan(pace load.Pace, paths ...string) load.Plan {
	p := load.Plan{Pace: pace, Connections: 6, Templates: true, Timeout: time.Minute}
	for _, path := range paths {
		p.Targets = append(p.Targets, load.Target{URL: r.web.URL + path})
	}
	return p
}

func measure(ctx context.Context, c *Coordinator, plan load.Plan) (*result.Load, error) {
	return load.Measurement{Plan: plan}.Run(ctx, c.Run)
}

// background starts a run, and returns the way to wait for it.
func (r *rig) background(c *Coordinator, plan load.Plan) func() (*result.Load, error) {
	wait := sync.OnceValues(func() (*result.Load, error) { return measure(r.t.Context(), c, plan) })
	go func() { _, _ = wait() }()
	r.t.Cleanup(func() { _, _ = wait() })
	return wait
}

// relay stands between clients and NATS. fate says how many times a message
// is to be delivered to them, and may take its time to say so.
func (r *rig) relay(fate func(subject string, payload []byte) int) (url string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { _ = listener.Close() })
	address := r.nats.Address
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream := must(net.Dial("tcp", address))
			go func() {
				_, _ = io.Copy(upstream, client)
				_ = upstream.Close()
			}()
			go deliver(client, bufio.NewReader(upstream), fate)
		}
	}()
	return "nats://" + listener.Addr().String()
}

func deliver(client net.Conn, upstream *bufio.Reader, fate func(string, []byte) int) {
	defer client.Close()
	for {
		line, err := upstream.ReadString('\n')
		if err != nil {
			return
		}
		copies, payload := 1, []byte(nil)
		if words := strings.Fields(line); strings.HasSuffix(words[0], "MSG") {
			payload = make([]byte, must(strconv.Atoi(words[len(words)-1]))+len("\r\n"))
			if _, err := io.ReadFull(upstream, payload); err != nil {
				return
			}
			copies = fate(words[1], payload)
		}
		_, _ = io.WriteString(client, strings.Repeat(line+string(payload), copies))
	}
}

// unreliable drops one message in ten and repeats three.
func unreliable(seed uint64) func(string, []byte) int {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(string, []byte) int {
		mu.Lock()
		defer mu.Unlock()
		return [...]int{0, 1, 1, 1, 1, 1, 1, 2, 2, 3}[random.IntN(10)]
	}
}

func silentWhile(cut *atomic.Bool) func(string, []byte) int {
	return func(string, []byte) int {
		if cut.Load() {
			return 0
		}
		return 1
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("error %v, want one with %q", err, text)
		}
	}
}
