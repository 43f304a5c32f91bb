package study

import (
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
)

// claiming reads a study of base, a and b that makes one claim about X.
func claiming(t *testing.T, claim string) Planned {
	t.Helper()
	f, err := parseText("format: 1\nquestion: q\nvariants: [{name: base}, {name: a}, {name: b}]\nbench: [{name: X, by: v}]\nclaims: [{says: s, bench: X, " + claim + "}]")
	if err != nil {
		t.Fatal(err)
	}
	return Planned{Study: f.Study(nil)}
}

func TestClaimsAreJudgedByTheWholeInterval(t *testing.T) {
	is := func(verdict result.Verdict, low, high float64, edits ...func(*result.Comparison)) result.Comparison {
		c := measured(result.Bench, "X", "a", verdict, low, high)
		for _, edit := range edits {
			edit(&c)
		}
		return c
	}
	warned := func(c *result.Comparison) { c.Warnings = []string{"the generator was the limit"} }
	outOfTime := func(c *result.Comparison) { c.Needs = 60 }
	checked := func(c *result.Comparison) { c.Plain = new(result.Metric) }
	also := func(unit string, low, high float64) func(*result.Comparison) {
		return func(c *result.Comparison) { c.Metrics[unit] = result.Metric{Interval: is("", low, high).Interval} }
	}
	const about2 = "variant: a, above: 1%, below: 4%"
	for _, test := range []struct {
		claim string
		a     result.Comparison
		want  string
	}{
		{about2, is(result.Slower, 1.5, 3), "holds, direction"},
		{about2, is(result.Slower, 0.5, 3), "open, direction"},
		{about2, is(result.Slower, 7, 11), "fails, direction"},
		{about2, is(result.Same, -1, 0.9), "fails"},
		{about2, is(result.Same, -1, 1.9), "open"},
		{about2, is(result.Invalid, 7, 11), "open"},
		{about2, is(result.Slower, 7, 11, warned), "open, direction, doubted"},
		{about2, is(result.Faster, -9, -5, warned), "fails, doubted"},
		{about2, is(result.Inconclusive, -9, 0.5), "open, doubted"},
		{about2, is(result.Inconclusive, -9, 0.5, outOfTime), "open, doubted"},
		{about2, is(result.Inconclusive, -9, 0.5, outOfTime, checked, warned), "open, doubted"},
		{about2, is(result.Inconclusive, -9, 0.5, outOfTime, checked), "fails"},
		{"variant: a, above: 0%", is(result.Slower, 7, 11, warned), "holds, direction, doubted"},
		{"variant: a, above: 2X", is(result.Slower, 110, 150), "holds, direction"},
		{"variant: base, against: a, below: 0.5x", is(result.Slower, 110, 150), "holds, direction"},
		// b is from 20% to 30% slower than base.
		{"variant: a, against: b, below: 0%", is(result.Slower, 10, 19), "holds, direction"},
		{"variant: a, against: b, below: 0%", is(result.Slower, 10, 21), "open"},
		{"variant: a, against: b, below: 0%", is(result.Slower, 31, 40), "fails"},
		{"variant: a, metric: B/op, above: 0%", is(result.Slower, 7, 11, also("B/op", 0, 0)), "fails"},
		{"variant: a, metric: B/op, above: 0%", is(result.Slower, 7, 11), "open"},
		{"variant: a, metric: MB/s, above: 0%", is(result.Slower, 7, 11, also("MB/s", -10, -6)), "holds, direction"},
	} {
		c := answer(claiming(t, test.claim), []result.Comparison{test.a, measured(result.Bench, "X", "b", result.Slower, 20, 30)}).Answer.Claims[0]
		got := string(c.Outcome)
		if c.RightDirection {
			got += ", direction"
		}
		if c.Doubted {
			got += ", doubted"
		}
		if got != test.want {
			t.Errorf("%s, of a that is %s from %g to %g: got %s, want %s", test.claim, test.a.Verdict, *test.a.Low, *test.a.High, got, test.want)
		}
	}

	steady := claiming(t, about2)
	equal(t, "not measured", answer(steady, nil).Answer.Claims[0].Outcome, result.Open)
	steady.Cases = []compare.Case{{Level: result.Bench, Name: "X", Vouched: true}}
	equal(t, "no plain run is due", steady.judge(steady.Claims[0], []result.Comparison{is(result.Inconclusive, -9, 0.5, outOfTime)}).Outcome, result.Fails)
}

