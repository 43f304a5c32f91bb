package result

// Claim is something that was said before a study ran, and what the run makes of it.
type Claim struct {
	Says  string `json:"says"`
	Level Level  `json:"level"`
	Case  string `json:"case"`
	// The claim is that the change in Unit, from Against to Variant, lies above
	// Above and below Below. One of the two may be nil. Positive is worse.
	Variant string   `json:"variant"`
	Against string   `json:"against"`
	Unit    string   `json:"unit"`
	Above   *float64 `json:"above,omitempty"`
	Below   *float64 `json:"below,omitempty"`

	Outcome Outcome `json:"outcome"`
	// Interval is the change that was measured.
	Interval
	// Doubted is set if the comparisons have an error that the interval does not cover.
	Doubted bool `json:"doubted,omitempty"`
	// RightDirection is set if the change surely has the sign that is claimed.
	RightDirection bool `json:"right_direction,omitempty"`
}

// Outcome is what became of a claim.
type Outcome string

// The outcomes of a claim.
const (
	// Holds: the whole interval lies in the range that is claimed.
	Holds Outcome = "holds"
	// Fails: none of it does.
	Fails Outcome = "fails"
	// Open: a part of it does, or there is no interval to go by.
	Open Outcome = "open"
)
