package load

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// paths counts what a server was asked for.
type paths struct {
	sync.Mutex
	counts map[string]int64
}

func (p *paths) add(path string) {
	p.Lock()
	defer p.Unlock()
	if p.counts == nil {
		p.counts = map[string]int64{}
	}
	p.counts[path]++
}

func (p *paths) count(path string) int64 {
	p.Lock()
	defer p.Unlock()
	return p.counts[path]
}

// wantCounters expects /1 to /n, once each.
func (p *paths) wantCounters(w way, n int64) {
	w.Helper()
	for i := range n {
		path := "/" + strconv.FormatInt(i+1, 10)
		w.equal("requests for "+path, p.count(path), 1)
	}
}

func TestCountsAreExact(t *testing.T) {
	everyWay(t, func(w way) {
		for _, c := range []struct{ n, connections, depth int }{{100, 30, 1}, {1, 3, 1}, {1001, 10, 10}} {
			s := w.serve(nil)
			plan := w.plan(s.URL, c.connections, Pace{Requests: int64(c.n)})
			plan.Pipeline = c.depth
			w.outcome(w.run(plan), int64(c.n), 0)
			w.equal("the server's count", s.requests.Load(), int64(c.n))
			if s.conns.Load() > int64(c.connections) {
				w.Errorf("%d sockets for %d connections", s.conns.Load(), c.connections)
			}
		}
	})
}

// answerInBulk is quick enough for a million requests.
func answerInBulk(c rawConn, counted func(int)) {
	for n := 0; ; {
		line, err := c.in.ReadSlice('\n')
		if err != nil {
			return
		}
		if len(line) == len("\r\n") {
			n++
		}
		if c.in.Buffered() == 0 {
			counted(n)
			c.say(strings.Repeat(okResponse, n))
			n = 0
		}
	}
}

// This test is not parallel, since it reads the whole process's heap.
func TestOverAMillionRequestsInFlatMemory(t *testing.T) {
	for _, w := range []way{{T: t}, {T: t, portable: true}} {
		var mu sync.Mutex
		var served int64
		url := w.serveRaw(func(c rawConn) {
			answerInBulk(c, func(n int) {
				mu.Lock()
				defer mu.Unlock()
				served += int64(n)
			})
		})
		plan := w.plan(url, 4, Pace{})
		plan.Pipeline = 64
		g, err := New(t.Context(), plan, w.options())
		if err != nil {
			t.Fatal(err)
		}
		var total Tally
		var after [2]runtime.MemStats
		for i, n := range []int64{10_000, 1_000_001} {
			if _, err := g.Slice(t.Context(), Pace{Requests: n}, &total); err != nil {
				t.Fatal(err)
			}
			runtime.GC()
			runtime.ReadMemStats(&after[i])
		}
		g.Close()
		mu.Lock()
		w.equal("the server's count", served, 1_010_001)
		mu.Unlock()
		w.equal("ok", total.OK, 1_010_001)
		w.equal("body bytes", total.BodyBytes, 2*total.OK)
		if grown := int64(after[1].HeapAlloc - after[0].HeapAlloc); grown > 2<<20 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
		if allocations := after[1].Mallocs - after[0].Mallocs; allocations > 200_000 {
			t.Errorf("%d allocations, the server's included, for a million requests", allocations)
		}
	}
}

// This test is not parallel, since it reads the whole process's allocations.
func TestHugeBodiesAreCountedAndNotKept(t *testing.T) {
	const size = 64 << 20
	piece := make([]byte, 1<<20)
	for _, w := range []way{{T: t}, {T: t, portable: true}, {T: t, tls: true}, {T: t, http2: true}} {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				rw.Header().Set("Content-Length", strconv.Itoa(size))
			}
			for range size / len(piece) {
				_, _ = rw.Write(piece)
			}
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := w.run(w.plan(s.URL, 1, Pace{Requests: 2}))
		runtime.ReadMemStats(&after)
		w.outcome(r, 2, 0)
		w.equal("body bytes", r.BodyBytes, 2*size)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/4 {
			t.Errorf("%+v: allocated %d bytes", w, allocated)
		}
	}
}

func TestLargeRequestBodiesArriveWhole(t *testing.T) {
	body := bytes.Repeat([]byte("0123456789abcdef!"), 200_000)
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			if got, _ := io.ReadAll(r.Body); !bytes.Equal(got, body) {
				rw.WriteHeader(http.StatusBadRequest)
			}
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 3})
		plan.Targets[0].Method, plan.Targets[0].Body, plan.Pipeline = "POST", body, 2
		w.outcome(w.run(plan), 3, 0)
	})
}

