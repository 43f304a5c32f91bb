package result

import "slices"

// Answer is what a study's comparisons add up to. It holds findings, not
// sentences, so that each format words them and formats their numbers itself.
// Early runs of format 1 name the primary metric only in rankings.
type Answer struct {
	// Rankings has one entry for each case that was measured, in the study's order.
	Rankings   []Ranking   `json:"rankings,omitempty"`
	Sweeps     []Sweep     `json:"sweeps,omitempty"`
	Carryovers []Carryover `json:"carryovers,omitempty"`
	Causes     []Cause     `json:"causes,omitempty"`
	// Contests are the rankings without the variants that stand apart, of the cases
	// in which a contender's comparison was decided.
	Contests []Ranking `json:"contests,omitempty"`
	Reasons  []Reason  `json:"reasons,omitempty"`
	// Differences counts the contenders' differences in time in the benchmarks, and
	// WithAllocs those in which the slower side surely makes more allocations.
	Differences int     `json:"differences,omitempty"`
	WithAllocs  int     `json:"with_allocs,omitempty"`
	Claims      []Claim `json:"claims,omitempty"`
}

// Variant is what a study's file says of one.
type Variant struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
	// Apart is set for one that the question is not about. The others are the contenders.
	Apart bool `json:"apart,omitempty"`
}

// Reason names the comparison that shows best why a variant differs from its baseline.
type Reason struct {
	Level    Level  `json:"level"`
	Case     string `json:"case"`
	Baseline string `json:"baseline"`
	Variant  string `json:"variant"`
	// Contrast is a case of that level in which the two allocate much more alike,
	// and surely differ less.
	Contrast string `json:"contrast,omitempty"`
}

// Ranking orders the variants of one case, the best first.
type Ranking struct {
	Level    Level  `json:"level"`
	Case     string `json:"case"`
	Primary  string `json:"primary"`
	Baseline string `json:"baseline"`
	// Places includes the baseline, and leaves out variants that are invalid.
	Places []Place `json:"places"`
}

// Place is one variant's standing in a ranking.
type Place struct {
	// Rank counts from 1. Variants that share one were not told apart.
	Rank    int    `json:"rank"`
	Variant string `json:"variant"`
	// Value is in the ranking's primary unit.
	Value float64 `json:"value"`
	// Verdict and Interval are against the baseline, and empty for the baseline itself.
	Verdict Verdict `json:"verdict,omitempty"`
	Interval
}

// Ahead reports whether p was shown to be better than q. Each variant met only
// the baseline, so two others are told apart by verdicts on either side of it,
// or by intervals that do not overlap.
func (p Place) Ahead(q Place) bool {
	const baseline = ""
	switch {
	case p.Verdict == baseline:
		return q.Verdict == Slower
	case q.Verdict == baseline:
		return p.Verdict == Faster
	case p.Verdict == Faster && q.Verdict == Slower:
		return true
	case p.Verdict == Same && q.Verdict == Same:
		return false // Both are within the margin.
	}
	return p.High != nil && q.Low != nil && *p.High < *q.Low
}

// Tiers groups the places, best first. Each stands just below the last tier that
// holds one ahead of it, so no two in a tier were told apart. Ties do not chain:
// with a = b and b = c, a may still be ahead of c.
func (r Ranking) Tiers() (tiers [][]Place) {
	for _, p := range r.Places {
		at := len(tiers)
		for at > 0 && !slices.ContainsFunc(tiers[at-1], func(q Place) bool { return q.Ahead(p) }) {
			at--
		}
		if at == len(tiers) {
			tiers = append(tiers, nil)
		}
		tiers[at] = append(tiers[at], p)
	}
	return tiers
}

// Sweep says who wins as one parameter varies.
type Sweep struct {
	Level Level `json:"level"`
	// Case is the name that the cases share once the parameter is taken out.
	Case      string `json:"case"`
	Parameter string `json:"parameter"`
	Primary   string `json:"primary,omitempty"`
	// Stretches follow the order of the sweep. The winner changes between one and
	// the next, so a single stretch means that it never does.
	Stretches []Stretch `json:"stretches"`
}

// Stretch is a run of a parameter's values over which the same variants rank first.
type Stretch struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Winners []string `json:"winners"`
}

// Carryover says what became, under HTTP load, of a difference that the
// benchmark of the same name found. The difference may be a gain or a loss.
type Carryover struct {
	Case     string   `json:"case"`
	Baseline string   `json:"baseline"`
	Variant  string   `json:"variant"`
	Fate     Fate     `json:"fate"`
	Bench    Interval `json:"bench"`
	HTTP     Interval `json:"http"`
	// The units that Bench and HTTP are about.
	BenchPrimary string `json:"bench_primary,omitempty"`
	HTTPPrimary  string `json:"http_primary,omitempty"`
}

// Fate is what became of a benchmark's difference under HTTP load.
type Fate string

// The fates of a difference.
const (
	// Survives: it has the same direction, and is not clearly smaller.
	Survives Fate = "survives"
	// Shrinks: it has the same direction, but is clearly smaller.
	Shrinks Fate = "shrinks"
	// Vanishes: under load the variants are the same within the margin.
	Vanishes Fate = "vanishes"
	// Reverses: under load it has the other direction.
	Reverses Fate = "reverses"
	// Unsettled: the comparison under load was not decided, or could not have shown it.
	Unsettled Fate = "unsettled"
)

// Cause is the profile's reason why a variant differs from the baseline. A
// variant has one at most, from the case that shows the difference best.
type Cause struct {
	Level    Level  `json:"level"`
	Case     string `json:"case"`
	Baseline string `json:"baseline"`
	Variant  string `json:"variant"`
	// Verdict is Faster or Slower, in the unit Primary.
	Verdict Verdict `json:"verdict"`
	Primary string  `json:"primary,omitempty"`
	// CPU (seconds per op) and Allocs (objects per op) each name the function
	// that moved most in the verdict's direction. One of them may be nil.
	CPU    *FunctionCost `json:"cpu,omitempty"`
	Allocs *FunctionCost `json:"allocs,omitempty"`
}
