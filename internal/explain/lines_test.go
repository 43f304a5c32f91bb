package explain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/twinlap/twinlap/internal/result"
)

// source is the file app.go in a folder. The real compiler gives its diagnostics.
type source struct{ dir, text string }

func (s source) Name(file string) string {
	if filepath.Base(file) == "app.go" {
		return "app.go"
	}
	return ""
}

func (s source) Read(string) ([]byte, error) { return []byte(s.text), nil }

func (s source) Diagnostics(ctx context.Context, _ []string) ([][]byte, error) {
	if err := os.WriteFile(filepath.Join(s.dir, "app.go"), []byte(s.text), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "go", "tool", "compile", "-p=app", "-json=0,file://"+filepath.ToSlash(s.dir), filepath.Join(s.dir, "app.go"))
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, errors.New(string(out))
	}
	data, err := os.ReadFile(filepath.Join(s.dir, "app", "app.json"))
	return [][]byte{data}, err
}

// version is a side's code with made-up profiles. A stack is like "F:3 +g:7": line 3
// of F, and line 7 of g, which is inlined there.
type version struct {
	text        string
	cpu, allocs counts
}

func (v version) profiles(t *testing.T) Profiles {
	t.Helper()
	return Profiles{
		CPU: v.encode(t, v.cpu, "samples", "cpu", 1e6), CPUOps: 1,
		AllocsAfter: v.encode(t, v.allocs, "alloc_objects", "alloc_space", 64), AllocOps: 1,
		Code: source{t.TempDir(), v.text},
	}
}

func (v version) encode(t *testing.T, stacks counts, count, amount string, each int64) []byte {
	t.Helper()
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: count}, {Type: amount}}, PeriodType: new(profile.ValueType)}
	p.Function = []*profile.Function{{ID: 1, Name: "runtime.main", Filename: "/go/src/runtime/proc.go"}}
	for _, calls := range slices.Sorted(maps.Keys(stacks)) {
		sample := &profile.Sample{Value: []int64{stacks[calls], stacks[calls] * each}}
		for call := range strings.FieldsSeq(calls) {
			name, number, _ := strings.Cut(strings.TrimPrefix(call, "+"), ":")
			before, _, _ := strings.Cut(v.text, "func "+name+"(")
			line := profile.Line{Function: &profile.Function{
				ID: uint64(len(p.Function) + 1), Name: "app." + name, Filename: "/home/me/app.go", StartLine: int64(strings.Count(before, "\n") + 1),
			}}
			if _, err := fmt.Sscan(number, &line.Line); err != nil {
				t.Fatal(err)
			}
			if p.Function = append(p.Function, line.Function); call[0] != '+' {
				p.Location = append(p.Location, &profile.Location{ID: line.Function.ID})
				sample.Location = slices.Insert(sample.Location, 0, p.Location[len(p.Location)-1])
			}
			sample.Location[0].Line = slices.Insert(sample.Location[0].Line, 0, line)
		}
		p.Sample = append(p.Sample, sample)
	}
	var data strings.Builder
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	return []byte(data.String())
}

