package compare

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/result"
)

// world is a machine with a clock that only rounds and links move.
type world struct {
	now       time.Time
	suspended time.Duration
	rng       *rand.Rand
}

func newWorld(seed uint64) *world { return &world{rng: rand.New(rand.NewPCG(seed, 7))} }

// fake has variants of known cost, under drift and two kinds of noise.
type fake struct {
	*world
	costs                   []float64
	roundNoise, layoutNoise float64
	link                    time.Duration
	// disturbed is the share of rounds that lose time, and are five times as noisy.
	disturbed float64
	// late is what a plain run adds to the second variant's cost, as a share, and
	// plainNoise the spread of such a run.
	late, plainNoise float64
	// starved gives Sample.Starved for the first two variants.
	starved [2]float64
	// aging multiplies every cost in a process that has a history.
	aging float64
	// lumps is the share of the second variant's processes that take twice as long.
	lumps  float64
	doubts []Doubt
	// slow is how long a round takes, if not roundTime.
	slow time.Duration
	// pilot is how long that takes, and check what a plain run takes beyond a round.
	pilot, check time.Duration
	// allocs, if set, gives a variant's allocs/op in a round or in a plain run.
	allocs func(variant int, plain bool) float64
	// serial is what the pilot reports, and onOneCore may change a variant's sample in such a round.
	serial    []int
	onOneCore func(variant int, s *Sample)
	// edit may change the case.
	edit func(*Case)
	// before may fail a round; rounds counts them from 1.
	before func(rounds int, r Round) error

	layouts           [][]float64
	rounds, plainRuns int
	method            Method
}

const roundTime = 200 * time.Millisecond

func (f *fake) Link(_ context.Context, layout int, _ []int) (bool, error) {
	for len(f.layouts) <= layout {
		var effects []float64
		for range f.costs {
			effects = append(effects, f.layoutNoise*f.rng.NormFloat64())
		}
		f.layouts = append(f.layouts, effects)
		f.now = f.now.Add(f.link)
	}
	return true, nil
}

func (f *fake) Pilot(context.Context, Round) (Outcome, error) {
	f.now = f.now.Add(f.pilot)
	return Outcome{Serial: f.serial}, nil
}

func (f *fake) Round(_ context.Context, r Round) (Outcome, error) {
	f.method = r.Method
	samples, err := f.measure(r, f.roundNoise, r.Method.Aged)
	for i := 0; i < len(samples) && r.Method.OneCore; i++ {
		f.onOneCore(r.Variants[i], &samples[i])
	}
	return Outcome{Samples: samples}, err
}

func (f *fake) Plain(_ context.Context, r Round) ([]Sample, error) {
	f.method = r.Method
	f.plainRuns++
	f.now = f.now.Add(f.check)
	return f.measure(r, cmp.Or(f.plainNoise, f.roundNoise), true)
}

func (f *fake) measure(r Round, spread float64, aged bool) ([]Sample, error) {
	f.now = f.now.Add(cmp.Or(f.slow, roundTime))
	if f.rounds++; f.before != nil {
		if err := f.before(f.rounds, r); err != nil {
			return nil, err
		}
	}
	drift, lost := 0.3*f.rng.NormFloat64(), 0.0
	if f.disturbed > 0 && f.rng.Float64() < f.disturbed {
		spread, lost = 5*spread, 0.3
	}
	var samples []Sample
	for _, v := range r.Variants {
		noise := spread * f.rng.NormFloat64()
		if f.rng.IntN(20) == 0 {
			noise *= 3
		}
		cost := f.costs[v] * math.Exp(drift+noise+f.layouts[r.Layout][v])
		if v == 1 && aged {
			cost *= 1 + f.late
		}
		if v == 1 && f.lumps > 0 && f.rng.Float64() < f.lumps {
			cost *= 2
		}
		costs := map[string]float64{result.SecPerOp: cost, "MB/s": 1 / cost, "ratio": math.NaN()}
		if f.allocs != nil {
			costs[result.AllocsPerOp] = f.allocs(v, aged)
		}
		if f.aging > 0 {
			if aged {
				cost *= f.aging
			}
			costs[result.SecPerOp], costs[result.CPUPerOp] = cost, cost
		}
		samples = append(samples, Sample{Costs: costs, Lost: lost, Starved: f.starved[min(v, 1)]})
	}
	return samples, nil
}

func (f *fake) Notes(_ int, m Method) Notes {
	if m.OneCore {
		return Notes{Mode: "one core"}
	}
	return Notes{Doubts: f.doubts}
}

func (*fake) Close() {}

func (*fake) Profile(context.Context, []int, float64) ([]explain.Profiles, error) { return nil, nil }

