package gobench

import (
	"math"
	"os"
	"path/filepath"
	"slices"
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
		change func(*growth)
		want   time.Duration
	}{
		{"plain", func(*growth) {}, shortRun},
		{"a millisecond of timed set-up", func(f *growth) { f.one = busy(1, ms) }, 200 * ms},
		{"much timed set-up", func(f *growth) { f.one = busy(1, 20*ms) }, longRun},
		{"b.N is a size", func(f *growth) { f.previous = busy(10_000, ms) }, longRun},
		{"it keeps what it makes", func(f *growth) { f.last.heapGoal = 200 * mb }, longRun},
		{"a small heap, often collected", func(f *growth) { f.last.bytes = 60 * mb }, shortRun},
		{"a large heap, seldom collected", func(f *growth) {
			f.last.bytes, f.last.headroom, f.gcCost = 60*mb, 400*mb, 80*ms
		}, longRun},
		{"a large heap, as good as never collected", func(f *growth) {
			f.last.bytes, f.last.headroom, f.gcCost = 1000, 400*mb, 80*ms
		}, shortRun},
		{"slow iterations side by side", func(f *growth) {
			f.one, f.previous, f.last, f.overlap = busy(1, 10*ms), busy(1, 10*ms), busy(12, 60*ms), 55*ms
			f.last.cpu = 120 * ms
		}, 250 * ms},
	} {
		f := &growth{one: busy(1, us), previous: busy(10_000, 10*ms), last: busy(60_000, 60*ms), gcCost: 500 * us}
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

func TestQueuingBystandersAreNotParallelWork(t *testing.T) {
	worker, monitor := proc.ThreadTime{Ran: 40 * ms, Queued: 20 * ms}, proc.ThreadTime{Ran: ms, Queued: 50 * ms}
	if got := demand([]proc.ThreadTime{worker, monitor}); got != 61*ms {
		t.Errorf("a worker and the monitor want %v", got)
	}
	if got := demand([]proc.ThreadTime{worker, worker}); got != 120*ms {
		t.Errorf("two workers want %v", got)
	}
}

func TestHistory(t *testing.T) {
	e := &entry{found: found{name: "BenchmarkStore/get/v=b"}, earlier: []found{
		{name: "BenchmarkCheap", took: ms},
		{name: "BenchmarkDear", took: 300 * ms},
		{name: "BenchmarkStore/fails", err: errHung},
		{name: "BenchmarkStore/put", took: 30 * ms},
		{name: "BenchmarkStore/get/v=a"},
	}}
	got := history(e, []*entry{{found: e.earlier[4]}, e})
	if want := []string{"BenchmarkStore/put", "BenchmarkCheap"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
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
