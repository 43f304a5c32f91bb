package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchproc"
	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

var update = flag.Bool("update", false, "rewrite the expected text and Markdown of the samples")

// samples are real runs, saved in format 1. They are never rewritten: every
// later release has to read them.
var samples = []string{"study", "bench", "http", "load"}

func sampleFile(name, ext string) string { return filepath.Join("testdata", "format1", name+ext) }

func sample(name string) *result.Run {
	run, err := result.Read(sampleFile(name, ".json"))
	if err != nil {
		panic(err)
	}
	return run
}

func render(t rapid.TB, run *result.Run, format Format) []byte {
	t.Helper()
	out, err := Render(run, format, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// holds reports whether every field of want is in got, with the same value.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for key, value := range want {
			field, found := fields[key]
			ok = ok && found && holds(field, value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, holds)
	}
	return got == want
}

func TestFormat1KeepsEveryField(t *testing.T) {
	// The rare ones are made up, and as frozen. They hold the fields that the real runs lack.
	for _, name := range append([]string{"rare-load", "rare-study"}, samples...) {
		data, err := os.ReadFile(sampleFile(name, ".json"))
		var got, want any
		if err != nil || json.Unmarshal(data, &want) != nil || json.Unmarshal(render(t, sample(name), JSON), &got) != nil {
			t.Fatalf("%s is not JSON: %v", name, err)
		}
		if !holds(got, want) {
			t.Errorf("a field of %s was renamed, dropped or changed; that takes a new format", name)
		}
	}
}

