package report

import (
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func TestSentence(t *testing.T) {
	between := func(change, low, high float64) result.Interval {
		return result.Interval{Change: &change, Low: &low, High: &high}
	}
	for _, test := range []struct {
		verdict  result.Verdict
		unit     string
		interval result.Interval
		want     string
	}{
		{result.Slower, "sec/op", between(0.051, 0.036, 0.066), "b is 5.1% slower than a (3.6% to 6.6%)"},
		{result.Faster, "sec/op", between(-0.12, -0.14, -0.09), "b is 12% faster than a (9.0% to 14%)"},
		{result.Faster, "sec/op", between(-0.6875, -0.7, -0.675), "b is 3.2x faster than a (3.1x to 3.3x)"},
		{result.Slower, "sec/op", between(0.26, 0.2, 0.31), "b is 26% slower than a (20% to 31%)"},
		{result.Slower, "MB/s", between(0.1, 0.08, 0.12), "b is 10% slower than a in MB/s (8.0% to 12%)"},
		{result.Slower, "allocs/op", between(0.2, 0.2, 0.2), "b makes 20% more allocations than a"},
		{result.Slower, "allocs/op", result.Interval{}, "b makes more allocations than a (2 against 0)"},
		{result.Faster, "allocs/op", between(-1, -1, -1), "b makes 100% fewer allocations than a"},
		{result.Faster, "allocs/op", between(-0.97, -1.04, -0.9), "b makes 97% fewer allocations than a (90% to 100%)"},
		{result.Faster, "B/op", between(-0.75, -0.76, -0.74), "b allocates 75% fewer bytes than a (74% to 76%)"},
		{result.Slower, "p99-sec", between(17, 15, 20), "b has 18x higher p99 latency than a (16x to 21x)"},
		{result.Faster, "cpu-sec/op", between(-0.05, -0.06, -0.04), "b uses 5.0% less CPU than a (4.0% to 6.0%)"},
		{result.Same, "sec/op", between(0.001, -0.008, 0.011), "b is the same as a, to within 2% (-0.8% to +1.1%)"},
		{result.Same, "allocs/op", between(0, 0, 0), "b is the same as a in allocs/op, to within 2%"},
		{result.Inconclusive, "sec/op", between(0.02, -0.012, 0.06), "b against a is inconclusive after 3 rounds (from 1.2% faster to 6.0% slower)"},
		{result.Inconclusive, "sec/op", between(0.03, -0.29, 0.5), "b against a is inconclusive after 3 rounds (from 1.41x faster to 1.50x slower)"},
		{result.Inconclusive, "sec/op", result.Interval{Change: new(0.3)}, "b against a is inconclusive after 3 rounds"},
		{result.Invalid, "sec/op", between(-0.9, -0.91, -0.89), "b could not be compared with a: b panicked"},
	} {
		c := result.Comparison{
			Baseline: "a", Variant: "b", Verdict: test.verdict, Primary: test.unit, Interval: test.interval, Margin: 0.02, Rounds: 3,
			Metrics: map[string]result.Metric{test.unit: {Variant: 2}}, Reason: "b panicked:\ngoroutine 1",
		}
		if got := Sentence(c); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestStandingCountsEveryCase(t *testing.T) {
	one := func(verdict result.Verdict, change float64) result.Comparison {
		return result.Comparison{Case: "Sum", Baseline: "a", Variant: "b", Primary: result.SecPerOp, Margin: 0.05, Verdict: verdict, Interval: result.Interval{Change: &change}}
	}
	for want, list := range map[string][]result.Comparison{
		"b is 1.14x to 4.0x faster than a in both cases.":    {one(result.Faster, -0.75), one(result.Faster, -0.12)},
		"b is 12% faster than a in Sum; invalid in 2 cases.": {one(result.Invalid, 0), one(result.Invalid, 0), one(result.Faster, -0.12)},
		"b is the same as a, to within 5%, in 2 of 4 cases; 9.0% slower in Sum; inconclusive in Sum.": {
			one(result.Inconclusive, 0), one(result.Same, 0), one(result.Slower, 0.09), one(result.Same, 0),
		},
	} {
		if got := standing(list).Text; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestShortFunction(t *testing.T) {
	for name, want := range map[string]string{
		"runtime.mallocgc": "runtime.mallocgc",
		"github.com/panjf2000/ants/v2.(*goWorker).run":                      "ants.(*goWorker).run",
		"encoding/json.Marshal vs example.com/fast.Encode[net/http.Header]": "json.Marshal vs fast.Encode[http.Header]",
	} {
		if got := shortFunction(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, test := range [][2]string{
		{Seconds(3.1e-6), "3.10 µs"}, {Seconds(999.6e-9), "1.00 µs"}, {Seconds(9.996e-3), "10.0 ms"},
		{Seconds(0.25e-9), "0.250 ns"}, {Seconds(0), "0 s"}, {Seconds(1234), "1234 s"},
		{Elapsed(8.24), "8.2 s"}, {Elapsed(59.7), "1 min"}, {Elapsed(200), "3 min 20 s"}, {Elapsed(5400), "1 h 30 min"},
		{Bytes(48), "48 B"}, {Bytes(1536), "1.54 kB"}, {Number(2.5), "2.5"}, {Number(18554), "18.6k"},
		{Count(1234567), "1,234,567"}, {Count(-123), "-123"}, {Rate(18553.6), "18,554"}, {Rate(49.94), "49.9"},
		{Percent(1e-6), "0.0001%"}, {Percent(0.9999), "99.9%"}, {Percent(1), "100%"}, {SignedPercent(-0.0001), "0.0%"},
		{Value("allocs/op", 1e-7), "0"}, {Value("allocs/op", 0.25), "0.25"}, {Value("peak-B", 2e7), "20.0 MB"}, {Value("MB/s", 412.3), "412"},
		{signedBounds(result.Interval{Low: new(-0.4), High: new(11.0)}), "0.60x to 12x"},
		{preciseMillis(0.0123454), "12.345 ms"}, {percentile(99.99), "p99.99"}, {roundSeconds(0.01), "10 ms"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

// Runs that were saved with such a chain in one rank read rightly too.
func TestRankingDoesNotChainTies(t *testing.T) {
	place := func(name string, verdict result.Verdict, low, high float64) result.Place {
		return result.Place{Rank: 2, Variant: name, Verdict: verdict, Interval: result.Interval{Low: &low, High: &high}}
	}
	got := order(result.Ranking{Places: []result.Place{
		place("tuned", result.Faster, -0.6, -0.55), {Rank: 2, Variant: "values"},
		place("pointers", result.Same, -0.051, 0.081), place("separate", result.Slower, 0.08, 0.2),
	}})
	if want := "tuned, values = pointers, separate (= pointers)"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
