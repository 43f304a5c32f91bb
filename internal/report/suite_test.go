package report

import (
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

var formatsForPeople = []Format{Text, Markdown, HTML}

// read is what a person reads in a report, on one line.
func read(t *testing.T, run *result.Run, format Format) string {
	t.Helper()
	text := string(render(t, run, format))
	if format != Text {
		text, _ = parsePage(t, asPage(t, run, format))
	}
	return strings.Join(strings.Fields(text), " ")
}

func inOrder(t *testing.T, text string, wants ...string) {
	t.Helper()
	rest := text
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or too early in:\n%s", want, text)
		}
	}
}

func TestTextEndsOnWhatMatters(t *testing.T) {
	text := string(render(t, reporttest.Reached(), Text))
	_, end, _ := strings.Cut(text, "\nRegressions\n")
	inOrder(t, strings.Join(strings.Fields(end), " "), "allocates 10 objects, not 1", "3.4x slower (at least 84%)", "Suspects", "+11% (-3.5% to +28%)", "+9.0%",
		"1 min 50 s", "twinlap bench --base main --bench '^(Encode1|Decode1)$' ./codec0", "9 inconclusive, 22 same, 6 not run, 90 unchanged.",
		"Gate failed", "2% in time/op (codec0.Encode1/size=1", "0% in allocs/op (codec0.Encode0/size=256)")
	if lines := strings.Count(end, "\n"); lines > 26 {
		t.Errorf("the end has %d lines", lines)
	}
}

func TestPagesLeadWithWhatMatters(t *testing.T) {
	for _, format := range []Format{Markdown, HTML} {
		inOrder(t, read(t, reporttest.Reached(), format), "Gate failed", "Regressions", "Suspects", "twinlap bench --base main --bench",
			"Regressions", "Suspects", "Gains", "the same", "6 comparisons not run", "90 comparisons unchanged", "codec1.Decode6/size=1")
	}
	if charts := strings.Count(string(render(t, reporttest.Reached(), HTML)), `data-chart="interval"`); charts != 34 {
		t.Errorf("%d charts for 34 timed comparisons", charts)
	}
}

func TestEveryFormatSaysWhatChanged(t *testing.T) {
	for _, format := range formatsForPeople {
		text := read(t, reporttest.Reached(), format)
		for _, want := range []string{
			"0123456 Release 1.4", "uncommitted edits on 89abcde Grow the buffer lazily", "Missing (Legacy): only in main",
			"ran changed code: codec0.(*Buffer).grow, testdata/big.json, codec0.a, codec0.b and 2 more",
			"could not be shown unchanged: it starts another program", "codec0.Encode0/size=4096 allocates 2,049 B, not 2,048 B",
		} {
			inOrder(t, text, want)
		}
		if n := strings.Count(text, "(*Buffer).grow"); n > 8 {
			t.Errorf("%s names one function %d times", format, n)
		}
	}
}

func TestAllUnchanged(t *testing.T) {
	run := reporttest.Reached()
	run.Gate, run.Skipped, run.Retry, run.Method.Builds = result.GatePassed, nil, nil, nil
	for want, list := range map[string][]result.Comparison{
		"All 10 comparisons unchanged: they run no changed code, so were not timed.": run.Comparisons[40:50],
		"Encode2/size=1 unchanged: it runs no changed code, so was not timed.":       run.Comparisons[40:41],
	} {
		run.Comparisons = list
		if got := read(t, run, Text); got != want+" Gate passed: no compared case is worse by more than 2% in time/op or 0% in allocs/op." {
			t.Errorf("got %s", got)
		}
		inOrder(t, read(t, run, Markdown), want)
		inOrder(t, read(t, run, HTML), want)
		inOrder(t, string(render(t, run, CSV)), ",0,same,0.02,unchanged\n")
	}
}

func TestGateBlamesMissingBenchmarksUnlessAllowed(t *testing.T) {
	run := reporttest.Reached()
	run.Gate, run.Comparisons = result.GateUndecided, run.Comparisons[33:]
	inOrder(t, gateRemark(run).Text, "1 benchmark of the base went missing; --allow-missing", "a loss beyond 2% in time/op or 0% in allocs/op")
	for arg, blamed := range map[string]bool{"--allow-missing": false, "--allow-missing=True": false, "--allow-missing=false": true} {
		run.Method.Args = []string{"bench", arg}
		if text := gateRemark(run).Text; strings.Contains(text, "missing") != blamed {
			t.Errorf("with %s: %s", arg, text)
		}
	}
}

func TestExactAndWideSentences(t *testing.T) {
	for want, m := range map[string]result.Metric{
		"b makes 0.1% more allocations than a (exactly 1,001 against 1,000)": {Baseline: 1000, Variant: 1001, Exact: true, Interval: reporttest.Around(0.001, 0)},
		"b makes 50% more allocations than a (2.0% to 31x)":                  {Interval: result.Interval{Change: new(0.5), Low: new(0.02), High: new(30.0)}},
		"b makes 7.0x more allocations than a (at least 2.5x)":               {Interval: result.Interval{Change: new(6.0), Low: new(1.5)}},
	} {
		c := result.Comparison{Baseline: "a", Variant: "b", Verdict: result.Slower, Primary: result.AllocsPerOp, Interval: m.Interval, Metrics: map[string]result.Metric{result.AllocsPerOp: m}}
		if got := Sentence(c); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestSingleVersion(t *testing.T) {
	run := reporttest.Single()
	for _, format := range formatsForPeople {
		for _, want := range []string{"240 ns to 270 ns", "MB/s 400 (370 to 417)", "codec.quote", "bytes.growSlice", "Failed (Decode)", "boom", "of which 1 failed"} {
			inOrder(t, read(t, run, format), want)
		}
	}
	inOrder(t, string(render(t, run, CSV)), "Encode,sec/op,2.5e-07,2.4e-07,2.7e-07,5,\n", "Decode,,,,,0,it failed")
	inOrder(t, string(render(t, run, Benchfmt)), "BenchmarkEncode 1 250 ns/op 3 allocs/op 400 MB/s\n")
}