func TestFormat1ReadsAsItDid(t *testing.T) {
	for _, name := range samples {
		for ext, format := range map[string]Format{".txt": Text, ".md": Markdown} {
			got := render(t, sample(name), format)
			if *update {
				if err := os.WriteFile(sampleFile(name, ext), got, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(sampleFile(name, ext))
			if err != nil || !bytes.Equal(got, bytes.ReplaceAll(want, []byte("\r\n"), []byte("\n"))) {
				t.Errorf("%s differs (%v); if that is meant, run the test with -update:\n%s", sampleFile(name, ext), err, got)
			}
		}
	}
}

func everyRun() []*result.Run {
	runs := []*result.Run{reporttest.Suite(200), reporttest.Heavy(1), reporttest.Heavy(8), reporttest.Hour(), reporttest.Reached(), reporttest.Single(), taught()}
	for _, name := range samples {
		runs = append(runs, sample(name))
	}
	return runs
}

func TestTextFits80ColumnsAndColorChangesNothingElse(t *testing.T) {
	wide := reporttest.Suite(40)
	for i := range wide.Comparisons {
		c := &wide.Comparisons[i]
		c.Case, c.Baseline = "解析/"+c.Case, "origin/a-branch-with-a-very-long-name"
	}
	codes := regexp.MustCompile("\x1b\\[[0-9]+m")
	for _, run := range append(everyRun(), wide) {
		text := render(t, run, Text)
		for line := range strings.Lines(string(text)) {
			if uniseg.StringWidth(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
		}
		colored, _ := Render(run, Text, Options{Color: true})
		if bytes.Equal(colored, text) || !bytes.Equal(codes.ReplaceAll(colored, nil), text) {
			t.Errorf("colour is missing, or changes the text:\n%s", colored)
		}
	}
}

func TestValuesAgreeWithTheChangeAfterUnequalRounds(t *testing.T) {
	run := reporttest.Suite(2)
	long, short := &run.Comparisons[0], &run.Comparisons[1]
	long.Metrics = map[string]result.Metric{result.SecPerOp: {Baseline: 100e-9, Variant: 100e-9}, result.AllocsPerOp: {Baseline: 8, Variant: 8}}
	// The machine was quicker in the first rounds.
	short.Metrics = map[string]result.Metric{result.SecPerOp: {Baseline: 80e-9, Variant: 88e-9}, result.AllocsPerOp: {Baseline: 8.2, Variant: 1}}
	short.Case, short.Variant, short.Rounds = long.Case, "early", 5
	short.Verdict, short.Interval = result.Slower, reporttest.Around(0.1, 0.01)
	if text := render(t, run, Text); !regexp.MustCompile(`main +100 ns .*\n +early +110 ns +1 +10% slower`).Match(text) {
		t.Errorf("got:\n%s", text)
	}
}

func TestLongNamesStayApartInTitles(t *testing.T) {
	run := reporttest.Suite(20)
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		c.Baseline, c.Variant = "http://staging.example.com:8080/", "http://staging.example.com:8081/"
	}
	if text := render(t, run, Text); !regexp.MustCompile(`….*:8080/ +….*:8081/ +result`).Match(text) {
		t.Errorf("the columns cannot be told apart:\n%s", text)
	}
}

func TestRenderingLeavesTheRunAsItWas(t *testing.T) {
	untouched := everyRun()
	for i, run := range everyRun() {
		for _, format := range Formats() {
			render(t, run, Format(format))
		}
		if !reflect.DeepEqual(run, untouched[i]) {
			t.Errorf("run %d was changed", i)
		}
	}
}

func TestFailuresAreShownOnceWithTheirOutput(t *testing.T) {
	run := reporttest.Suite(3)
	for i := range 2 {
		c := &run.Comparisons[i]
		c.Verdict, c.Reason, c.Metrics = result.Invalid, "head failed:\r\n--- FAIL: BenchmarkEncode\n\tcodec_test.go:9: boom\n", nil
	}
	run.Skipped = []result.Skipped{{Case: "Records", Reason: "PostgreSQL is not installed"}}
	run.Interrupted = true
	for _, format := range []Format{Text, Markdown, HTML} {
		out := string(render(t, run, format))
		for _, want := range []string{"Invalid (Encode0/size=1, Encode0/size=16): head failed:", "    codec_test.go:9: boom", "Not run (Records): PostgreSQL", "Interrupted"} {
			if n := strings.Count(out, want); n != 1 {
				t.Errorf("%s has %q %d times", format, want, n)
			}
		}
	}
}

func TestEveryCaseThatWasNotRunIsNamed(t *testing.T) {
	run := reporttest.Suite(1)
	for i := range 40 {
		run.Skipped = append(run.Skipped, result.Skipped{Case: "Added" + strconv.Itoa(i), Reason: "only in head"})
	}
	if text := string(render(t, run, Text)); strings.Count(text, "Added") != 40 || strings.Count(text, "only in head") != 1 {
		t.Errorf("want each name, and the reason once:\n%s", text)
	}
}

func TestCasesOfOneNameAreToldApartByPackage(t *testing.T) {
	run := reporttest.Suite(2)
	run.Comparisons[1].Case, run.Comparisons[1].Package = run.Comparisons[0].Case, "example.com/shop/other"
	if text := string(render(t, run, Text)); !strings.Contains(text, "\ncodec0.Encode0/size=1: head") || !strings.Contains(text, "\nother.Encode0/size=1: head") {
		t.Errorf("the sentences do not say which is which:\n%s", text)
	}
}

func TestLargePagesStayUnder2MB(t *testing.T) {
	for _, run := range []*result.Run{reporttest.Suite(500), reporttest.Heavy(500), reporttest.Hour()} {
		page := render(t, run, HTML)
		if rows := bytes.Count(page, []byte(`data-chart="interval"`)); len(page) >= 2e6 || rows != len(run.Comparisons) {
			t.Errorf("%d bytes, and %d intervals for %d comparisons", len(page), rows, len(run.Comparisons))
		}
	}
}

func TestSearchChartsCountJourneys(t *testing.T) {
	run := reporttest.Hour()
	run.Journeys = &result.Journeys{Requests: run.Requests, Rate: run.Rate, Latency: run.Latency}
	inOrder(t, string(render(t, run, HTML)), "journeys a second, asked", "Successful journeys a second")
}

func TestMarkdownFitsACommentWithChangesFirst(t *testing.T) {
	for _, n := range []int{200, 5000} {
		run := reporttest.Suite(n)
		text := string(render(t, run, Markdown))
		if len(text) > 65536 || strings.Count(text, "<details>") != strings.Count(text, "</details>") || !strings.Contains(text, "--seed 4711") {
			t.Errorf("%d comparisons: %d bytes, ending in\n%s", n, len(text), text[len(text)-1000:])
		}
		open, _, _ := strings.Cut(text, "<details>")
		slower := filter(run.Comparisons, func(c result.Comparison) bool { return c.Verdict == result.Slower })
		if strings.Count(open, "slower**") != len(slower) || strings.Contains(open, "| same |") {
			t.Errorf("%d comparisons: not every regression, or something unchanged, stands above the fold", n)
		}
		if cut := strings.Contains(text, "left out"); cut != (n == 5000) {
			t.Errorf("%d comparisons: says that some are left out: %t", n, cut)
		}
	}
}

func readBenchfmt(t *testing.T, run *result.Run) []*benchfmt.Result {
	t.Helper()
	var lines []*benchfmt.Result
	for r := benchfmt.NewReader(bytes.NewReader(render(t, run, Benchfmt)), "out"); r.Scan(); {
		line, ok := r.Result().(*benchfmt.Result)
		if !ok {
			t.Fatal(r.Result())
		}
		lines = append(lines, line.Clone())
	}
	return lines
}

// This sorts the lines into rows and columns as "benchstat -col /variant" does.
func TestBenchfmtSetsVariantsSideBySide(t *testing.T) {
	run := reporttest.Suite(3)
	for i, variant := range []string{"/users fast", "go-1", "broken"} {
		c := &run.Comparisons[i]
		c.Case, c.Variant = "Encode/variant=old", variant
	}
	run.Comparisons[2].Verdict = result.Invalid

	var parser benchproc.ProjectionParser
	all, _ := benchproc.NewFilter("*")
	byColumn, _ := parser.Parse("/variant", all)
	byRow, _ := parser.Parse(".fullname", all)
	got := map[string][]float64{}
	for _, line := range readBenchfmt(t, run) {
		if table := line.GetConfig("baseline"); table != "main" {
			t.Fatalf("%s is in the table of baseline %q", line.Name, table)
		}
		seconds, _ := line.Value(result.SecPerOp)
		key := byRow.Project(line).StringValues() + " " + byColumn.Project(line).StringValues()
		got[key] = append(got[key], seconds)
	}
	first, second := run.Comparisons[0].Metrics[result.SecPerOp], run.Comparisons[1].Metrics[result.SecPerOp]
	want := map[string][]float64{
		"Encode/case-variant=old main":             first.BaselineRounds,
		"Encode/case-variant=old \u2215users_fast": first.VariantRounds,
		"Encode/case-variant=old go-1_":            second.VariantRounds,
	}
	for key, rounds := range want {
		if !slices.EqualFunc(got[key], rounds, func(a, b float64) bool { return a/b > 0.999999 && a/b < 1.000001 }) || len(got) != len(want) {
			t.Errorf("%s: got %v, want %v", key, got, rounds)
		}
	}
}

func TestCSVHoldsExactNumbers(t *testing.T) {
	run := sample("bench")
	records, err := csv.NewReader(bytes.NewReader(render(t, run, CSV))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	column := func(name string) int { return slices.Index(records[0], name) }
	verdicts := filter(records[1:], func(record []string) bool { return record[column("verdict")] != "" })
	if len(verdicts) != len(run.Comparisons) {
		t.Fatalf("%d verdicts for %d comparisons", len(verdicts), len(run.Comparisons))
	}
	for i, c := range run.Comparisons {
		for name, want := range map[string]float64{"change": *c.Change, "low": *c.Low, "variant_value": c.Metrics[c.Primary].Variant} {
			if got, _ := strconv.ParseFloat(verdicts[i][column(name)], 64); got != want {
				t.Errorf("%s of %s is %v, want %v", name, c.Case, got, want)
			}
		}
	}
}

func TestCSVHasNoFallBeyondAll(t *testing.T) {
	run := reporttest.Suite(1)
	run.Comparisons[0].Metrics[result.AllocsPerOp] = result.Metric{
		Baseline: 8, Interval: result.Interval{Change: new(-1.0), Low: new(-1.00001), High: new(-0.99999)},
	}
	if text := string(render(t, run, CSV)); !strings.Contains(text, "allocs/op,8,0,-1,-1,-0.99999,") {
		t.Errorf("got:\n%s", text)
	}
}

func TestRepeatCommandGainsTheSeed(t *testing.T) {
	for want, args := range map[string][]string{
		"twinlap bench --variant 'a=GOGC=1 -race' --seed 7 -- -short": {"bench", "--variant", "a=GOGC=1 -race", "--", "-short"},
		"twinlap bench --bench 'A|B$' --seed 7":                       {"bench", "--bench", "A|B$"},
		"twinlap study --seed=7":                                      {"study", "--seed=7"},
	} {
		if got := repeatCommand(result.Method{Args: args, Seed: 7}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// damage changes some of the numbers, pointers and lists under v, as an
// interrupt, a server that never answered or an edited file might leave them.
func damage(v reflect.Value, hit func() bool, number func() float64) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				damage(value, hit, number)
			}
		}
	case kind == reflect.Float64 && hit():
		v.SetFloat(number())
	case hit():
		v.SetZero()
	case kind == reflect.Pointer && !v.IsNil():
		damage(v.Elem(), hit, number)
	case kind == reflect.Slice:
		for i := range v.Len() {
			damage(v.Index(i), hit, number)
		}
	}
}

func TestAnyRunRenders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := sample(rapid.SampledFrom(samples).Draw(t, "sample"))
		if run.Studies != nil && rapid.Bool().Draw(t, "taught") {
			run = taught()
		}
		run.Comparisons = run.Comparisons[:min(len(run.Comparisons), 12)]
		every, next := rapid.IntRange(2, 40).Draw(t, "every"), rapid.IntRange(0, 1000).Draw(t, "first")
		numbers := []float64{0, -1, 1, 1e-300, 1e30, -1e30, 100}
		damage(reflect.ValueOf(run).Elem(), func() bool { next++; return next%every == 0 }, func() float64 { return numbers[next/every%len(numbers)] })
		for _, format := range Formats() {
			if out := render(t, run, Format(format)); bytes.Contains(out, []byte("ZgotmplZ")) {
				t.Fatalf("%s holds a value that the template refused", format)
			}
		}
	})
}

func TestFindingsAreWordedInTheirMetric(t *testing.T) {
	run := sample("study")
	answer := run.Studies[0].Answer
	answer.Rankings[0].Primary, answer.Sweeps[0].Primary = result.AllocsPerOp, result.AllocsPerOp
	answer.Carryovers[0].BenchPrimary, answer.Causes[0].Primary = result.AllocsPerOp, result.AllocsPerOp
	text := string(render(t, run, Text))
	for _, want := range []string{"Handle/body=1kB in allocs/op", "Handle in allocs/op, body=1kB", "88% fewer allocations", "sync-pool makes fewer allocations than allocate"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestStudiesShownEarlyAddUpToTheWholeText(t *testing.T) {
	run := sample("study")
	for _, c := range sample("study").Comparisons {
		c.Study = "second"
		run.Comparisons = append(run.Comparisons, c)
	}
	first := Study(run, "pools", Options{})
	rest, _ := Render(run, Text, Options{Shown: []string{"pools"}})
	if !bytes.Contains(first, []byte("Warning (")) || !bytes.Equal(slices.Concat(first, rest), render(t, run, Text)) {
		t.Errorf("first:\n%s\nand then:\n%s", first, rest)
	}
}
