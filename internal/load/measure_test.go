package load

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

func checks(t *testing.T, exprs ...string) (list []Check) {
	t.Helper()
	for _, expr := range exprs {
		c, err := ParseCheck(expr)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, c)
	}
	return list
}

var fakePlan = Plan{Targets: []Target{{URL: "a.test"}}, Pace: Pace{Duration: time.Second}}

func TestChecks(t *testing.T) {
	runner := func(_ context.Context, _ Plan, emit func(*Snapshot)) ([]result.Agent, error) {
		s := &Snapshot{Last: time.Second, Tally: Tally{Sent: 999, Unsent: 1, Outcomes: Outcomes{OK: 997, Failed: 2}}}
		for i := range s.OK {
			s.Latency.Record(time.Duration(i+1) * time.Millisecond)
		}
		emit(s)
		return nil, nil
	}
	for expr, passes := range map[string]bool{
		"p99>990ms": true, "p99>980ms": false, "P99.9 > 1s": true, "mean>500ms": true, "max>997ms": true, "max>=997ms": false,
		"failed>0.3%": true, "failed>0.29%": false, "failed>3": true, "failed>2": false, "rate<997": true, "rate<60000/m": false,
	} {
		r, err := Measurement{Plan: fakePlan, Checks: checks(t, expr)}.Run(t.Context(), runner)
		if err != nil || r.Checks[0].Passed != passes {
			t.Errorf("%s: %+v, %v", expr, r.Checks[0], err)
		}
	}
	for _, expr := range []string{"p99", "p99>20", "p999>1s", "speed<1", "failed>0.01", "failed>nan%", "rate<fast", "max>-1s", ">1"} {
		if _, err := ParseCheck(expr); !usage.Is(err) {
			t.Errorf("%s: got %v", expr, err)
		}
	}
}

