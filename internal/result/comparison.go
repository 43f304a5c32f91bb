package result

// Verdict is the answer to one comparison, about its primary metric.
type Verdict string

// The five verdicts.
const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	Same         Verdict = "same"
	Inconclusive Verdict = "inconclusive"
	Invalid      Verdict = "invalid"
)

// Decided reports whether the verdict answers the question.
func (v Verdict) Decided() bool { return v == Faster || v == Slower || v == Same }

// Differs reports whether the verdict claims a difference.
func (v Verdict) Differs() bool { return v == Faster || v == Slower }

// The modes of a comparison that has no rounds.
const (
	// Unchanged was shown to run the same code on the same input. Its verdict is Same.
	Unchanged = "unchanged"
	// NotRun never had a round before the time ran out. Its verdict is Inconclusive.
	NotRun = "not run"
)

// Comparison is one variant against the baseline, on one case.
type Comparison struct {
	Study string `json:"study,omitempty"`
	Level Level  `json:"level"`
	// Package is the import path of the benchmark or server, when one was built.
	Package string `json:"package,omitempty"`
	// Folder names the package as a command line would from where twinlap ran, as in "./parser".
	Folder string `json:"folder,omitempty"`
	// Case has no "Benchmark" prefix. Its "/key=value" elements are the
	// parameters of a sweep.
	Case     string `json:"case"`
	Baseline string `json:"baseline"`
	Variant  string `json:"variant"`

	Verdict Verdict `json:"verdict"`
	// Reason explains an invalid or inconclusive verdict. It may hold several
	// lines of a child's own output.
	Reason string `json:"reason,omitempty"`
	// Interval is that of the primary metric. Positive is worse.
	Interval
	// Gate is this comparison's part in the outcome of --gate, over all gated metrics.
	Gate Gate `json:"gate,omitempty"`
	// Needs is a guess at the whole wall time that would decide an undecided comparison.
	Needs float64 `json:"needs,omitempty"`
	// Changed names changed functions that the case ran, and changed files that it
	// opened. Unproven says why it was measured although Changed is empty.
	Changed  []string `json:"changed,omitempty"`
	Unproven string   `json:"unproven,omitempty"`

	Margin  float64           `json:"margin"`
	Primary string            `json:"primary"`
	Metrics map[string]Metric `json:"metrics"`
	// Uncorrected is sec/op with the time left in that went to other programs, and
	// Plain the primary metric in the plain runs that checked the verdict.
	Uncorrected *Metric `json:"uncorrected,omitempty"`
	Plain       *Metric `json:"plain,omitempty"`

	Rounds  int `json:"rounds"`
	Layouts int `json:"layouts,omitempty"`
	// Weights says how much each round counts, where they differ.
	Weights []float64 `json:"weights,omitempty"`
	// Seconds is the measuring time of the case, which its variants share.
	Seconds float64 `json:"seconds"`
	// Mode says how the variants took turns, and ModeReason why.
	Mode       string   `json:"mode,omitempty"`
	ModeReason string   `json:"mode_reason,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	// Understated is set when the generator held a variant back. What is saved
	// of that is a warning.
	Understated bool    `json:"-"`
	Samples     Samples `json:"-"`

	// Step is set by --history: the same variant against the last valid revision before it.
	// BaselineFailed is set there if the comparison is invalid through no fault of the variant's.
	Step           *Comparison `json:"step,omitempty"`
	BaselineFailed bool        `json:"-"`

	Latency *LatencyCurves `json:"latency,omitempty"`
	Explain *Explanation   `json:"explain,omitempty"`
}

// Interval is a relative change with its confidence bounds. Change is nil when
// nothing was measured, and when the baseline is zero but the variant is not.
type Interval struct {
	Change *float64 `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

// Possible clamps Low to -100%, which the symmetric interval of a count near zero
// may pass. It leaves alone a Change below -100%: a custom metric can turn negative.
func (i Interval) Possible() Interval {
	const rounding = 1e-9
	if i.Change != nil && *i.Change >= -1-rounding && i.Low != nil && *i.Low < -1 {
		i.Change, i.Low = new(max(*i.Change, -1)), new(-1.0)
	}
	return i
}

// Against is the change from other to i, which share their baseline. Its bounds
// set the far ends of the two against each other, so they hold if both intervals do.
func (i Interval) Against(other Interval) Interval {
	over := func(a, b *float64) *float64 {
		if a == nil || b == nil || *b <= -1 {
			return nil
		}
		return new((1+*a)/(1+*b) - 1)
	}
	return Interval{over(i.Change, other.Change), over(i.Low, other.High), over(i.High, other.Low)}
}

// Metric compares the two sides in one unit.
type Metric struct {
	Baseline float64 `json:"baseline"`
	Variant  float64 `json:"variant"`
	Interval
	// Exact is true for a count that is the same in every round, and so has no noise.
	Exact bool `json:"exact,omitempty"`
	// Verdict is set for a gated metric, and for a count that surely changed. Slower
	// means worse. Gate is set for a gated metric.
	Verdict Verdict `json:"verdict,omitempty"`
	Gate    Gate    `json:"gate,omitempty"`
	// The value of each round, in order.
	BaselineRounds []float64 `json:"baseline_rounds,omitempty"`
	VariantRounds  []float64 `json:"variant_rounds,omitempty"`
}

// LatencyCurves holds each server's latency over all rounds.
type LatencyCurves struct {
	Baseline []Percentile `json:"baseline"`
	Variant  []Percentile `json:"variant"`
}

// Percentile is one point of a latency curve; Percent runs from 0 to 100.
type Percentile struct {
	Percent float64 `json:"percent"`
	Seconds float64 `json:"seconds"`
}

// Explanation is the difference between the two sides' profiles, per op.
type Explanation struct {
	// CPU (seconds) and Allocs (objects) list the functions that differ most,
	// the largest difference first.
	CPU    []FunctionCost `json:"cpu"`
	Allocs []FunctionCost `json:"allocs"`
	// Causes names the lines behind the difference, the compiler's decisions first.
	Causes []LineCause `json:"causes,omitempty"`
	// Listings shows those lines, and the edits in the code that ran.
	Listings []Listing `json:"listings,omitempty"`
	// Flame is the CPU call tree, pruned to a size that a page can hold.
	Flame *Frame `json:"flame,omitempty"`
	// Files names the pprof files, relative to the run's folder.
	Files []string `json:"files,omitempty"`
}

// FunctionCost is what one function costs per op on each side.
type FunctionCost struct {
	Function string  `json:"function"`
	Baseline float64 `json:"baseline"`
	Variant  float64 `json:"variant"`
}

// Frame is a node of a call tree. Its costs include those of its children.
type Frame struct {
	FunctionCost
	Children []Frame `json:"children,omitempty"`
}