func TestTargetsAreUsedInTurnAcrossServers(t *testing.T) {
	everyWay(t, func(w way) {
		var seen paths
		quick := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			if seen.add(r.URL.Path); r.URL.Path == "/missing" {
				rw.WriteHeader(http.StatusNotFound)
			}
		})
		slow := w.serve(sleeping(10 * time.Millisecond))
		plan := w.plan("", 6, Pace{})
		plan.Targets = []Target{{URL: quick.URL + "/a"}, {URL: slow.URL + "/b"}, {URL: quick.URL + "/missing"}, {URL: quick.URL + "/a"}}
		for _, plan.Pace = range []Pace{{Requests: 42}, {Requests: 42, Rate: Steady(500)}} {
			r := w.run(plan)
			var got []int64
			for _, target := range r.Targets {
				got = append(got, target.OK, target.Failed)
			}
			if want := []int64{21, 0, 11, 0, 0, 10}; !slices.Equal(got, want) {
				w.Errorf("%+v: ok and failed by target are %v, want %v", plan.Pace, got, want)
			}
			w.atLeast("the slow target's median", *r.Targets[1].Latency.P50, 0.00999)
		}
		w.equal("requests for /a", seen.count("/a"), 42)

		plan.Pace = Pace{Duration: 300 * time.Millisecond}
		r := w.run(plan)
		if a, b := r.Targets[0].OK, r.Targets[1].OK; a > 2*b+20 {
			w.Errorf("a closed loop sent %d to the quick server's target and %d to the slow one's", a, b)
		}
	})
}

func TestSplitPlansAddUpToTheWhole(t *testing.T) {
	everyWay(t, func(w way) {
		for _, pace := range []Pace{{Requests: 101}, {Requests: 101, Rate: Rate{500, 1500}}} {
			var seen paths
			s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) { seen.add(r.URL.Path) })
			plan := w.plan(s.URL+"/{{counter}}", 7, pace)
			plan.Templates = true
			for i := range 5 {
				plan.Targets = append(plan.Targets, Target{URL: s.URL + "/{{counter}}?" + strconv.Itoa(i)})
			}
			parts, err := plan.Split(3)
			if err != nil {
				w.Fatal(err)
			}
			recorder, connections := NewRecorder(plan), 0
			for _, part := range parts {
				connections += part.Connections
				_, err := Local(w.options())(w.Context(), throughJSON(w.T, part), func(s *Snapshot) { recorder.Add(throughJSON(w.T, s)) })
				if err != nil {
					w.Fatal(err)
				}
			}
			w.outcome(recorder.Result(), 101, 0)
			for i, target := range recorder.Result().Targets {
				w.equal(target.Name, target.OK, []int64{17, 17, 17, 17, 17, 16}[i])
			}
			w.equal("connections", int64(connections), 7)
			seen.wantCounters(w, 101)
		}
	})
}

func throughJSON[T any](t *testing.T, in T) (out T) {
	t.Helper()
	data, err := json.Marshal(in)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

type logged struct {
	Seq       int
	Code      int
	Timestamp time.Time
	Latency   time.Duration
	BytesOut  int `json:"bytes_out"`
	BytesIn   int `json:"bytes_in"`
	Error     string
	URL       string
}

// readLog returns the lines in order, having checked what "vegeta plot" relies on.
func readLog(t *testing.T, text string) (lines []logged) {
	t.Helper()
	for line := range strings.Lines(text) {
		var l logged
		if err := json.Unmarshal([]byte(line), &l); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		lines = append(lines, l)
	}
	slices.SortFunc(lines, func(a, b logged) int { return a.Seq - b.Seq })
	for i, l := range lines {
		if l.Seq != i || i > 0 && l.Timestamp.Before(lines[i-1].Timestamp) {
			t.Fatalf("line %d is out of order: %+v", i, l)
		}
	}
	return lines
}

func TestExpectationsAndLog(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			rw.WriteHeader([]int{404, 404, 200}[n%3])
			_, _ = io.WriteString(rw, strings.Repeat("-", 50_000)+[]string{"good", "evil", "good"}[n%3])
		})
		var log strings.Builder
		options := w.options()
		options.Log = &log
		plan := w.plan(s.URL+"/?token=hunter2", 5, Pace{Requests: 30})
		plan.Targets[0].Body, plan.ExpectStatus, plan.ExpectBody = []byte("abc"), "401-404", "go+d$"
		r := w.runWith(plan, options)
		w.outcome(r, 10, 20)
		w.equal("mismatched bodies", r.BodyMismatches, 10)
		var problems paths
		for _, l := range readLog(w.T, log.String()) {
			if problems.add(l.Error); l.BytesIn != 50_004 || l.BytesOut != 3 || l.Latency <= 0 || strings.Contains(l.URL, "hunter2") {
				w.Errorf("logged %+v", l)
			}
		}
		for _, problem := range []string{"", "unexpected body", "unexpected status 200"} {
			w.equal("lines with error "+strconv.Quote(problem), problems.count(problem), 10)
		}
	})
}
