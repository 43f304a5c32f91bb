package httpbench

import (
	"expvar"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

func TestCountersAndProfiles(t *testing.T) {
	t.Parallel()
	s := subjectOf(t, specOf(known, "-work=50000", "-work=50000 -extra=200000 -allocs=3"))
	samples := mustRound(t, s)
	wantBetween(t, "extra allocations", samples[1].Costs[result.AllocsPerOp]-samples[0].Costs[result.AllocsPerOp], 2, 4)
	for _, unit := range units {
		if _, ok := samples[1].Costs[unit]; !ok && unit != result.DBCPUPerOp && (unit != result.CPUPerOp || runtime.GOOS == "linux") {
			t.Errorf("no %s in %v", unit, samples[1])
		}
	}
	if pause := samples[0].Costs[OtherPausePerOp]; pause != 0 {
		t.Errorf("the probe's own pauses are counted: %g", pause)
	}

	profiles, err := s.Profile(t.Context(), []int{0, 1}, 1)
	if err != nil {
		t.Fatal(err)
	}
	why, err := explain.Diff(profiles[0], profiles[1])
	if err != nil {
		t.Fatal(err)
	}
	if len(why.CPU) == 0 || why.CPU[0].Function != "main.addedWork" {
		t.Errorf("CPU differs most in %+v", why.CPU)
	}
	if len(why.Allocs) == 0 || why.Allocs[0].Function != "main.handle" {
		t.Fatalf("allocations differ most in %+v", why.Allocs)
	}
	wantBetween(t, "profiled extra allocations", why.Allocs[0].Variant-why.Allocs[0].Baseline, 2, 4)
}

// Each variant does a tenth of the baseline's work at once, and the rest later.
func TestWorkThatIsPutOffIsCharged(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a child's CPU time cannot be seen here")
	}
	t.Parallel()
	for name, flags := range map[string]string{
		"short timer": "-every=50ms",
		"long timer":  "-every=1500ms",
		"shutdown":    "-every=1h -flush",
		"a child":     "-child",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := specOf(known, "-work=2000000", "-work=200000 -later=1800000 "+flags)
			// Few requests put off enough to be seen, and the wait keeps them few.
			spec.Server.Args, spec.Load.Connections = []string{"-wait=15ms"}, 4
			c := judge(t, spec, 6*time.Second)
			cpu := c.Metrics[result.CPUPerOp]
			wantBetween(t, "in "+c.Mode+" ("+c.Reason+"), the ratio of CPU per request", cpu.Variant/cpu.Baseline, 0.5, 2)
		})
	}
}

// The baseline's first requests cost ten times as much, and then a tenth of the variant's.
func TestServerThatWarmsUpIsMeasuredWarm(t *testing.T) {
	t.Parallel()
	spec := specOf(known, "-wait=1ms -cold=100 -cold-wait=100ms", "-wait=20ms")
	spec.Margin = 0.3
	if c := judge(t, spec, 12*time.Second); c.Gate == result.GatePassed || c.Change == nil || *c.Change < 1 {
		t.Errorf("%s and %s in %s: %+v", c.Verdict, c.Gate, c.Mode, c.Metrics[result.SecPerOp])
	}
}

func TestServersThatKeepSlowingPassNoGate(t *testing.T) {
	t.Parallel()
	spec := specOf(known, "-age=1s", "-age=1s")
	spec.Margin = 0.5
	c := judge(t, spec, 9*time.Second)
	if c.Gate == result.GatePassed || c.Verdict == result.Same {
		t.Errorf("%s and %s", c.Verdict, c.Gate)
	}
	wantWords(t, c.Reason+strings.Join(c.Warnings, "\n"), "never steady")
}

func TestCounterRunsOnAcrossRoundsAndVariants(t *testing.T) {
	t.Parallel()
	var seen sync.Map
	var requests, repeats atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if _, old := seen.LoadOrStore(r.URL.RawQuery, true); old {
			repeats.Add(1)
		}
	}))
	defer server.Close()
	spec := Spec{Load: load.Plan{Connections: 4, Templates: true}, Slice: 50 * ms}
	for _, path := range []string{"/a", "/b"} {
		spec.Variants = append(spec.Variants, Variant{Name: path, Targets: []load.Target{{URL: server.URL + path + "?{{counter}}"}}})
	}
	if mustRound(t, subjectOf(t, spec)); requests.Load() == 0 || repeats.Load() > 0 {
		t.Errorf("%d of %d requests repeated a value", repeats.Load(), requests.Load())
	}
}