func (w *world) run(ctx context.Context, opts Options, primary string, fakes ...*fake) (all []result.Comparison, spent time.Duration) {
	var cases []Case
	for _, f := range fakes {
		f.world = w
		cases = append(cases, Case{Variants: strings.Split("abcdefgh", "")[:len(f.costs)], Primary: primary, Margin: 0.02, Subject: f})
		if f.edit != nil {
			f.edit(&cases[len(cases)-1])
		}
	}
	byCase := make([][]result.Comparison, len(cases))
	opts.clock = func() time.Time { return w.now }
	opts.Suspended = func() time.Duration { return w.suspended }
	opts.Report = func(i int, c []result.Comparison, _ bool) { byCase[i] = c }
	if opts.Progress == nil {
		opts.Progress = func(Progress) {}
	}
	spent = Run(ctx, cases, opts)
	return slices.Concat(byCase...), spent
}

var ample = Options{Budget: 30 * time.Second, Total: time.Hour}

// tally runs a fake many times, and counts verdicts and intervals that miss the truth.
func tally(t *testing.T, runs int, f fake) (verdicts map[result.Verdict]int, missed int) {
	t.Helper()
	verdicts = map[result.Verdict]int{}
	for seed := range runs {
		f := f
		got, _ := newWorld(uint64(seed)).run(t.Context(), ample, result.SecPerOp, &f)
		c, truth := got[0], f.costs[1]/f.costs[0]-1
		verdicts[c.Verdict]++
		if truth < *c.Low || truth > *c.High {
			missed++
		}
	}
	return verdicts, missed
}

func TestEqualVariantsRaiseFewAlarms(t *testing.T) {
	verdicts, missed := tally(t, 1000, fake{costs: []float64{1, 1}, roundNoise: 0.015})
	if alarms := verdicts[result.Faster] + verdicts[result.Slower]; alarms > 5 || verdicts[result.Same] < 950 || missed > 50 {
		t.Errorf("verdicts %v, %d intervals missed", verdicts, missed)
	}
}

func TestFivePercentIsFound(t *testing.T) {
	verdicts, missed := tally(t, 500, fake{costs: []float64{1, 1.05}, roundNoise: 0.015})
	if verdicts[result.Slower] < 495 || missed > 25 {
		t.Errorf("verdicts %v, %d intervals missed", verdicts, missed)
	}
}

func TestDisturbedRoundsCountLess(t *testing.T) {
	// Counted in full, these rounds would leave most runs undecided.
	f := fake{costs: []float64{1, 1.05}, roundNoise: 0.025, disturbed: 0.5}
	if verdicts, missed := tally(t, 300, f); verdicts[result.Slower] < 290 || missed > 15 {
		t.Errorf("5%%: verdicts %v, %d intervals missed", verdicts, missed)
	}
	f.costs[1] = 1
	if verdicts, missed := tally(t, 500, f); verdicts[result.Faster]+verdicts[result.Slower] > 5 || missed > 25 {
		t.Errorf("equal: verdicts %v, %d intervals missed", verdicts, missed)
	}

	got, _ := newWorld(1).run(t.Context(), ample, result.SecPerOp, &f)
	if len(got[0].Weights) != got[0].Rounds {
		t.Errorf("%d weights for %d rounds", len(got[0].Weights), got[0].Rounds)
	}
}

func TestRepeatingALayoutDoesNotHideItsNoise(t *testing.T) {
	verdicts, missed := tally(t, 300, fake{costs: []float64{1, 1}, roundNoise: 0.001, layoutNoise: 0.04, link: 3 * time.Second})
	if alarms := verdicts[result.Faster] + verdicts[result.Slower]; alarms > 6 || missed > 15 {
		t.Errorf("verdicts %v, %d intervals missed", verdicts, missed)
	}
}

func TestDearLinksStayInProportion(t *testing.T) {
	f := &fake{costs: []float64{1, 1}, roundNoise: 0.3, link: 3 * time.Second}
	got, _ := newWorld(1).run(t.Context(), ample, result.SecPerOp, f)
	spent := time.Duration(got[0].Seconds * float64(time.Second))
	if linking := time.Duration(len(f.layouts)) * f.link; linking > spent+(firstLayouts+1)*f.link || got[0].Rounds < 100 {
		t.Errorf("%v of linking for %v of measuring in %d rounds", linking, spent, got[0].Rounds)
	}
	if got[0].Verdict != result.Inconclusive || !strings.Contains(got[0].Reason, "--budget") || spent > ample.Budget {
		t.Errorf("%s after %v: %s", got[0].Verdict, spent, got[0].Reason)
	}
}

func TestFiftyUnchangedCasesRaiseNoAlarm(t *testing.T) {
	alarmed := 0
	for seed := range 40 {
		var fakes []*fake
		for range 50 {
			fakes = append(fakes, &fake{costs: []float64{1, 1}, roundNoise: 0.02})
		}
		got, _ := newWorld(uint64(seed)).run(t.Context(), ample, result.SecPerOp, fakes...)
		if slices.ContainsFunc(got, func(c result.Comparison) bool { return c.Verdict == result.Faster || c.Verdict == result.Slower }) {
			alarmed++
		}
	}
	if alarmed > 2 {
		t.Errorf("%d of 40 suites raised an alarm", alarmed)
	}
}

