package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
)

const confidence = 0.95

func printTables(w io.Writer, all trials) {
	var groups []trials
	for _, noise := range []string{quiet, noisy} {
		for _, e := range allExperiments() {
			if ts := all.of(key{e.Case, e.Method, noise}); len(ts) > 0 {
				groups = append(groups, ts)
			}
		}
	}
	var verdicts, widths, agreement [][]string
	for _, ts := range groups {
		verdicts = append(verdicts, verdictRow(ts))
		ours, pairs := all.of(key{ts[0].Case, byTwinlap, ts[0].Noise}), ts.pairs()
		if len(ours) > 0 && len(pairs) > 1 && ts[0].Truth != 0 && stats.StdDev(pairs) > 1e-9 {
			widths = append(widths, widthRow(ours, ts))
			agreement = append(agreement, agreementRow(ours, ts))
		}
	}
	printTable(w, "Verdicts", verdicts, "case", "machine", "method", "runs", "slower", "faster", "same", "undecided", "invalid",
		"false alarms or misses", "interval holds the truth", "median change", "median half-width", "median seconds")
	printTable(w, "Seconds to an equally narrow interval", widths, "case", "machine", "plain method", "twinlap half-width", "twinlap seconds",
		"pairs run", "spread of a pair", "seconds a pair", "seconds in pairs (extrapolated)", "times sooner")
	printTable(w, "Agreement with plain runs", agreement, "case", "machine", "plain method", "truth", "twinlap", "plain runs", "intervals overlap",
		"twinlap baseline", "plain baseline")
}

func printTable(w io.Writer, title string, rows [][]string, header ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "### %s\n\n", title)
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(w)
}

func verdictRow(ts trials) []string {
	row := []string{ts[0].Case, ts[0].Noise, ts[0].Method, fmt.Sprint(len(ts))}
	for _, v := range []result.Verdict{result.Slower, result.Faster, result.Same, result.Inconclusive, result.Invalid} {
		row = append(row, fmt.Sprint(len(ts.where(func(t trial) bool { return t.Verdict == v }))))
	}
	holds, middle, width := "", "", ""
	if len(ts.where(trial.bounded)) > 0 {
		holds, width = fmt.Sprint(len(ts.where(trial.holds))), percent(ts.median(trial.halfWidth))
	}
	if measured := ts.where(func(t trial) bool { return t.Change != nil }); len(measured) > 0 {
		middle = change(measured.median(func(t trial) float64 { return *t.Change }))
	}
	return append(row, fmt.Sprint(len(ts.where(trial.wrong))), holds, middle, width, fmt.Sprintf("%.1f", ts.median(seconds)))
}

func widthRow(ours, plain trials) []string {
	spread := plain.spread()
	perPair := plain.median(func(t trial) float64 { return t.Measuring / float64(len(t.Pairs)) })
	needed := func(t trial) float64 { return perPair * pairsNeeded(spread, t.halfWidth()) }
	return []string{
		ours[0].Case, ours[0].Noise, plain[0].Method, percent(ours.median(trial.halfWidth)), fmt.Sprintf("%.1f", ours.median(seconds)),
		fmt.Sprint(len(plain.pairs())), percent(spread), fmt.Sprintf("%.1f", perPair), fmt.Sprintf("%.0f", ours.median(needed)),
		fmt.Sprintf("%.1f", ours.median(func(t trial) float64 { return needed(t) / t.Seconds })),
	}
}

// pairsNeeded is the size of a sample whose t interval has that half-width. This
// favours the pairs: it takes their number to be known beforehand, whereas
// twinlap's interval pays for being looked at after every round.
func pairsNeeded(spread, halfWidth float64) float64 {
	const tail = (1 + confidence) / 2
	n := max(2, math.Floor(math.Pow(stats.StdNormal.InvCDF(tail)*spread/halfWidth, 2)))
	for !math.IsInf(n, 0) && stats.InvCDF(stats.TDist{V: n - 1})(tail)*spread/math.Sqrt(n) > halfWidth {
		n = math.Ceil(n * 1.001)
	}
	return n
}

func agreementRow(ours, plain trials) []string {
	var changes []float64
	for _, t := range ours {
		if t.Change != nil {
			changes = append(changes, math.Log1p(*t.Change))
		}
	}
	var cells []string
	low, high := math.Inf(-1), math.Inf(1)
	for _, logs := range [][]float64{changes, plain.pairs()} {
		mean, lo, hi := stats.MeanCI(logs, confidence)
		cell := change(math.Expm1(mean))
		if len(logs) > 1 {
			cell += fmt.Sprintf(" (%s to %s)", change(math.Expm1(lo)), change(math.Expm1(hi)))
		}
		cells, low, high = append(cells, cell), max(low, lo), min(high, hi)
	}
	overlap := "no"
	if len(changes) < 2 {
		overlap = "too few runs"
	} else if low <= high {
		overlap = "yes"
	}
	baseline := func(t trial) float64 { return t.Baseline }
	return []string{
		ours[0].Case, ours[0].Noise, plain[0].Method, change(ours[0].Truth), cells[0], cells[1], overlap,
		report.Seconds(ours.median(baseline)), report.Seconds(plain.median(baseline)),
	}
}

// spread is the standard deviation of a pair. Where a trial has several, it is
// taken within trials, since one trial's pairs share a link layout and do not show its effect.
func (ts trials) spread() float64 {
	if len(ts[0].Pairs) == 1 {
		return stats.StdDev(ts.pairs())
	}
	var variances []float64
	for _, t := range ts {
		variances = append(variances, stats.Variance(t.Pairs))
	}
	return math.Sqrt(stats.Mean(variances))
}

func (ts trials) pairs() (pairs []float64) {
	for _, t := range ts {
		pairs = append(pairs, t.Pairs...)
	}
	return pairs
}

func (ts trials) median(of func(trial) float64) float64 {
	values := make([]float64, len(ts))
	for i, t := range ts {
		values[i] = of(t)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func seconds(t trial) float64  { return t.Seconds }
func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }
func change(x float64) string  { return fmt.Sprintf("%+.1f%%", 100*x) }