func TestSlowHandlerIsNotMeasuredInBursts(t *testing.T) {
	t.Parallel()
	s := subjectOf(t, specOf(unruly, "/", "/slow"))
	sample := mustRound(t, s)[1]
	if trips := s.schedule().slice / (30 * time.Millisecond); trips < waitTrips-1 {
		t.Errorf("a slice of %v holds %d round trips", s.schedule().slice, trips)
	}
	// Little's law: eight connections that each wait for one response at a time.
	wantBetween(t, "connections in use", s.variants[1].total.Latency.Mean().Seconds()/sample.Costs[result.SecPerOp], 7, 9)
}

func TestRarePauseShowsAtAFixedRate(t *testing.T) {
	t.Parallel()
	spec := specOf(known, "", "-pause=20ms")
	spec.Load.Rate, spec.Load.Connections = load.Steady(2000), 50
	s := subjectOf(t, spec)
	samples := mustRound(t, s)
	if _, ok := samples[0].Costs[result.SecPerOp]; ok || s.spec.Primary != result.P99 || s.schedule().slice < openSlice {
		t.Errorf("primary %s, slices of %v, sample %v", s.spec.Primary, s.schedule().slice, samples[0])
	}
	// Ten of a thousand requests lie beyond the p99, and twenty pause on average.
	if tail := s.variants[1].total.Latency.Quantile(0.997); tail < 19*time.Millisecond {
		t.Errorf("the tail is at %v", tail)
	}
}

func TestOnlyBystandersAreMeasured(t *testing.T) {
	t.Parallel()
	spec := specOf(unruly, "/", "/moved")
	spec.Load.Rate, spec.Load.Connections = load.Steady(2000), 50
	spec.Bystander, spec.BackgroundRate = []load.Target{{URL: "/"}}, 40
	s := subjectOf(t, spec)
	if mustRound(t, s); len(s.variants[1].total.Status) != 1 {
		t.Errorf("statuses measured: %v", s.variants[1].total.Status)
	}
	spec.Variants[1].Targets[0].URL = "/broken"
	wantFault(t, spec, 1, "beside the bystanders", "500")

	// No server answers that many.
	spec.Variants[1].Targets[0].URL, spec.BackgroundRate = "/", 5e6
	if _, err := oneRound(t, subjectOf(t, spec)); err == nil || !strings.Contains(err.Error(), "lower that rate") {
		t.Errorf("at a rate beyond any server: %v", err)
	}
}

var sink atomic.Pointer[[64]byte]

func TestRunningServersFarApartGetBriefRuns(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		delay, _ := time.ParseDuration(r.URL.Path[1:])
		time.Sleep(delay)
	}))
	defer server.Close()
	spec := Spec{Load: load.Plan{Connections: 4}}
	for _, path := range []string{"/1ms", "/150ms"} {
		spec.Variants = append(spec.Variants, Variant{Name: path, Targets: []load.Target{{URL: server.URL + path}}})
	}
	if c := judge(t, spec, 5*time.Second); c.Verdict != result.Slower || c.Mode != "brief runs" {
		t.Errorf("got %s by %s: %s", c.Verdict, c.Mode, c.Reason)
	}
}

// It is not parallel, since the servers' counters are those of this process.
func TestRunningServers(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/plain", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/wasteful", wasteful)
	mux.Handle("/debug/vars", expvar.Handler())
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	server := httptest.NewServer(mux)
	defer server.Close()

	spec := Spec{Load: load.Plan{Connections: 4}}
	for _, path := range []string{"/plain", "/wasteful"} {
		spec.Variants = append(spec.Variants, Variant{Name: path, Targets: []load.Target{{URL: server.URL + path}}, Debug: server.URL + "/debug"})
	}
	s := subjectOf(t, spec)
	samples := mustRound(t, s)
	if !s.method.Alone() || s.schedule().slice < blindRun {
		t.Errorf("method is %+v, want long runs", s.method)
	}
	wantBetween(t, "extra allocations", samples[1].Costs[result.AllocsPerOp]-samples[0].Costs[result.AllocsPerOp], 990, 1010)
	wantWords(t, warnings(s), "not restarted")

	profiles, err := s.Profile(t.Context(), []int{1}, 1)
	if err != nil {
		t.Fatal(err)
	}
	if p := profiles[0]; len(p.CPU) == 0 || p.CPUOps == 0 || slices.Equal(p.AllocsBefore, p.AllocsAfter) {
		t.Errorf("%d bytes of CPU profile over %g requests, %d of allocations", len(p.CPU), p.CPUOps, len(p.AllocsAfter))
	}

	spec.Slice, spec.Variants[1].Debug = 50*time.Millisecond, server.URL+"/nowhere"
	s = subjectOf(t, spec)
	if _, counted := mustRound(t, s)[1].Costs[result.AllocsPerOp]; counted {
		t.Error("allocations are reported without a vars page")
	}
	wantWords(t, warnings(s), "/nowhere/vars answers 404")
}

func wasteful(http.ResponseWriter, *http.Request) {
	for range 1000 {
		sink.Store(new([64]byte))
	}
}
