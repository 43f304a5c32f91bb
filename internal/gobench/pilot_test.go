package gobench

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
	mb = 1 << 20
)

func busy(n int, d time.Duration) *timing {
	return &timing{n: n, wall: d, cpu: d, span: d, heapGoal: 4 * mb, headroom: 4 * mb}
}

func TestLength(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*flight)
		want   time.Duration
	}{
		{"plain", func(*flight) {}, shortRun},
		{"a millisecond of timed set-up", func(f *flight) { f.one = busy(1, ms) }, 200 * ms},
		{"much timed set-up", func(f *flight) { f.one = busy(1, 20*ms) }, longRun},
		{"b.N is a size", func(f *flight) { f.previous = busy(10_000, ms) }, longRun},
		{"it keeps what it makes", func(f *flight) { f.last.heapGoal = 200 * mb }, longRun},
		{"a small heap, often collected", func(f *flight) { f.last.bytes = 60 * mb }, shortRun},
		{"a large heap, seldom collected", func(f *flight) {
			f.last.bytes, f.last.headroom, f.gcCost = 60*mb, 400*mb, 80*ms
		}, longRun},
		{"a large heap, as good as never collected", func(f *flight) {
			f.last.bytes, f.last.headroom, f.gcCost = 1000, 400*mb, 80*ms
		}, shortRun},
		{"slow iterations side by side", func(f *flight) {
			f.one, f.previous, f.last, f.seen = busy(1, 10*ms), busy(1, 10*ms), busy(12, 60*ms), sightings{0, 10, 190}
			f.last.cpu = 120 * ms
		}, 250 * ms},
	} {
		f := &flight{one: busy(1, us), previous: busy(10_000, 10*ms), last: busy(60_000, 60*ms), gcCost: 500 * us, seen: sightings{0, 200, 0}}
		tt.change(f)
		if got := f.length(); (got - tt.want).Abs() > ms {
			t.Errorf("%s: %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestChooseN(t *testing.T) {
	for _, tt := range []struct {
		slowdown float64
		sized    bool
		want     [2]int
	}{
		{1.5, false, [2]int{40_000, 40_000}},
		{4, false, [2]int{20_000, 20_000}},
		{10, false, [2]int{12_000, 12_000}},
		{1000, false, [2]int{10_000, 120}},
		{1000, true, [2]int{120, 120}},
	} {
		entries := []*entry{
			{pilot: pilot{perOp: 1e-6, length: shortRun, sized: tt.sized}},
			{pilot: pilot{perOp: 1e-6 * tt.slowdown, length: shortRun}},
		}
		chooseN(entries, 0)
		for i, e := range entries {
			if math.Abs(float64(e.n-tt.want[i])) > 1 {
				t.Errorf("%+v: variant %d got b.N = %d", tt, i, e.n)
			}
		}
	}
}

func TestAGivenLengthIsKept(t *testing.T) {
	entries := []*entry{{pilot: pilot{perOp: 1e-6}}, {pilot: pilot{perOp: 1.5e-6}}}
	if chooseN(entries, shortRun); entries[0].n < 59_999 {
		t.Errorf("the faster variant works for %v", entries[0].span(entries[0].n))
	}
}

func TestLazyReleaseOnlyWhereFaultsAreSmallAndShared(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*entry)
		want   bool
	}{
		{"a little more of the same", func(e *entry) { e.bytesPerOp *= 1.1 }, true},
		{"half the bytes", func(e *entry) { e.bytesPerOp /= 2 }, false},
		{"no collections", func(e *entry) { e.opsPerGC = 0 }, false},
		{"a flood of bytes", func(e *entry) { e.perOp /= 10 }, false},
		{"a growing heap", func(e *entry) { e.sized = true }, false},
		{"the user tunes the runtime", func(e *entry) { e.command.env = []string{"A=b", "GODEBUG=gctrace=1"} }, false},
	} {
		baseline := entry{pilot: pilot{perOp: 1e-6, bytesPerOp: 1000, opsPerGC: 4000}}
		variant := baseline
		tt.change(&variant)
		if got := suitsLazyRelease([]*entry{&baseline, &variant}); got != tt.want {
			t.Errorf("%s: got %t", tt.name, got)
		}
	}
}

