package e2e

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func TestBench(t *testing.T) { runScripts(t, "bench", "TWINLAP="+twinlapPath) }

// TestBenchTraps runs benchmarks that a careless way of slicing would misjudge
// grossly. A busy machine may cost a verdict, so the estimate is what is checked.
func TestBenchTraps(t *testing.T) {
	cases := map[string]result.Comparison{}
	measure := func(pattern string) {
		o := runTwinlap(t, "testdata/bench/traps", "bench", "--bench", pattern, "--by", "v", "--margin", "60%", "--budget", "6s", "--steady", "--json").wantCode(t, 0)
		for _, c := range decodeJSON[result.Run](t, o).Comparisons {
			cases[c.Case] = c
		}
	}
	measure(".")
	// A stall can look like waiting, and sends a case to a safer method. A fault would do so again.
	inMode := func(name string, modes ...string) bool {
		if runtime.GOOS == "linux" && !slices.Contains(modes, cases[name].Mode) && !slices.Contains(modes, "whole") {
			measure("^Benchmark" + name + "$")
		}
		return runtime.GOOS != "linux" || slices.Contains(modes, cases[name].Mode)
	}

	sliced, whole := []string{"pinned", "one core", "sliced"}, []string{"whole"}
	for name, want := range map[string]struct {
		ratio float64
		modes []string
	}{
		"Loop":               {2, sliced},
		"UnequalSetup":       {1, sliced},
		"UnequalUntimedWork": {1, []string{"sliced"}},
		"TimedSetup":         {1, sliced},
		"LazySetup":          {1, sliced},
		"Parallel":           {2, sliced},
		"Sleep":              {2, whole},
		"SpinOnClock":        {2, sliced},
		"SlowPeer":           {2, whole},
		"ChildProcess":       {2, whole},
		"OwnClock":           {2, sliced},
		"SetsN":              {2, sliced},
		"CapsN":              {2, sliced},
		"IgnoresN":           {2, sliced},
		"Registers":          {2, sliced},
	} {
		c := cases[name]
		if c.Change == nil || math.Abs(math.Log((1+*c.Change)/want.ratio)) > math.Log(1.4) {
			t.Errorf("%s: %s %+v, want a ratio of about %v", name, c.Verdict, c.Metrics[result.SecPerOp], want.ratio)
		}
		if !inMode(name, want.modes...) {
			t.Errorf("%s: mode %s (%s), want %v", name, c.Mode, c.ModeReason, want.modes)
		}
	}

	if c := cases["Collects"]; !inMode("Collects", "one core") {
		t.Errorf("serial code that collects garbage was %s (%s)", c.Mode, c.ModeReason)
	}
	if c := cases["CollectsBesideAGoroutine"]; c.Mode == "one core" || c.Rounds == 0 {
		t.Errorf("two goroutines had %d rounds, %s", c.Rounds, c.Mode)
	}
	if c := cases["StopsTheWorld"]; (c.Mode == "one core" || c.Mode == "pinned") && runtime.NumCPU() > 1 || c.Rounds == 0 {
		t.Errorf("a benchmark that stops the world had %d rounds, %s", c.Rounds, c.Mode)
	}
	if c := cases["SeldomSleeps"]; c.Mode != "whole" {
		t.Errorf("a benchmark that seldom sleeps was %s", c.Mode)
	}
	if c := cases["Parallel"]; (c.Mode == "pinned" || c.Mode == "one core") && runtime.NumCPU() > 1 || c.Metrics["procs"].Baseline != float64(runtime.GOMAXPROCS(0)) {
		t.Errorf("a parallel benchmark was %s, on %v cores", c.Mode, c.Metrics["procs"].Baseline)
	}
	if m := cases["HalfAnAllocation"].Metrics[result.AllocsPerOp]; m.Baseline != 0 || math.Abs(m.Variant-0.5) > 0.01 {
		t.Errorf("allocations went from %v to %v, want 0 to 0.5", m.Baseline, m.Variant)
	}

	// On a clock that ran on, this would take at least twice as long.
	if m := cases["OwnClock"].Metrics; m["own"].Baseline/1e9 > 1.5*cmp.Or(cases["OwnClock"].Uncorrected, new(m[result.SecPerOp])).Baseline {
		t.Errorf("by the wall clock an iteration took %v ns, and by the timer %v s", m["own"].Baseline, m[result.SecPerOp].Baseline)
	}

	loop := cases["Loop"].Metrics
	if m := loop["iterations"]; m.Baseline != m.Variant || m.Baseline < 100 {
		t.Errorf("b.N was %v and %v", m.Baseline, m.Variant)
	}
	seconds := loop[result.SecPerOp].Baseline
	for unit, want := range map[string]float64{"elapsed-ns/op": seconds * 1e9, "MB/s": 1000 / 1e6 / seconds} {
		if got := loop[unit].Baseline; math.Abs(got/want-1) > 0.05 {
			t.Errorf("%s is %v, want %v", unit, got, want)
		}
	}
	// A clock that ran on while the benchmark was frozen would read three times its CPU time.
	if cpu := loop[result.CPUPerOp].Baseline; runtime.GOOS == "linux" && seconds > 1.3*cpu {
		t.Errorf("%v s an iteration, of which %v on a CPU", seconds, cpu)
	}
}

