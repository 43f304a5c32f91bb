package explain

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/twinlap/twinlap/internal/result"
)

// counts holds the samples of each stack: function names, the outermost first.
type counts map[string]int64

// cpu makes a profile of one op, at a millisecond a sample. Package app is the
// user's, although its path looks like the standard library's; main is the probe.
func cpu(t *testing.T, stacks counts) Profiles {
	t.Helper()
	return Profiles{CPU: encode(t, stacks, "samples", "cpu", 1e6), CPUOps: 1}
}

// encode makes a profile in which each sample stands for the same amount.
func encode(t *testing.T, stacks counts, count, amount string, each int64) []byte {
	t.Helper()
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: count}, {Type: amount}}, PeriodType: new(profile.ValueType)}
	for _, names := range slices.Sorted(maps.Keys(stacks)) {
		sample := &profile.Sample{Value: []int64{stacks[names], stacks[names] * each}}
		for _, name := range slices.Backward(strings.Fields(names)) {
			id, root := uint64(len(p.Function)+1), "/go/src/"
			if strings.HasPrefix(name, "app.") {
				root = "/home/me/"
			}
			f := &profile.Function{ID: id, Name: name, Filename: root + packageOf(name) + "/file.go"}
			if strings.HasPrefix(name, "main.") {
				f.Filename = "/home/me/twinlap_probe.go"
			}
			location := &profile.Location{ID: id, Line: []profile.Line{{Function: f}}}
			p.Function, p.Location, sample.Location = append(p.Function, f), append(p.Location, location), append(sample.Location, location)
		}
		p.Sample = append(p.Sample, sample)
	}
	var data bytes.Buffer
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func diff(t *testing.T, baseline, variant Profiles) *result.Explanation {
	t.Helper()
	e, err := Diff(baseline, variant)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func rows(costs []result.FunctionCost, scale float64) string {
	var lines []string
	for _, c := range costs {
		lines = append(lines, fmt.Sprintf("%s %.0f>%.0f", c.Function, c.Baseline*scale, c.Variant*scale))
	}
	return strings.Join(lines, ", ")
}

func TestWhoIsNamed(t *testing.T) {
	const run = "testing.(*B).runN "
	const b = run + "app.Benchmark "
	for _, c := range []struct {
		name              string
		baseline, variant counts
		want              string
	}{
		{
			"the caller of the allocator and of the standard library",
			counts{b + "app.list app.scan runtime.mallocgc": 500, b + "app.sign crypto/sha256.Sum256": 500, b + "app.rest": 900},
			counts{b + "app.list app.scan runtime.mallocgc": 900, b + "app.sign crypto/sha256.Sum256": 200, b + "app.rest": 910},
			"app.scan 500>900, app.sign 500>200",
		},
		{
			"the one caller under which a helper changed",
			counts{b + "app.parse app.helper app.inner": 500, b + "app.print app.helper app.inner": 500},
			counts{b + "app.parse app.helper app.inner": 1000, b + "app.print app.helper app.inner": 510},
			"app.parse 500>1000",
		},
		{
			"a helper that changed under all callers",
			counts{b + "app.parse app.helper": 500, b + "app.print app.helper": 500},
			counts{b + "app.parse app.helper": 1000, b + "app.print app.helper": 950},
			"app.helper 1000>1950",
		},
		{
			"functions that stand in each other's place",
			counts{run + "app.BenchmarkA": 400, run + "app.BenchmarkA app.values": 300, run + "app.BenchmarkA app.encode": 900},
			counts{run + "app.BenchmarkB": 400, run + "app.BenchmarkB app.pointers": 600, run + "app.BenchmarkB app.encode": 900},
			"app.values vs pointers 300>600",
		},
		{
			"what a benchmark calls, not the benchmark",
			counts{b + "sort.Ints sort.insertionSort": 900}, counts{b + "slices.Sort[go.shape.[]a/b.c]": 300},
			"sort.Ints vs slices.Sort[go.shape.[]a/b.c] 900>300",
		},
		{
			"the collector, and never the profiler",
			counts{"runtime.gcBgMarkWorker runtime.scanobject": 100, b + "app.f": 500},
			counts{"runtime.gcBgMarkWorker runtime.scanobject": 200, b + "app.f": 500, b + "app.f runtime.gcAssistAlloc": 100, "runtime/pprof.profileWriter": 500},
			collector + " 100>300",
		},
		{
			"a program's own use of the profiler, but not the probe's",
			counts{b + "app.watch runtime/pprof.writeHeap": 100},
			counts{b + "app.watch runtime/pprof.writeHeap": 300, "main.init.0.func1 runtime/pprof.writeAlloc": 500},
			"app.watch 100>300",
		},
		{
			"within the standard library, when there is nothing else",
			counts{"net/http.(*conn).serve net/textproto.ReadMIMEHeader runtime.memmove": 100},
			counts{"net/http.(*conn).serve net/textproto.ReadMIMEHeader runtime.memmove": 300},
			"net/textproto.ReadMIMEHeader 100>300",
		},
	} {
		if got := rows(diff(t, cpu(t, c.baseline), cpu(t, c.variant)).CPU, 1e3); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestSamplingNoiseIsSeldomNamed(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() Profiles {
		stacks := counts{}
		for range 500 {
			stacks[fmt.Sprintf("testing.run app.f%d", int(3*rng.ExpFloat64()))]++
		}
		return cpu(t, stacks)
	}
	named := 0
	for range 100 {
		named += min(1, len(diff(t, draw(), draw()).CPU))
	}
	if named > 20 {
		t.Errorf("%d of 100 pairs of equal programs have a function named", named)
	}
}

func TestCostsArePerOpAndScaledToTheMeasuredTime(t *testing.T) {
	stacks := counts{"testing.run app.most": 490, "testing.run app.rest": 10}
	baseline, variant := cpu(t, stacks), cpu(t, stacks)
	baseline.CPUOps, baseline.CPUSeconds = 1000, 2
	variant.CPUOps, variant.CPUSeconds = 2000, 4.2
	if got := rows(diff(t, baseline, variant).CPU, 1e6); got != "app.most 1960>2058" {
		t.Errorf("got %s", got)
	}
}

func TestFlameIsPrunedAndAddsUp(t *testing.T) {
	stacks := counts{}
	for i := range 100 {
		stacks[fmt.Sprintf("app.main app.a%d app.loop app.loop app.b app.c", i)] = int64(100 + i)
	}
	frames := 0
	var walk func(f result.Frame, parent string)
	walk = func(f result.Frame, parent string) {
		frames++
		below := 0.0
		for _, child := range f.Children {
			below += child.Baseline
			walk(child, f.Function)
		}
		if below > f.Baseline+1e-9 || f.Function == parent {
			t.Errorf("%s under %s costs %g, and its children %g", f.Function, parent, f.Baseline, below)
		}
	}
	root := diff(t, cpu(t, stacks), cpu(t, stacks)).Flame
	if walk(*root, ""); frames != flameFrames || math.Abs(root.Variant-14.95) > 1e-9 {
		t.Errorf("%d frames that cost %g", frames, root.Variant)
	}
}

func TestTinyObjectsThatTradeBlocksAreNotNamed(t *testing.T) {
	for _, c := range []struct {
		size    int64
		variant counts
		want    string
	}{
		{tinyBlock, counts{"app.parse": 409, "app.handle": 91}, ""},
		{tinyBlock, counts{"app.parse": 458, "app.handle": 42, "app.added": 50}, "app.added 0>50"},
		{tinyBlock, counts{"app.parse": 558, "app.handle": 42}, "app.parse 458>558"},
		{2 * tinyBlock, counts{"app.parse": 458, "app.handle": 54}, "app.handle 42>54"},
	} {
		allocs := func(stacks counts) Profiles {
			return Profiles{AllocsAfter: encode(t, stacks, "alloc_objects", "alloc_space", c.size), AllocOps: 100}
		}
		if got := rows(diff(t, allocs(counts{"app.parse": 458, "app.handle": 42}), allocs(c.variant)).Allocs, 100); got != c.want {
			t.Errorf("%d bytes, %v: got %q, want %q", c.size, c.variant, got, c.want)
		}
	}
}

func TestRefilledPoolsAreNotNamed(t *testing.T) {
	for ops, want := range map[int64]string{2000: "app.handle 200>220", 125: "app.pooled 100>0"} {
		allocs := func(stacks counts) Profiles {
			return Profiles{AllocsAfter: encode(t, stacks, "alloc_objects", "alloc_space", 64), AllocOps: float64(ops), Concurrency: 125}
		}
		e := diff(t, allocs(counts{"app.handle": 2 * ops, "app.pooled": 125}), allocs(counts{"app.handle": 2*ops + ops/5}))
		if got := rows(e.Allocs, 100); got != want {
			t.Errorf("%d ops: got %q, want %q", ops, got, want)
		}
	}
}

var sink *[4]*int

//go:noinline
func allocate(n int) {
	for range n {
		sink = new([4]*int)
	}
}

func TestAllocationsOfTheRealRuntime(t *testing.T) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	snapshot := func() []byte {
		runtime.GC()
		var data bytes.Buffer
		if err := pprof.Lookup("allocs").WriteTo(&data, 0); err != nil {
			t.Fatal(err)
		}
		return data.Bytes()
	}
	const ops = 10_000
	var sides []Profiles
	for _, perOp := range []int{2, 5} {
		before := snapshot()
		allocate(ops * perOp)
		sides = append(sides, Profiles{AllocsBefore: before, AllocsAfter: snapshot(), AllocOps: ops})
	}
	e := diff(t, sides[0], sides[1])
	if got := rows(e.Allocs, 1); !strings.HasSuffix(strings.Split(got, ",")[0], "explain.allocate 2>5") || e.Flame != nil {
		t.Errorf("got %s", got)
	}
	_, file, err := sides[1].Files(nil)
	if err != nil {
		t.Fatal(err)
	}
	if saved := diff(t, sides[0], Profiles{AllocsAfter: file, AllocOps: ops}); saved.Allocs[0] != e.Allocs[0] {
		t.Errorf("the saved file gives %v", saved.Allocs)
	}
	if _, err := Diff(Profiles{CPU: file, CPUOps: 1}, Profiles{}); err == nil {
		t.Error("an allocation profile passed for a CPU profile")
	}
}