func TestQueuingBystandersAreNotParallelWork(t *testing.T) {
	crowd := make([]time.Duration, 20)
	for i := range crowd {
		crowd[i] = 3 * ms
	}
	for _, tt := range []struct {
		name string
		ran  []time.Duration
		want sightings
	}{
		{"a worker and the monitor", []time.Duration{58 * ms, 2 * ms}, sightings{1, 2, 0}},
		{"two workers", []time.Duration{30 * ms, 30 * ms}, sightings{1, 1, 1}},
		{"many small workers", crowd, sightings{1, 1, 1}},
	} {
		after := proc.ThreadTimes{}
		for id, ran := range tt.ran {
			after[id] = proc.ThreadTime{Ran: ran}
		}
		if got := count([][]int{{}, {1}, {0, 1}}, bystanders(nil, after)); got != tt.want {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestVariantsWarmUpAlike(t *testing.T) {
	entries := []*entry{{n: 1000, pilot: pilot{opsPerGC: 100}}, {n: 1000, pilot: pilot{opsPerGC: 125}}, {n: 1000}}
	chooseWarmUp(entries)
	for i, e := range entries {
		if e.warmN != 500 {
			t.Errorf("variant %d warms up on %d iterations, want four cycles of the slowest collector", i, e.warmN)
		}
	}
}

func TestUndisturbed(t *testing.T) {
	type threads = []proc.ThreadTime
	for _, tt := range []struct {
		name            string
		wall, cpu, want time.Duration
		threads         threads
	}{
		{"alone", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: 2 * ms}}},
		{"beside a hog", 2 * ms, ms, ms, threads{{Ran: ms, Queued: ms}}},
		{"the host took the CPU", 2 * ms, ms, ms, threads{{Ran: ms}}},
		{"two threads on two cores", 2 * ms, 4 * ms, 2 * ms, threads{{Ran: 2 * ms}, {Ran: 2 * ms}}},
		{"two threads on one core", 2 * ms, 2 * ms, ms, threads{{Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}}},
		{"two threads in turn", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: ms}, {Ran: ms}}},
		{"an idle thread queued", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: ms}, {Ran: ms}, {Ran: us, Queued: 2 * ms}}},
		{"more threads than cores", 2 * ms, 4 * ms, 2 * ms, threads{{Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}}},
		{"no scheduler statistics", 2 * ms, 3 * ms, 2 * ms, nil},
	} {
		if got := undisturbed(tt.wall, tt.cpu, tt.threads, 2); got != tt.want {
			t.Errorf("%s: %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestSelfTimed(t *testing.T) {
	for _, tt := range []struct {
		unit          string
		before, after float64
		suspect       bool
	}{
		{"compares/op", 7, 7, false},
		{"ns/elem", 10, 11, false},
		{"items/s", 11, 10, false},
		{"latency", 10, 50, true},
		{"p50-ns", 40, 40, true},
	} {
		plain := &timing{wall: 100 * ms, reported: map[string]float64{tt.unit: tt.before}}
		frozen := &timing{wall: 110 * ms, reported: map[string]float64{tt.unit: tt.after}}
		if got := selfTimed(plain, frozen) != ""; got != tt.suspect {
			t.Errorf("%+v: suspected %v", tt, got)
		}
	}
}

func TestSourceText(t *testing.T) {
	text := func(code string) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a_test.go"), []byte("package p\n"+code), 0o600); err != nil {
			t.Fatal(err)
		}
		return parseTests(build.Package{Dir: dir, TestFiles: []string{"a_test.go"}}).text("BenchmarkA/sub")
	}
	original := text("const size = 1\nfunc fill() int { return size }\nfunc BenchmarkA(b *B) { fill() }")
	if text("func BenchmarkB() {}\n// Fills.\nfunc BenchmarkA(b *B) {\n\n\tfill() // once\n}\nconst size = 1\nfunc fill() int {\n\treturn size\n}") != original {
		t.Error("comments, layout and another benchmark count as an edit")
	}
	if text("const size = 2\nfunc fill() int { return size }\nfunc BenchmarkA(b *B) { fill() }") == original {
		t.Error("a constant that the benchmark reaches does not count as an edit")
	}
}
