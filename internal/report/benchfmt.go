package report

import (
	"bytes"
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"github.com/twinlap/twinlap/internal/result"
)

// renderBenchfmt writes a line for each round of each variant. The variant is
// a key of the name, so "benchstat -col /variant" sets them side by side.
func renderBenchfmt(run *result.Run) ([]byte, error) {
	var lines []*benchfmt.Result
	if run.Load != nil {
		lines = append(lines, loadLine(run.Load))
	}
	for _, t := range filter(run.Timings, func(t result.Timing) bool { return len(t.Costs) > 0 }) {
		line := &benchfmt.Result{Config: benchConfig("pkg", t.Package), Name: benchfmt.Name(benchWord(t.Case)), Iters: 1}
		for _, unit := range costUnits(t) {
			line.Values = append(line.Values, benchValue(unit, t.Costs[unit].Value))
		}
		lines = append(lines, line)
	}
	for _, g := range groupsOf(run.Comparisons) {
		// An invalid variant's timings must not come back as a finding.
		valid := filter(g, func(c result.Comparison) bool { return c.Verdict != result.Invalid })
		for _, variants := range group(valid).cases() {
			// The variants of a case share the baseline's rounds.
			lines = append(lines, roundLines(longestMeasured(variants), true)...)
			for _, c := range variants {
				lines = append(lines, roundLines(c, false)...)
			}
		}
	}

	var b bytes.Buffer
	w, machine := benchfmt.NewWriter(&b), run.Method.Machine
	for _, line := range lines {
		line.Config = append(benchConfig("goos", machine.OS, "goarch", machine.Arch, "cpu", machine.CPU), line.Config...)
		if err := w.Write(line); err != nil {
			return nil, err
		}
	}
	return b.Bytes(), nil
}

// benchConfig takes keys and values in turn.
func benchConfig(pairs ...string) []benchfmt.Config {
	var config []benchfmt.Config
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			config = append(config, benchfmt.Config{Key: pairs[i], Value: []byte(OneLine(pairs[i+1])), File: true})
		}
	}
	return config
}

func roundLines(c result.Comparison, baseline bool) []*benchfmt.Result {
	variant := c.Variant
	if baseline {
		variant = c.Baseline
	}
	var lines []*benchfmt.Result
	for _, unit := range append([]string{c.Primary}, otherUnits([]result.Comparison{c})...) {
		rounds := c.Metrics[unit].VariantRounds
		if baseline {
			rounds = c.Metrics[unit].BaselineRounds
		}
		for i, v := range rounds {
			if i == len(lines) {
				// benchstat compares with a table's first column, so each baseline needs its own table.
				config := benchConfig("study", c.Study, "level", string(c.Level), "pkg", c.Package, "baseline", c.Baseline)
				lines = append(lines, &benchfmt.Result{Config: config, Name: benchName(c.Case, variant), Iters: 1})
			}
			lines[i].Values = append(lines[i].Values, benchValue(unit, v))
		}
	}
	return lines
}

func benchName(name, variant string) benchfmt.Name {
	// A case may have a key of that name already, and a variant may be a path.
	name = strings.ReplaceAll(cmp.Or(strings.TrimPrefix(name, "/"), "Root"), "/variant=", "/case-variant=")
	variant = strings.ReplaceAll(variant, "/", "\u2215")
	if strings.HasSuffix(strings.TrimRight(variant, "0123456789"), "-") {
		variant += "_" // A final "-8" would be read as GOMAXPROCS.
	}
	return benchfmt.Name(benchWord(name + "/variant=" + variant))
}

// benchWord replaces spaces as the testing package does.
func benchWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, OneLine(text))
}

// benchValue gives time per op in the unit that "go test" prints, which other
// readers of the format look for.
func benchValue(unit string, v float64) benchfmt.Value {
	if unit == result.SecPerOp {
		return benchfmt.Value{Value: v * 1e9, Unit: "ns/op"}
	}
	return benchfmt.Value{Value: v, Unit: benchWord(unit)}
}

func loadLine(l *result.Load) *benchfmt.Result {
	line := &benchfmt.Result{Config: benchConfig("target", l.Asked.Target), Name: benchfmt.Name("Load"), Iters: int(l.Requests.Sent)}
	if l.Rate > 0 {
		line.Values = append(line.Values, benchValue(result.SecPerOp, 1/l.Rate))
	}
	line.Values = append(line.Values, benchValue("req/s", l.Rate), benchValue("failed", float64(l.Requests.Failed+l.Requests.Unsent)))
	for i, v := range latencyValues(l.Latency) {
		if v != nil {
			line.Values = append(line.Values, benchValue(latencyNames()[i]+"-sec", *v))
		}
	}
	return line
}