// allocating is a benchmark's comparison in which the allocations go from one exact count to another.
func allocating(name, variant string, verdict result.Verdict, low, high, from, to float64) result.Comparison {
	c, change := measured(result.Bench, name, variant, verdict, low, high), to/from-1
	allocs := result.Metric{Baseline: from, Variant: to, Exact: true, Interval: result.Interval{Change: &change, Low: &change, High: &change}}
	if to > from {
		allocs.Verdict = result.Slower
	} else if to < from {
		allocs.Verdict = result.Faster
	}
	c.Study, c.Margin, c.Metrics[result.AllocsPerOp] = "s", 0.02, allocs
	return c
}

func wantLesson(t *testing.T, s Planned, comparisons []result.Comparison, phrases ...string) {
	t.Helper()
	s.Name = "s"
	s.Variants = []result.Variant{{Name: "base", About: "as it is"}, {Name: "tuned", About: "a pool", Apart: true}}
	run := &result.Run{Comparisons: comparisons, Studies: []result.Study{answer(s, comparisons)}}
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML} {
		page, err := report.Render(run, format, report.Options{})
		if err != nil {
			t.Fatal(err)
		}
		rest := strings.ReplaceAll(strings.Join(strings.Fields(string(page)), " "), "&#43;", "+")
		for _, phrase := range phrases {
			var found bool
			if _, rest, found = strings.Cut(rest, phrase); !found {
				t.Fatalf("%q is missing or out of order in:\n%s", phrase, page)
			}
		}
	}
}

func TestLessonAnswersThenExplainsThenTunes(t *testing.T) {
	profiled := allocating("X", "b", result.Slower, 12, 18, 100, 120)
	profiled.Explain = &result.Explanation{Allocs: []result.FunctionCost{{Function: "example.com/m.each", Variant: 20}}}
	wantLesson(t, claiming(t, "variant: a, above: 1.5%, below: 4%"), []result.Comparison{
		allocating("X", "a", result.Same, -1, 1, 100, 101), profiled, allocating("X", "tuned", result.Faster, -55, -45, 100, 2),
		allocating("Y", "a", result.Slower, 7, 11, 5, 6), allocating("Y", "b", result.Slower, 16, 20, 5, 6),
	},
		"Of base, a and b, base ranks first in 2 of 2 cases, and alone in 1.",
		"a against base (as it is)", "same", "-1.0% to +1.0%", "9.0% slower", "7.0% to 11%", "b against base",
		"Why", "Time goes with allocations: in each of the 3 differences",
		"9.0% slower than base in Y. It makes 20% more allocations (6 against 5).",
		"In X, where allocations differ by only 1.0%, time differs by -1.0% to +1.0%.",
		"15% slower than base in X.", "allocations moved most in m.each (20 against 0)",
		"Beyond the question: tuned", "tuned: a pool.", "2.0x faster", "98% fewer allocations (2 against 100)",
		"Earlier claims", "fails", "is 0.0% (-1.0% to +1.0%); the claim needs +1.5% to +4%.")
}

func TestLessonBlamesNoAllocationsThatDidNotMove(t *testing.T) {
	wantLesson(t, Planned{}, []result.Comparison{
		allocating("X", "a", result.Faster, -52, -48, 10, 10), allocating("X", "tuned", result.Faster, -76, -74, 10, 10),
		allocating("Y", "a", result.Faster, -22, -18, 10, 12), allocating("Y", "tuned", result.Faster, -24, -19, 10, 10),
		allocating("Z", "a", result.Slower, 8, 12, 10, 12), allocating("Undecided", "a", result.Inconclusive, -30, 30, 10, 10),
	},
		"a ranks first in 2 of 3 cases; base in Z.",
		"Allocations alone do not decide it: the slower side makes more of them in 1 of the 3 differences",
		"2.0x faster than base in X. No difference in allocations was shown.",
		"4.0x faster", "2.0x faster than a", "= a")
}