// Without a look at threads, waiting must still be told from working, and the clock stand still.
func TestBenchTrapsWithOnlySignals(t *testing.T) {
	traps := "--bench=^Benchmark(Loop|SpinOnClock|SlowPeer|ChildProcess)$"
	o := runTwinlap(t, "testdata/bench/traps", "bench", "--portable", traps, "--by", "v", "--margin", "60%", "--budget", "6s", "--steady", "--json").wantCode(t, 0)
	comparisons := decodeJSON[result.Run](t, o).Comparisons
	for _, c := range comparisons {
		waits := c.Case == "SlowPeer" || c.Case == "ChildProcess"
		if c.Change == nil || *c.Change < 0.3 || waits && c.Mode != "whole" || c.Mode == "pinned" || c.Uncorrected != nil {
			t.Errorf("%s is %s in mode %s (%s): %+v", c.Case, c.Verdict, c.Mode, c.ModeReason, c.Metrics[result.SecPerOp])
		}
	}
	if len(comparisons) != 4 {
		t.Errorf("got %s", o.stdout)
	}
}

// TestBenchLateWork has a variant that costs more only once it has run for longer
// than a short round does.
func TestBenchLateWork(t *testing.T) {
	o := runTwinlap(t, "testdata/bench/traps/late", "bench", "--by", "v", "--margin", "30%", "--budget", "15s", "--json").wantCode(t, 0)
	c := decodeJSON[result.Run](t, o).Comparisons[0]
	if c.Verdict == result.Same || c.Change != nil && *c.Change < 0.3 {
		t.Errorf("%s after %d rounds (%s): %+v", c.Verdict, c.Rounds, c.ModeReason, c.Metrics[result.SecPerOp])
	}
}

// A "get" finds nothing without its "put", and a "scan" fails.
func TestBenchHistory(t *testing.T) {
	o := runTwinlap(t, "testdata/bench/traps/store", "bench", "--variant", "a=HIT=1000", "--variant", "b=HIT=4000", "--margin", "60%", "--budget", "4s", "--json").wantCode(t, 0)
	for _, c := range decodeJSON[result.Run](t, o).Comparisons[1:] {
		if c.Change == nil || *c.Change < 1 {
			t.Errorf("%s is %s (%s): %+v", c.Case, c.Verdict, c.ModeReason, c.Metrics[result.SecPerOp])
		}
	}
}

// The overlay takes a name of the probe's, as a later Go release might.
func TestBenchWithoutTheProbe(t *testing.T) {
	t.Parallel()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir := writeFiles(t, "-- clash.go --\npackage testing\nvar twinlap int\n")
	overlay := filepath.Join(dir, "overlay.json")
	clash := filepath.Join(strings.TrimSpace(string(goroot)), "src", "testing", "clash.go")
	if err := os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, clash, filepath.Join(dir, "clash.go")), 0o600); err != nil {
		t.Fatal(err)
	}
	o := runTwinlap(t, "testdata/bench/traps/odd", "bench", "--variant=a=", "--variant=b='-overlay="+overlay+"'", "--metric=allocs/op", "--benchtime=2ms", "--budget=3s", "--json").wantCode(t, 0)
	comparisons := decodeJSON[result.Run](t, o).Comparisons
	for _, c := range comparisons {
		if c.Mode != "whole" || !strings.Contains(c.ModeReason, "probe does not fit") || c.Metrics[result.SecPerOp].Variant <= 0 || c.Verdict.Differs() {
			t.Errorf("%s is %s after %d rounds, %s: %s", c.Case, c.Verdict, c.Rounds, c.Mode, c.ModeReason)
		}
	}
	// A busy machine may leave a case undecided.
	if len(comparisons) != 5 || !slices.ContainsFunc(comparisons, func(c result.Comparison) bool { return c.Verdict == result.Same }) {
		t.Errorf("got %s", o.stdout)
	}
}

// quickly compares a package with itself, for a few rounds.
var quickly = []string{"bench", "--variant", "a=", "--variant", "b=INERT=1", "--margin", "90%", "--benchtime", "2ms", "--json"}

func TestBenchThatCannotRunTwiceAtOnce(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "s") // t.TempDir is too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := twinlapCommand(t, quickly...)
	cmd.Dir, cmd.Env = "testdata/bench/traps/exclusive", append(cmd.Env, "SOCKET="+filepath.Join(dir, "s"))
	run := decodeJSON[result.Run](t, runCommand(t, cmd).wantCode(t, 0))
	if c := run.Comparisons[0]; c.Mode != "whole" || c.Rounds < 5 {
		t.Errorf("%s after %d %s rounds: %s", c.Verdict, c.Rounds, c.Mode, c.Reason)
	}
}

func TestBenchOddPackage(t *testing.T) {
	t.Parallel()
	run := decodeJSON[result.Run](t, runTwinlap(t, "testdata/bench/traps/odd", quickly...).wantCode(t, 0))
	var names []string
	for _, c := range run.Comparisons {
		names = append(names, c.Case)
		if c.Rounds < 5 {
			t.Errorf("%s had %d rounds", c.Case, c.Rounds)
		}
	}
	if want := []string{"Names/a_b", `Names/(x|y)+[\`, "Names/dup", "Names/dup#01", "Names/dup/deeper"}; !slices.Equal(names, want) {
		t.Errorf("cases %q, want %q", names, want)
	}
	if len(run.Skipped) != 1 || run.Skipped[0].Case != "Skips" {
		t.Errorf("skipped %+v", run.Skipped)
	}
}
