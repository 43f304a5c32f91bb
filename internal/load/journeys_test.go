package load

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/load/journey"
	"github.com/twinlap/twinlap/internal/load/template"
)

func (w way) journey(text string, connections int, pace Pace, in template.Inputs) Plan {
	w.Helper()
	file, script, err := journey.Read("j.hurl", text, in, nil)
	if err != nil {
		w.Fatal(err)
	}
	plan := w.plan("", connections, pace).WithJourney(file, script)
	plan.Inputs, plan.Templates = in, true
	return plan
}

func people(n int) template.Inputs {
	in := template.Inputs{Columns: []string{"user"}}
	for i := range n {
		in.Rows = append(in.Rows, []string{fmt.Sprintf(`per"son%d`, i)})
	}
	return in
}

func TestJourneysKeepUsersApart(t *testing.T) {
	everyWay(t, func(w way) {
		var logins sync.Map
		auth := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			var login struct{ User string }
			if r.URL.Path == "/welcome" {
				c, _ := r.Cookie("session")
				fmt.Fprintf(rw, `{"token":%q}`, c.Value)
			} else if json.NewDecoder(r.Body).Decode(&login) == nil && len(r.Cookies()) == 0 {
				token := "token" + r.Header.Get("X-Walk")
				logins.Store(token, login.User)
				rw.Header().Set("Connection", "close")
				http.SetCookie(rw, &http.Cookie{Name: "session", Value: token})
				http.Redirect(rw, r, "/welcome", http.StatusSeeOther)
			}
		})
		api := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			user, _ := logins.Load(r.Header.Get("Authorization"))
			if user == `per"son4` {
				rw.WriteHeader(http.StatusForbidden)
			}
			fmt.Fprint(rw, user)
		})
		text := "POST " + auth.URL + "/login\n[Options]\nlocation: true\n{\"user\": \"{{user}}\"}\nHTTP 200\n[Captures]\ntoken: jsonpath \"$.token\"\n" +
			"GET " + api.URL + "/me\nAuthorization: {{token}}\nHTTP 200\n`{{user}}`\nGET " + api.URL + "/last\n"
		plan := w.journey(text, 4, Pace{Requests: 10}, people(5))
		plan.Headers = []Header{{Name: "X-Walk", Value: "{{counter}}"}}
		r := w.run(plan)
		w.outcome(r, 36, 2)
		w.equal("requests at the servers", auth.requests.Load()+api.requests.Load(), 38)
		w.equal("failures", r.Journeys.Failures["j.hurl:10: the status is 403, not 200"], 2)
		got := fmt.Sprint(r.Journeys.Requests, r.Targets[0].OK, r.Targets[1].OK, r.Targets[1].Failed, r.Targets[2].OK, r.Samples)
		if want := "{10 8 2 0 0} 10 8 2 8 map[step 2:REDACTED]"; got != want {
			w.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestJourneysArePacedAndDelayed(t *testing.T) {
	t.Parallel()
	w := way{T: t}
	s := w.serve(nil)
	const delay = 300 * time.Millisecond
	r := w.run(w.journey("GET "+s.URL+"\nGET "+s.URL+"\n[Options]\ndelay: 300", 8, Pace{Requests: 6, Rate: Steady(100)}, template.Inputs{}))
	w.outcome(r, 12, 0)
	w.equal("journeys", r.Journeys.OK, 6)
	w.atLeast("seconds", r.Seconds, (delay + 60*time.Millisecond).Seconds())
	w.atLeast("the run without the delay", r.Seconds-delay.Seconds(), *r.Journeys.Latency.Max)
}

func TestAJourneyEndsWhereItsRequestFails(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/2" {
				panic(http.ErrAbortHandler)
			}
		})
		r := w.run(w.journey("POST "+s.URL+"/{{counter}}\nGET "+s.URL, 1, Pace{Requests: 3}, template.Inputs{}))
		w.outcome(r, 4, 1)
		w.equal("failed at the first step", r.Targets[0].Failed, 1)
		w.equal("journeys", r.Journeys.OK, 2)
	})
}

