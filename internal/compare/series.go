package compare

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/stats"
)

// Stage is what is known beforehand of one variant of a series.
type Stage struct {
	// Reach is that of the change since the variant before it.
	Reach Reach
	// Repeats names the revisions right after it that are unchanged, and so are no variants.
	Repeats []string
}

// step compares one variant of a series with the last valid one before it. Its race
// is never run: it reuses the rounds of the series.
type step struct {
	*race
	from, to int
}

// steps returns a step for each valid variant, or none if the case is not a series.
func (r *race) steps() (all []step) {
	from := 0
	for to := 1; to < len(r.Series); to++ {
		later := &r.pairs[to-1]
		if later.fault != nil {
			continue
		}
		s := step{new(*r), from, to}
		s.Series, s.series = nil, r.pairs
		s.Variants, s.Subject = []string{r.Variants[from], r.Variants[to]}, stepSubject{r.Subject, from, to}
		if s.pairs = []pair{{layouts: later.layouts, plain: later.plain}}; from > 0 {
			s.pairs[0] = between(&r.pairs[from-1], later)
		}
		if s.Reach = r.Series[to].Reach; to > from+1 {
			s.Reach = Reach{}
		}
		all, from = append(all, s), to
	}
	return all
}

// between pairs two variants in the rounds that both were in.
func between(earlier, later *pair) (p pair) {
	for i := range min(len(earlier.layouts), len(later.layouts)) {
		if laps := commonLaps(earlier.layouts[i], later.layouts[i]); laps != nil {
			p.layouts = append(p.layouts, laps)
		}
	}
	p.plain = commonLaps(earlier.plain, later.plain)
	return p
}

// commonLaps pairs two variants' samples from the same rounds, which it recognises
// by the baseline's sample.
func commonLaps(earlier, later []lap) (laps []lap) {
	for i := range min(len(earlier), len(later)) {
		if maps.Equal(earlier[i].baseline.Costs, later[i].baseline.Costs) {
			laps = append(laps, lap{earlier[i].variant, later[i].variant})
		}
	}
	return laps
}

// stepSubject gives the notes of a step.
type stepSubject struct {
	Subject
	from, to int
}

// Notes implements Subject. The earlier variant is the baseline of the step, so the
// direction of its doubts is reversed.
func (s stepSubject) Notes(_ int, m Method) Notes {
	later := s.Subject.Notes(s.to, m)
	notes := Notes{Mode: later.Mode, Doubts: slices.Clone(later.Doubts)}
	if s.from > 0 {
		for _, d := range s.Subject.Notes(s.from, m).Doubts {
			notes.Doubts = append(notes.Doubts, Doubt{Reason: d.Reason, Lower: d.Higher, Higher: d.Lower})
		}
	}
	return notes
}

// seriesAnswered reports whether no variant or step of a series needs more rounds.
// Until then all stay open. It is true if the case is not a series.
func (r *race) seriesAnswered() bool {
	return !slices.ContainsFunc(r.steps(), func(s step) bool {
		verdict, _ := r.read(&r.pairs[s.to-1])
		return !r.pairs[s.to-1].closed && (!verdict.Decided() || !s.answered(1))
	})
}

// checkSteps compares the answered steps with the plain runs. wanted means that
// another plain run is needed, and dissent that they contradict a step.
func (r *race) checkSteps() (wanted, dissent bool) {
	if !r.final && !r.seriesAnswered() {
		return false, false
	}
	for _, s := range r.steps() {
		// Only variants that are open get further runs, or begin again.
		open := r.open()
		if slices.Contains(open, s.from) && slices.Contains(open, s.to) && s.answered(1) {
			found := s.check(1)
			wanted, dissent = wanted || found == unchecked, dissent || found == contradicted
		}
	}
	return wanted, dissent
}

// allowForScatter reconsiders a contradiction in a series. Among many comparisons, some
// have all their plain runs on one side by chance, and acting on that would discard the
// rounds of every revision. So the gap must also stand out from the scatter of plain
// runs, pooled over all pairs.
func (r *race) allowForScatter(p *pair, unit string, found finding) finding {
	const fewestPairs, standardErrors = 3, 3
	pairs := r.series
	if r.Series != nil {
		pairs = r.pairs
	}
	own := p.gaps(unit)
	if found != contradicted || len(pairs) < fewestPairs || own.N == 0 {
		return found
	}
	var squares, freedom float64
	for i := range pairs {
		if g := pairs[i].gaps(unit); g.N > 1 {
			squares, freedom = squares+(g.N-1)*g.Spread*g.Spread, freedom+g.N-1
		}
	}
	switch {
	case freedom == 0 || math.Abs(own.Mean) > standardErrors*math.Sqrt(squares/freedom/own.N):
		return contradicted
	case len(p.plain) < mostPlainRuns:
		return unchecked
	}
	return confirmed
}

// gaps summarises by how much the plain runs lie above the rounds.
func (p *pair) gaps(unit string) stats.Summary {
	baseline, gaps, _ := values(p.plain, unit)
	if len(gaps) == 0 {
		return stats.Summary{}
	}
	for i := range gaps {
		gaps[i] = p.estimate(unit).Gap(baseline[i], gaps[i])
	}
	return stats.Summarize(gaps, nil)
}

// addSteps completes the comparisons of a series.
func (r *race) addSteps(all []result.Comparison, stop string) {
	if r.Series == nil {
		return
	}
	for i := range all {
		fault, _ := errors.AsType[*Fault](r.pairs[i].fault)
		all[i].BaselineFailed = fault != nil && fault.Variant == 0
	}
	for _, s := range r.steps() {
		s.pairs[0].closed = s.answered(1) && s.check(1) == confirmed
		all[s.to-1].Step = new(withoutRounds(s.comparisons(stop)[0]))
	}
}

// withoutRounds drops the per-round data and details, which another comparison already saves.
func withoutRounds(c result.Comparison) result.Comparison {
	c.Metrics = maps.Clone(c.Metrics)
	for unit, m := range c.Metrics {
		m.BaselineRounds, m.VariantRounds = nil, nil
		c.Metrics[unit] = m
	}
	c.Weights, c.Uncorrected, c.Plain, c.Latency, c.Explain, c.Warnings, c.Needs = nil, nil, nil, nil, nil, nil, 0
	return c
}

// WithRepeats adds the unchanged revisions of a series to its comparisons. Each has
// the figures of the variant that it repeats.
func (c Case) WithRepeats(measured []result.Comparison) (all []result.Comparison) {
	unchanged := func(baseline, variant string) result.Comparison {
		return result.Comparison{
			Level: c.Level, Package: c.Package, Folder: c.Folder, Case: c.Name, Baseline: baseline, Variant: variant,
			Verdict: result.Same, Mode: result.Unchanged, Margin: c.Margin, Primary: c.Primary, Metrics: map[string]result.Metric{},
		}
	}
	// previous is the latest valid revision so far.
	previous := c.Variants[0]
	for v, stage := range c.Series {
		original := unchanged(previous, "")
		if v > 0 {
			original = measured[v-1]
			if original.Step != nil {
				original.Step = new(*original.Step)
				original.Step.Baseline, previous = previous, original.Variant
			}
			all = append(all, original)
		}
		for _, name := range stage.Repeats {
			repeat := withoutRounds(original)
			if repeat.Variant = name; repeat.Verdict != result.Invalid {
				repeat.Step, previous = new(unchanged(previous, name)), name
			}
			all = append(all, repeat)
		}
	}
	return all
}