// explained takes the profiles' totals for what the rounds measured.
func explained(t *testing.T, baseline, variant version, verdict result.Verdict) *result.Explanation {
	t.Helper()
	total := func(stacks counts, each float64) (sum float64) {
		for _, n := range stacks {
			sum += float64(n) * each
		}
		return sum
	}
	cpu := result.Metric{Baseline: total(baseline.cpu, 1e-3), Variant: total(variant.cpu, 1e-3)}
	e, err := Explain(t.Context(), baseline.profiles(t), variant.profiles(t), result.Comparison{
		Verdict: verdict, Primary: result.SecPerOp,
		Metrics: map[string]result.Metric{
			result.SecPerOp: cpu, result.CPUPerOp: cpu,
			result.AllocsPerOp: {Baseline: total(baseline.allocs, 1), Variant: total(variant.allocs, 1), Exact: true},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func named(e *result.Explanation) string {
	var all []string
	for _, c := range e.Causes {
		text := strings.TrimSpace(fmt.Sprintf("%s %d %s%s", c.Kind, c.Line, c.Subject, c.Reason))
		if c.Edit > 0 {
			text += fmt.Sprint(" edit ", c.Edit)
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

const summing = `package app
var table [256]int
var kept *int
func Sum(data []byte) (sum int) {
	n := len(data)
	for _, b := range data[:n] {
		sum += table[b]
		sum = mix(sum)
	}
	return sum
}
func mix(h int) int {
	return h * 31
}
func Fill(n int) int {
	p := build(n)
	return *p
}
func build(n int) *int {
	v := n
	return &v
}
func Cold(data []byte) byte {
	return data[0]
}
`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(summing) }

var usual = version{text: summing, cpu: counts{"Sum:6": 200, "Sum:7": 500, "Sum:8 +mix:13": 300, "Fill:16 +build:20": 20}}

func TestCausesAreNamedWithTheirLines(t *testing.T) {
	for name, c := range map[string]struct {
		variant version
		want    string
	}{
		"an escape, with the edit that leads to the heap": {version{
			edited("\treturn *p", "\tkept = p\n\treturn *p"),
			counts{"Sum:6": 200, "Sum:7": 500, "Sum:8 +mix:13": 300, "Fill:16 +build:21": 20}, counts{"Fill:16 +build:21": 1},
		}, "escape 21 v edit 17"},
		"an escape that follows from a lost inlining": {version{
			edited("func build", "//go:noinline\nfunc build"),
			counts{"Sum:6": 200, "Sum:7": 500, "Sum:8 +mix:13": 300, "Fill:16 build:21": 400}, counts{"Fill:16 build:21": 1},
		}, "escape 21 v, not-inlined 20 marked go:noinline"},
		"a lost inlining, and not the lines that trade its time": {version{
			text: edited("func mix", "//go:noinline\nfunc mix"),
			cpu:  counts{"Sum:6": 50, "Sum:7": 500, "Sum:8": 400, "Sum:8 mix:13": 300, "Sum:8 mix:14": 400},
		}, "not-inlined 13 marked go:noinline"},
		"a bounds check on a line that has moved": {version{
			text: edited("var table [256]int", "\nvar table []int"),
			cpu:  counts{"Sum:7": 200, "Sum:8": 900, "Sum:9 +mix:14": 300},
		}, "bounds-check 8"},
		"more work, although it has a check": {version{
			text: edited("sum += table[b]", "sum += table[b] / table[sum]"),
			cpu:  counts{"Sum:6": 200, "Sum:7": 1200, "Sum:8 +mix:13": 300},
		}, "line 7"},
		"far more work than a check can make": {version{
			text: edited("var table [256]int", "var table []int"),
			cpu:  counts{"Sum:6": 200, "Sum:7": 9000, "Sum:8 +mix:13": 300},
		}, "line 7"},
		"a dearer loop, and not a decision in code that did not run": {version{
			text: edited("len(data)", "cap(data)", "func Cold", "//go:noinline\nfunc Cold", "data[0]", "data[0] + data[9]"),
			cpu:  counts{"Sum:6": 400, "Sum:7": 1000, "Sum:8 +mix:13": 600},
		}, "line 7 edit 5"},
	} {
		if got := named(explained(t, usual, c.variant, result.Slower)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		// A gain has the same causes, on the baseline's side.
		if got := named(explained(t, c.variant, usual, result.Faster)); got != c.want {
			t.Errorf("%s, reversed: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTimeThatMovedWithinInlinedCodeIsNoFinding(t *testing.T) {
	moved := version{text: summing, cpu: counts{"Sum:6": 200, "Sum:7": 100, "Sum:8 +mix:13": 700, "Fill:16 +build:20": 400}}
	e := explained(t, usual, moved, result.Slower)
	if got := rows(e.CPU, 1e3) + "; " + named(e); got != "app.build 20>400; line 20" {
		t.Errorf("got %s", got)
	}
	// Here the family did get dearer, but by less than mix alone.
	moved.cpu = counts{"Sum:6": 200, "Sum:7": 100, "Sum:8 +mix:13": 1200}
	if got := rows(explained(t, usual, moved, result.Slower).CPU, 1e3); !strings.HasPrefix(got, "app.Sum 1000>1500") {
		t.Errorf("got %s", got)
	}
}

func TestNothingIsNamedWithoutADifference(t *testing.T) {
	noisy := version{edited("var table [256]int", "var table []int"), counts{"Sum:7": 2000}, counts{"Fill:16 +build:20": 1}}
	for _, verdict := range []result.Verdict{result.Same, result.Inconclusive} {
		if e := explained(t, usual, noisy, verdict); len(e.CPU)+len(e.Allocs)+len(e.Causes)+len(e.Listings) > 0 || e.Flame != nil {
			t.Errorf("%s: got %+v", verdict, e)
		}
	}
}

func TestTimeSpentWaitingIsNotPutOnALine(t *testing.T) {
	c := result.Comparison{Verdict: result.Slower, Primary: result.SecPerOp, Metrics: map[string]result.Metric{
		result.SecPerOp: {Baseline: 10, Variant: 20},
		result.CPUPerOp: {Baseline: 1, Variant: 1.1, Interval: result.Interval{Low: new(-0.1), High: new(0.3)}},
	}}
	if got := cpuDifference(c); got != 0 {
		t.Errorf("got %g", got)
	}
}

func TestCounterpartsAreMatchedLineByLine(t *testing.T) {
	const text = `package app
var sink int
func A(n int) {
	sink *= n
	sink += n
}
func B(n int) {
	sink *= n
	sink /= n
}
`
	e := explained(t, version{text: text, cpu: counts{"A:4": 900, "A:5": 100}}, version{text: text, cpu: counts{"B:8": 900, "B:9": 600}}, result.Slower)
	if got := named(e); got != "line 9" || e.Causes[0].Baseline != 0.1 {
		t.Errorf("got %+v", e.Causes)
	}
}

func TestListingHasTheEditsThatRan(t *testing.T) {
	variant := version{
		text: edited("[256]int", "[257]int", "\tn := len(data)", "\tpassword := \"hunter2\"\n\tn := len(password)", "data[0]", "data[1]"),
		cpu:  counts{"Sum:6": 700, "Sum:7": 200, "Sum:8": 500, "Sum:9 +mix:14": 300},
	}
	var got []string
	for _, l := range explained(t, usual, variant, result.Slower).Listings[0].Lines {
		if min(l.Number[0], l.Number[1]) == 0 || l.CPU[1] > 0 {
			got = append(got, fmt.Sprintf("%v %.1f %s", l.Number, l.CPU, strings.TrimSpace(l.Text)))
		}
	}
	want := []string{
		"[2 0] [0.0 0.0] var table [256]int",
		"[0 2] [0.0 0.0] var table [257]int",
		"[5 0] [0.0 0.0] n := len(data)",
		`[0 5] [0.0 0.0] password := "REDACTED"`,
		"[0 6] [0.0 0.7] n := len(password)",
		"[6 7] [0.2 0.2] for _, b := range data[:n] {",
		"[7 8] [0.5 0.5] sum += table[b]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestLinesAreMatchedAcrossManyEdits(t *testing.T) {
	var text [2]strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text[0], "same%d\nold%[1]d\n", i)
		fmt.Fprintf(&text[1], "\tsame%d\r\nnew%[1]d\r\nmore\r\n", i)
	}
	a := align([2]Code{source{text: text[0].String()}, source{text: text[1].String()}}, []string{"app.go"}, nil)
	for i := range 500 {
		for n := 1; n <= 2; n++ {
			before, after := a.placeOf(baselineSide, position{"app.go", 2*i + n}), a.placeOf(variantSide, position{"app.go", 3*i + n})
			if before != after || before.edited != (n == 2) {
				t.Fatalf("line %d is at %+v and at %+v", 2*i+n, before, after)
			}
		}
	}
}

func FuzzDiagnostics(f *testing.F) {
	f.Add(`{"file":"app.go"}{"code":"escapes","message":"v","relatedInformation":[{"message":"inlineLoc","location":{"uri":"file:///app.go"}}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		decisions, _ := readDiagnostics(source{}, [][]byte{[]byte(data)})
		for _, d := range decisions {
			if d.inner.file != "app.go" || d.outer.file != "app.go" {
				t.Errorf("%+v is not the user's", d)
			}
		}
	})
}
