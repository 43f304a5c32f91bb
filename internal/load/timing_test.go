package load

import (
	"context"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/load/transport"
)

// These tests put lower bounds on times, which a busy machine cannot break,
// and upper bounds only where the wrong answer is far away.

func TestStallIsNotHidden(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, _ http.ResponseWriter, _ *http.Request) {
			if n == 10 {
				time.Sleep(1500 * time.Millisecond)
			}
		})
		r := w.run(w.plan(s.URL, 1, Pace{Requests: 200, Rate: Steady(100)}))
		w.outcome(r, 200, 0)
		w.atLeast("max", *r.Latency.Max, 1.5)
		w.atLeast("p75, from the queue behind the stall", *r.Latency.P75, 0.9)
		if late := *r.Generator.Lateness.P75; late > *r.Latency.P75/2 {
			w.Errorf("waiting for the server was counted as %g s of the generator's lateness", late)
		}
	})
}

func TestTimeoutsAreSampled(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "0") {
				<-r.Context().Done()
			}
		})
		plan := w.plan(s.URL+"/{{counter}}", 4, Pace{Requests: 30})
		plan.Templates, plan.Timeout = true, 2*time.Second
		r := w.run(plan)
		w.atLeast("time-outs", float64(r.Errors[classTimeout]), 3)
		w.equal("failures that are not time-outs", r.Requests.Failed-r.Errors[classTimeout], 0)
		w.atLeast("p95", *r.Latency.P95, 2*0.999)
	})
}

func TestSilentServerTimesOutEveryRequest(t *testing.T) {
	everyWay(t, func(w way) {
		url := w.serveRaw(func(rawConn) { <-w.Context().Done() })
		plan := w.plan(url, 2, Pace{Requests: 12})
		plan.Timeout, plan.Pipeline = 100*time.Millisecond, 3
		r := w.run(plan)
		w.equal("time-outs", r.Errors[classTimeout], 12)
		w.atLeast("the quickest", r.Percentiles[0].Seconds, 0.1)
	})
}

func TestOneSampleForEachRequest(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, _ http.ResponseWriter, _ *http.Request) {
			if n%10 == 0 {
				time.Sleep(100 * time.Millisecond)
			}
		})
		r := w.run(w.plan(s.URL, 1, Pace{Requests: 50}))
		w.outcome(r, 50, 0)
		w.atLeast("mean", *r.Latency.Mean, 0.01)
		if inFlight := *r.Latency.Mean * r.Rate; inFlight > 1.0001 {
			w.Errorf("mean × rate is %g on one connection", inFlight)
		}
	})
}

func TestPipelinedRequestsKeepTheirOwnClocks(t *testing.T) {
	const delay = 400 * time.Millisecond
	everyWay(t, func(w way) {
		url := w.serve(sleeping(delay)).URL
		if !w.http2 { // net/http would answer them one after the other
			url = w.serveRaw(func(c rawConn) {
				for c.request() {
					time.AfterFunc(delay, func() { c.say(okResponse) })
				}
			})
		}
		plan := w.plan(url, 1, Pace{Requests: 6})
		plan.Pipeline = 2
		r := w.run(plan)
		w.outcome(r, 6, 0)
		w.atLeast("the quickest", r.Percentiles[0].Seconds, delay.Seconds())
		w.atLeast("mean in flight", *r.Latency.Mean*r.Rate, 1.01) // one at a time would give at most 1
	})
}

func TestQuickErrorsDoNotFlatter(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			if n%2 == 0 {
				rw.WriteHeader(http.StatusBadGateway)
			} else {
				time.Sleep(100 * time.Millisecond)
			}
		})
		r := w.run(w.plan(s.URL, 4, Pace{Requests: 20}))
		w.outcome(r, 10, 10)
		w.equal("502s", r.Status["502"], 10)
		w.atLeast("the quickest", r.Percentiles[0].Seconds, 0.1)
		if r.FailureLatency == nil {
			w.Error("failures were not timed")
		}
	})
}

func TestMissedRateIsReported(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(sleeping(100 * time.Millisecond))
		r := w.run(w.plan(s.URL, 1, Pace{Duration: 2 * time.Second, Rate: Steady(100)}))
		w.equal("sent and unsent", r.Requests.Sent+r.Requests.Unsent, 200)
		w.equal("sent", r.Requests.Sent, s.requests.Load())
		w.atLeast("unsent, so it did not run over", float64(r.Requests.Unsent), 179)
		if warnings := strings.Join(Warnings(r), "\n"); r.Asked.Rate != 100 || !strings.Contains(warnings, "Asked for 100.0 requests a second and reached") {
			w.Errorf("asked %g, warnings %q", r.Asked.Rate, warnings)
		}
		r = w.run(w.plan(s.URL, 1, Pace{Requests: 5, Rate: Steady(100)}))
		if warnings := strings.Join(Warnings(r), "\n"); r.Requests.OK != 5 || !strings.Contains(warnings, "longer than planned") {
			w.Errorf("with a count: %+v, warnings %q", r.Requests, warnings)
		}
	})
}