func TestJourneysThatCannotBeSentOrAreInterrupted(t *testing.T) {
	t.Parallel()
	w := way{T: t}
	s := w.serve(nil)
	for _, text := range []string{"POST " + s.URL + "\n[{{user}}]", "GET " + s.URL + "\n[Options]\ndelay: 60m"} {
		ctx, cancel := context.WithCancel(t.Context())
		r, err := Measurement{Plan: w.journey(text, 2, Pace{Duration: time.Hour}, people(1)), Watch: func(*Recorder) { cancel() }}.Run(ctx, Local(w.options()))
		if j := r.Journeys; err != nil || j.OK > 0 || j.Failed == 0 && j.Unfinished != 2 || s.requests.Load() > 0 {
			t.Errorf("%s: got %+v, %v", text, j, err)
		}
		cancel()
	}
}

func TestTemplatedRequestsTakeRowsInTurn(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.URL.Query().Get("n"))
			user := fmt.Sprintf(`per"son%d`, (n-1)%3)
			if body, _ := io.ReadAll(r.Body); r.URL.Path != "/"+user || r.Header.Get("X") != user || string(body) != fmt.Sprintf(`[%q,"v"]`, user) {
				rw.WriteHeader(http.StatusBadRequest)
			}
		})
		plan := w.plan(s.URL+"/{{user}}?n={{counter}}", 2, Pace{Requests: 7})
		plan.Inputs, plan.Templates, plan.Headers = people(3), true, []Header{{Name: "X", Value: "{{user}}"}}
		plan.Inputs.Vars, plan.Targets[0].Body = map[string]string{"v": "v"}, []byte(`["{{user}}","{{v}}"]`)
		w.outcome(w.run(plan), 7, 0)
	})
}

func TestStreams(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, rw http.ResponseWriter, r *http.Request) {
			rw.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
			for i := 0; r.Context().Err() == nil && (i < 3 || r.URL.Path != "/three"); i++ {
				fmt.Fprint(rw, ": alive\n\ndata: ", strings.Repeat("x", 5000), "\n\n")
				rw.(http.Flusher).Flush()
				time.Sleep(20 * time.Millisecond)
				if r.URL.Path == "/silent" {
					<-r.Context().Done()
				}
			}
		})
		stream := func(path string, pace Pace) Plan {
			plan := w.plan(s.URL+path, 2, pace)
			plan.Stream = true
			return plan
		}
		r := w.run(stream("/three", Pace{Requests: 4}))
		w.outcome(r, 4, 0)
		w.equal("events", r.Streams.Events, 12)
		w.atLeast("length", *r.Streams.Length.P50, 0.06)
		if *r.Latency.Max != *r.Streams.FirstEvent.Max || r.Streams.Gaps.Max == nil {
			w.Errorf("latency %v, streams %+v", *r.Latency.Max, r.Streams)
		}

		r = w.run(stream("/endless", Pace{Duration: 500 * time.Millisecond}))
		w.outcome(r, r.Requests.Sent, 0)
		w.equal("cut", r.Streams.Cut, r.Requests.Sent)

		silent := stream("/silent", Pace{Requests: 2})
		silent.Timeout = 100 * time.Millisecond
		w.equal("timeouts", w.run(silent).Errors[classTimeout], 2)
	})
}

func TestAStreamOutlivesItsTimeout(t *testing.T) {
	t.Parallel()
	w := way{T: t}
	s := w.serve(func(_ int64, rw http.ResponseWriter, _ *http.Request) {
		for range 35 {
			fmt.Fprintln(rw, "{}")
			rw.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
	})
	plan := w.plan(s.URL, 1, Pace{Requests: 1})
	plan.Stream, plan.Timeout = true, 3*time.Second
	r := w.run(plan)
	w.outcome(r, 1, 0)
	w.equal("lines", r.Streams.Events, 35)
}

func TestGRPCMessagesAreEvents(t *testing.T) {
	http2Ways(t, func(w way) {
		s := w.serve(func(_ int64, rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "application/grpc")
			rw.Header().Set("Trailer", "Grpc-Status")
			fmt.Fprint(rw, strings.Repeat("\x00\x00\x00\x00\x02\n\n", 3))
			rw.Header().Set("Grpc-Status", "0")
		})
		plan := w.plan(s.URL, 1, Pace{Requests: 4})
		plan.Stream, plan.Pipeline = true, 2
		r := w.run(plan)
		w.outcome(r, 4, 0)
		w.equal("messages", r.Streams.Events, 12)
	})
}