func TestLostAgentFailsChecks(t *testing.T) {
	r, err := Measurement{Plan: fakePlan, Checks: checks(t, "failed>0")}.Run(t.Context(),
		func(_ context.Context, _ Plan, emit func(*Snapshot)) ([]result.Agent, error) {
			emit(&Snapshot{Tally: Tally{Sent: 1, Outcomes: Outcomes{OK: 1}}})
			return []result.Agent{{}, {Lost: true}}, nil
		})
	if err != nil || !r.Incomplete || r.Checks[0].Passed {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestSearchFindsTheKnee(t *testing.T) {
	for _, c := range []struct {
		knee, capacity float64 // above these, the fake server is slow, or drops behind
		given          Rate
		want           float64
	}{
		{knee: 7300, capacity: 9000, want: 7300},
		{knee: 1e6, capacity: 9000, want: 9000 / heldShare},
		{knee: 12, capacity: 9000, want: 12},
		{knee: 7300, capacity: 9000, given: Rate{500, 3000}, want: 3000},
		{knee: 0.1, capacity: 9000},
	} {
		steps := 0
		runner := func(_ context.Context, p Plan, emit func(*Snapshot)) ([]result.Agent, error) {
			sent := int64(min(p.Rate.From, c.capacity))
			s := &Snapshot{Last: time.Second, Tally: Tally{Sent: sent, Unsent: int64(p.Rate.From) - sent, Outcomes: Outcomes{OK: sent}}}
			if steps++; p.Rate.From > c.knee || steps == 1 { // the first step meets a hiccup
				s.Latency.Record(time.Second)
			}
			s.Latency.Record(time.Millisecond)
			emit(s)
			return nil, nil
		}
		m := Measurement{Plan: fakePlan, Checks: checks(t, "p99>20ms"), FindMax: true}
		m.Plan.Rate = c.given
		r, err := m.Run(t.Context(), runner)
		if err != nil {
			t.Fatal(err)
		}
		found := 0.0
		if r.Search.Rate != nil {
			found = *r.Search.Rate
		}
		if found > c.want || found < c.want/resolution || r.Checks[0].Passed != (found > 0) || found > 0 && r.Asked.Rate != found || len(r.Search.Steps) != steps {
			t.Errorf("%+v: found %g in %d steps, showing the step at %g", c, found, steps, r.Asked.Rate)
		}
	}
}

// modelServer is a Runner for a steady open loop against a server that starts at
// most capacity requests a second, queues the others, and takes latency over each.
func modelServer(capacity float64, latency func(n int64) time.Duration) Runner {
	return func(_ context.Context, p Plan, emit func(*Snapshot)) ([]result.Agent, error) {
		p = p.withDefaults()
		plan := p.schedule()
		var ticks []Snapshot
		var free time.Duration
		connFree := make([]time.Duration, p.Connections)
		for n := range plan.total {
			due, conn := time.Duration(plan.due(n)), &connFree[n%int64(len(connFree))]
			sent := max(due, *conn)
			if sent > p.Duration+grace {
				ticks[0].Unsent++
				continue
			}
			start := max(sent, free)
			free, *conn = start+time.Duration(1e9/capacity), start+latency(n)
			for len(ticks) <= int(*conn/TickLength) {
				ticks = append(ticks, Snapshot{Tick: len(ticks)})
			}
			s := &ticks[*conn/TickLength]
			s.Sent, s.Last = s.Sent+1, max(s.Last, *conn)
			s.add(0, *conn-due, true, true)
		}
		for i := range ticks {
			emit(&ticks[i])
		}
		return nil, nil
	}
}

func TestSearchIsNotFooledByQueuesOrConnections(t *testing.T) {
	for name, c := range map[string]struct {
		capacity    float64
		latency     time.Duration
		connections int
		want        float64
		warning     string
	}{
		"a slow server's queue fits the connections": {20, 50 * time.Millisecond, 125, 20, ""},
		"a quick server's queue does":                {1000, time.Millisecond, 10_000, 1000, ""},
		"answers take most of the step":              {1000, 2 * time.Second, 10_000, 1000, ""},
		"the connections run out first":              {1e6, 100 * time.Millisecond, 125, 1250, "Raise -c."},
	} {
		m := Measurement{Plan: fakePlan, FindMax: true}
		m.Plan.Duration, m.Plan.Connections = 3*time.Second, c.connections
		r, err := m.Run(t.Context(), modelServer(c.capacity, func(int64) time.Duration { return c.latency }))
		if err != nil || r.Search.Rate == nil {
			t.Fatalf("%s: %+v, %v", name, r, err)
		}
		if found := *r.Search.Rate; found < 0.95*c.want || found > 1.03*c.want+2 {
			t.Errorf("%s: found %g, want %g", name, found, c.want)
		}
		if got := searchWarning(r); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
			t.Errorf("%s: warned %q", name, got)
		}
	}
}

func TestSearchSaysWhenTheGeneratorEndedIt(t *testing.T) {
	server := modelServer(1e6, func(int64) time.Duration { return time.Millisecond })
	r, err := Measurement{Plan: fakePlan, FindMax: true}.Run(t.Context(), func(ctx context.Context, p Plan, emit func(*Snapshot)) ([]result.Agent, error) {
		if p.Rate.From > 500 {
			emit(&Snapshot{Tally: Tally{Unsent: int64(p.Rate.From), Worked: time.Second}})
		}
		return server(ctx, p, emit)
	})
	if err != nil || !strings.Contains(strings.Join(Warnings(r), " "), "The generator was the limit at") {
		t.Errorf("warned %q, %v", Warnings(r), err)
	}
}

func TestRateDilutedByAStragglerIsTold(t *testing.T) {
	plan := fakePlan
	plan.Duration, plan.Rate, plan.Connections = 2*time.Second, Steady(100), 200
	for want, latency := range map[string]func(int64) time.Duration{
		"": func(int64) time.Duration { return time.Second },
		"The last requests took until 10.0 s to end, and the rate covers that wait. In the first 2.0 s it was 99.5 a second. Lower -t, or raise -d.": func(n int64) time.Duration {
			return time.Duration(n/199) * 8 * time.Second
		},
	} {
		r, err := Measurement{Plan: plan}.Run(t.Context(), modelServer(1e6, latency))
		if got := strings.Join(Warnings(r), " "); err != nil || got != want {
			t.Errorf("warned %q, %v; want %q", got, err, want)
		}
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]Rate{
		"50": {50, 50}, "50/s": {50, 50}, "3000/m": {50, 50}, "5/100ms": {50, 50}, "0.5": {0.5, 0.5},
		"100..5000": {100, 5000}, "0..600/m": {0, 10}, "10/s..60/m": {10, 1},
		"0": {}, "-1": {}, "": {}, "fast": {}, "5/0s": {}, "5/day": {}, "1..": {}, "NaN": {}, "Inf": {},
	} {
		if got, err := ParseRate(text); got != want || (err != nil) != (want == Rate{}) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestScheduleFollowsTheRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to, seconds := rapid.IntRange(0, 1e6).Draw(t, "from"), rapid.IntRange(2, 1e6).Draw(t, "to"), rapid.IntRange(1, 3600).Draw(t, "seconds")
		if rapid.Bool().Draw(t, "falling") {
			from, to = to, from
		}
		pace := Pace{Duration: time.Duration(seconds) * time.Second, Rate: Rate{float64(from), float64(to)}}
		s := pace.schedule()
		if want := int64((from + to) * seconds / 2); s.total != want {
			t.Fatalf("%d requests, want %d", s.total, want)
		}
		n := rapid.Int64Range(0, s.total-1).Draw(t, "n")
		at := time.Duration(s.due(n)).Seconds()
		area := float64(from)*at + float64(to-from)/float64(seconds)*at*at/2
		if math.Abs(area-float64(n+1)) > 0.01 || s.due(s.total-1) > int64(pace.Duration+time.Millisecond) {
			t.Fatalf("request %d is due at %g s, by when the rate allows %g", n, at, area)
		}
	})
}

func TestHistogramAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.Int64Range(0, int64(10*time.Hour)), 1, 300).Draw(t, "samples")
		var parts [2]Histogram
		parts[0].Record(time.Second)
		parts[0].Reset()
		for i, ns := range samples {
			parts[i%2].Record(time.Duration(ns))
		}
		var merged Histogram
		data, _ := parts[0].MarshalJSON()
		if err := merged.UnmarshalJSON(data); err != nil {
			t.Fatal(err)
		}
		merged.Merge(&parts[1])
		slices.Sort(samples)
		for percent := range 101 {
			want := samples[max((percent*len(samples)+99)/100, 1)-1]
			got := int64(merged.Quantile(float64(percent) / 100))
			if slack := want / 2048; got < want-slack || got > want+slack || percent%100 == 0 && got != want {
				t.Fatalf("p%d is %d, want %d", percent, got, want)
			}
		}
	})
}

func TestTimelineOfAnHourIsBounded(t *testing.T) {
	r := NewRecorder(fakePlan)
	ticks := int(time.Hour / TickLength)
	for tick := range ticks {
		s := &Snapshot{Tick: tick, Last: time.Duration(tick+1) * TickLength, Tally: Tally{Sent: 25, Outcomes: Outcomes{OK: 25}}}
		s.Latency.Record(time.Duration(1+9*(2*tick/ticks)) * time.Millisecond)
		r.Add(s)
	}
	line := r.Result().Timeline
	first, last := line[0], line[len(line)-1]
	if len(line) > maxStretches || last.At != 3600 || math.Abs(*first.P99/0.001-1) > 0.02 || math.Abs(*last.P50/0.01-1) > 0.02 {
		t.Errorf("%d points, from %+v to %+v", len(line), first, last)
	}
	for _, m := range line {
		if m.Rate != 100 {
			t.Fatalf("at %g s the rate is %g", m.At, m.Rate)
		}
	}
}

// A run allocates too little for the collector to start, so even its garbage stays
// resident. This test is not parallel, since it reads the whole process's allocations.
func TestTimelineAllocatesLittle(t *testing.T) {
	var s Snapshot
	for d := 50 * time.Microsecond; d < 20*time.Millisecond; d += d / 100 {
		s.Latency.Record(d)
	}
	var line timeline
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for s.Tick = range maxStretches + 40 {
		line.add(&s)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 400<<10 {
		t.Errorf("70 s of timeline allocated %d bytes", allocated)
	}
}

func TestBadPlansAreRefused(t *testing.T) {
	header := func(name, value string) func(*Plan) {
		return func(p *Plan) { p.Headers = []Header{{Name: name, Value: value}} }
	}
	for name, spoil := range map[string]func(*Plan){
		"line break in a header": header("A", "b\r\nC: d"),
		"wrong length":           header("Content-Length", "5"),
		"chunked request":        header("Transfer-Encoding", "chunked"),
		"line break in a path":   func(p *Plan) { p.Targets = []Target{{URL: "a.test/\r\nA: b"}} },
		"space in a method":      func(p *Plan) { p.Targets = []Target{{Method: "GET /x", URL: "a.test"}} },
		"space in braces":        func(p *Plan) { p.Targets = []Target{{URL: "a.test/{{ a }}"}} },
		"template in the host":   func(p *Plan) { p.Templates, p.Targets = true, []Target{{URL: "a{{counter}}.test"}} },
		"unknown template":       func(p *Plan) { p.Templates, p.Targets = true, []Target{{URL: "a.test/{{name}}"}} },
		"empty random range":     func(p *Plan) { p.Templates, p.Targets = true, []Target{{URL: "a.test/{{random 2 1}}"}} },
		"too few connections":    func(p *Plan) { p.Connections, p.Targets = 1, []Target{{URL: "a.test"}, {URL: "b.test"}} },
		"too many in flight":     func(p *Plan) { p.Pipeline = 1 << 40 },
		"pipeline with close":    func(p *Plan) { p.Pipeline, p.NoKeepAlive = 2, true },
		"nothing due":            func(p *Plan) { p.Rate = Steady(0.1) },
		"bad status":             func(p *Plan) { p.ExpectStatus = "2000" },
		"bad pattern":            func(p *Plan) { p.ExpectBody = "(" },
		"bad authority":          func(p *Plan) { p.TLS.CA = []byte("x") },
	} {
		plan := fakePlan
		if spoil(&plan); !usage.Is(plan.Check()) {
			t.Errorf("%s: got %v", name, plan.Check())
		}
	}
}