func TestPacerIsEvenAndNeverEarly(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(nil)
		for _, rate := range []float64{100, 2000, 20000} {
			var log strings.Builder
			options := w.options()
			options.Log, options.Workers = &log, 1
			n := int64(rate / 20)
			r := w.runWith(w.plan(s.URL, 8, Pace{Requests: n, Rate: Steady(rate)}), options)
			w.outcome(r, n, 0)
			w.atLeast("seconds", r.Seconds, 0.05)
			lines := readLog(w.T, log.String())
			for i, line := range lines {
				if gap := line.Timestamp.Sub(lines[0].Timestamp).Seconds(); math.Abs(gap-float64(i)/rate) > 1e-6 {
					w.Fatalf("at %g a second, request %d was due after %g s", rate, i, gap)
				}
			}
			if late := r.Generator.Lateness; late == nil || *late.Mean > *r.Latency.Mean {
				w.Errorf("lateness %+v is not a part of the latency", late)
			}
		}
	})
}

func TestNothingIsLostAtTheEnd(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(sleeping(300 * time.Millisecond))
		r := w.run(w.plan(s.URL, 10, Pace{Duration: time.Second}))
		w.outcome(r, s.requests.Load(), 0)
		if r.Requests.OK > 0 { // unless the machine stalled for the whole second
			w.atLeast("seconds", r.Seconds, *r.Latency.Max)
		}
	})
}

// starvedLoop loses its core in each round of events, as under a neighbour. By
// the time it asks for events it never has to wait for them.
type starvedLoop struct {
	transport.Loop
	deadline int64
}

func (l *starvedLoop) Wait(deadline int64) { l.deadline = deadline }

func (l *starvedLoop) Dispatch() {
	l.Loop.Wait(l.deadline)
	l.Loop.Dispatch()
	time.Sleep(200 * time.Millisecond)
}

func TestStarvedGeneratorSaysSo(t *testing.T) {
	everyWay(t, func(w way) {
		options := w.options()
		options.wrapLoop = func(l transport.Loop) transport.Loop { return &starvedLoop{Loop: l} }
		r := w.runWith(w.plan(w.serve(nil).URL, 2, Pace{Requests: 8}), options)
		if !r.Generator.Limited || !strings.Contains(strings.Join(Warnings(r), ""), "The generator was the limit") {
			w.Errorf("starved, but %+v", r.Generator)
		}
		// Connections are to spare, so all of the delay is the generator's. Eight
		// requests fall due in each of its pauses, so most are late whatever the phase.
		r = w.runWith(w.plan(w.serve(nil).URL, 12, Pace{Requests: 12, Rate: Steady(40)}), options)
		w.atLeast("median lateness", *r.Generator.Lateness.P50, 0.02)
		r = w.run(w.plan(w.serve(sleeping(time.Second)).URL, 2, Pace{Requests: 2}))
		if r.Generator.Limited {
			w.Errorf("waiting for the server, but %+v", r.Generator)
		}
	})
}

func TestInterruptKeepsTheResultAndFailsChecks(t *testing.T) {
	everyWay(t, func(w way) {
		ctx, interrupt := context.WithCancel(w.Context())
		defer interrupt()
		s := w.serve(func(n int64, _ http.ResponseWriter, r *http.Request) {
			if n == 21 {
				interrupt()
				<-r.Context().Done()
			}
		})
		m := Measurement{Plan: w.plan(s.URL, 1, Pace{Duration: time.Hour}), Checks: checks(w.T, "p99>1h")}
		r, err := m.Run(ctx, Local(w.options()))
		if err != nil {
			w.Fatal(err)
		}
		w.outcome(r, 20, 0)
		w.equal("unfinished", r.Requests.Unfinished, 1)
		if r.Checks[0].Passed {
			w.Error("a check passed on an interrupted run")
		}
	})
}

func TestSlicesShareConnectionsAndCounters(t *testing.T) {
	everyWay(t, func(w way) {
		var seen paths
		s := w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) {
			seen.add(r.URL.Path)
			time.Sleep(5 * time.Millisecond)
		})
		plan := w.plan(s.URL+"/{{counter}}", 4, Pace{})
		plan.Templates = true
		g := w.generator(plan, w.options())
		var total Tally
		const length = 20 * time.Millisecond
		for _, pace := range []Pace{{Requests: 7}, {Duration: length}, {Duration: length, Rate: Steady(300)}, {Requests: 1}, {Duration: length}} {
			timing, err := g.Slice(w.Context(), pace, &total)
			if err != nil {
				w.Fatal(err)
			}
			w.equal("ok so far", total.OK, s.requests.Load())
			if timing.Loaded < pace.Duration || timing.Loaded > max(timing.Elapsed, pace.Duration) {
				w.Errorf("%+v took %+v", pace, timing)
			}
		}
		w.equal("connections", s.conns.Load(), 4)
		seen.wantCounters(w, total.OK)
	})
}