func TestUndecidedCasesShareWhatIsLeft(t *testing.T) {
	hard := &fake{costs: []float64{1, 1}, roundNoise: 0.5}
	fakes := []*fake{hard, {costs: []float64{1, 2}}, {costs: []float64{1, 1}}, {costs: []float64{2, 1}}}
	var guess time.Duration
	opts := Options{Budget: time.Minute, Total: 20 * time.Second, Progress: func(p Progress) { guess = max(guess, p.Left) }}
	got, spent := newWorld(1).run(t.Context(), opts, result.SecPerOp, fakes...)

	for i, want := range []result.Verdict{result.Inconclusive, result.Slower, result.Same, result.Faster} {
		if got[i].Verdict != want {
			t.Errorf("case %d is %s, want %s", i, got[i].Verdict, want)
		}
	}
	if spent > opts.Total || spent < opts.Total-3*roundTime || got[0].Seconds < 12 || !strings.Contains(got[0].Reason, "--total") {
		t.Errorf("spent %v, %.1f s of it on the hard case: %s", spent, got[0].Seconds, got[0].Reason)
	}
	if guess <= 0 || guess > opts.Total {
		t.Errorf("the time left was put at %v", guess)
	}
}

func TestScarceTimeGoesToTheLargestChange(t *testing.T) {
	var fakes []*fake
	for range 30 {
		fakes = append(fakes, &fake{costs: []float64{1, 1}, roundNoise: 0.05})
	}
	fakes[25].costs[1] = 2
	got, spent := newWorld(1).run(t.Context(), Options{Budget: time.Minute, Total: 20 * time.Second}, result.SecPerOp, fakes...)
	unseen := slices.ContainsFunc(got, func(c result.Comparison) bool { return c.Rounds == 0 })
	if got[25].Verdict != result.Slower || unseen || spent > 20*time.Second {
		t.Errorf("%s after %d rounds; some case unseen: %v; spent %v", got[25].Verdict, got[25].Rounds, unseen, spent)
	}
}

func TestScarceTimeIsNotDrawnToNoise(t *testing.T) {
	found := 0
	for seed := range uint64(100) {
		fakes := []*fake{{costs: []float64{1, 1.06}, roundNoise: 0.005}}
		for range 20 {
			fakes = append(fakes, &fake{costs: []float64{1, 1}, roundNoise: 0.1})
		}
		got, _ := newWorld(seed).run(t.Context(), Options{Budget: time.Minute, Total: 32 * time.Second}, result.SecPerOp, fakes...)
		if got[0].Verdict == result.Slower {
			found++
		}
	}
	if found < 75 {
		t.Errorf("a clear change among noisy cases was found in %d runs of 100", found)
	}
}

func TestGateMeasuresOnPastTheVerdict(t *testing.T) {
	for cost, want := range map[float64]result.Gate{1.03: result.GateFailed, 1.012: result.GatePassed, 0.9: result.GatePassed, 1.02: result.GateUndecided} {
		got, _ := newWorld(1).run(t.Context(), gated, result.SecPerOp, &fake{costs: []float64{1, cost}, roundNoise: 0.01})
		if got[0].Gate != want {
			t.Errorf("at %v the gate is %s, want %s", cost, got[0].Gate, want)
		}
	}
}

func TestMoreIsBetterForRates(t *testing.T) {
	got, _ := newWorld(1).run(t.Context(), ample, "MB/s", &fake{costs: []float64{1, 2}})
	if c := got[0]; c.Verdict != result.Slower || math.Abs(*c.Change-1) > 1e-9 {
		t.Errorf("half the rate is %s by %v", c.Verdict, *c.Change)
	}
}

func TestMissingMetricIsInvalid(t *testing.T) {
	got, _ := newWorld(1).run(t.Context(), ample, "ratio", &fake{costs: []float64{1, 2}})
	if c := got[0]; c.Verdict != result.Invalid || !strings.Contains(c.Reason, "MB/s, sec/op") {
		t.Errorf("%s: %s", c.Verdict, c.Reason)
	}
}

func TestFaults(t *testing.T) {
	for variant, want := range [][]result.Verdict{{result.Invalid, result.Invalid}, {result.Invalid, result.Slower}} {
		got, _ := newWorld(1).run(t.Context(), ample, result.SecPerOp, &fake{costs: []float64{1, 2, 3}, before: func(rounds int, _ Round) error {
			if rounds == 3 {
				return &Fault{Variant: variant, Err: errors.New("it broke")}
			}
			return nil
		}})
		if got[0].Verdict != want[0] || got[1].Verdict != want[1] || got[0].Reason != "it broke" || got[0].Change != nil {
			t.Errorf("after a fault of variant %d: %+v", variant, got)
		}
	}
}

func TestInterruptKeepsTheRoundsSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first := &fake{costs: []float64{1, 2}, before: func(rounds int, _ Round) error {
		if rounds == 4 {
			cancel()
			return errors.New("killed")
		}
		return nil
	}}
	got, _ := newWorld(1).run(ctx, ample, result.SecPerOp, first, &fake{costs: []float64{1, 2}})
	if len(got) != 1 || got[0].Verdict != result.Inconclusive || got[0].Rounds != 3 || got[0].Low != nil {
		t.Errorf("got %+v", got)
	}
}
