// Package result is the saved run: the one model that measuring code fills in
// and every report reads. Times are seconds and changes are fractions. A value
// that is unknown is a nil pointer, never NaN or infinity.
package result

import "time"

// Format is the version of the saved run that this release writes.
const Format = 1

// Run is everything that one command measured.
type Run struct {
	Format int `json:"format"`
	// Command is the subcommand: "study", "bench", "http", "exec" or "load".
	Command string `json:"command"`
	// Interrupted is true for a run that did not reach its end. A run is saved
	// that way while it goes, so that one which was killed says so too.
	Interrupted bool `json:"interrupted"`
	// Running marks a run that was saved while it went. If its writer has gone,
	// Read sets Killed in its place.
	Running  bool     `json:"running,omitempty"`
	Killed   bool     `json:"killed,omitempty"`
	Warnings []string `json:"warnings"`
	Method   Method   `json:"method"`

	// Comparisons is nil for "load" and never nil otherwise.
	Comparisons []Comparison `json:"comparisons,omitzero"`
	Studies     []Study      `json:"studies,omitempty"`
	Skipped     []Skipped    `json:"skipped,omitempty"`
	Gate        Gate         `json:"gate,omitempty"`
	// Gated lists what --gate covered, the primary metric first. Early runs lack it.
	Gated []Limit `json:"gated,omitempty"`
	// Timings takes the place of Comparisons when there is only one version.
	Timings []Timing `json:"timings,omitempty"`
	// Bisect is set by --bisect. Comparisons then holds those of the ends, and of each culprit with its parent.
	Bisect *Bisect `json:"bisect,omitempty"`
	// History is set by --history.
	History *History `json:"history,omitempty"`
	// Retry is a command line, in the form of Method.Args, that measures just the undecided cases.
	Retry []string `json:"retry,omitempty"`

	// Load is set for "load" alone. Its fields stand at the top of the JSON.
	*Load
}

// Method is what a reader needs in order to judge a run and to repeat it.
type Method struct {
	// Args is the command line after the program's name, without credentials.
	Args    []string  `json:"args"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Elapsed covers the whole command, builds included.
	Elapsed float64 `json:"elapsed"`
	Machine Machine `json:"machine"`
	Seed    int64   `json:"seed,omitempty"`
	Builds  []Build `json:"builds,omitempty"`
}

// Machine describes where a run was measured. It holds no host name.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
}

// Build says how one variant was compiled.
type Build struct {
	Variant string `json:"variant"`
	Go      string `json:"go"`
	// Revision is a commit hash; Dirty marks uncommitted edits on top of it.
	Revision string `json:"revision,omitempty"`
	Dirty    bool   `json:"dirty,omitempty"`
	// Subject is the first line of that commit's message.
	Subject string `json:"subject,omitempty"`
	// Settings is the variant's environment and flags, without credentials.
	Settings string `json:"settings,omitempty"`
}

// Study is a written-down question and the answer generated from the run.
type Study struct {
	Name     string `json:"name"`
	Question string `json:"question"`
	// Variants has those that were compared. Early runs lack it, and with it the
	// contests, reasons and claims of the answer.
	Variants []Variant `json:"variants,omitempty"`
	Answer   Answer    `json:"answer"`
}

// Skipped is a case that was found but not compared.
type Skipped struct {
	Study  string `json:"study,omitempty"`
	Case   string `json:"case"`
	Reason string `json:"reason"`
	// Missing is true if the baseline runs it, and a variant lacks or skips it.
	Missing bool `json:"missing,omitempty"`
}

// Limit is a metric and its margin.
type Limit struct {
	Unit   string  `json:"unit"`
	Margin float64 `json:"margin"`
}

// Gate is the outcome of --gate; it is empty when there was none.
type Gate string

// The outcomes of a gate.
const (
	GatePassed    Gate = "passed"
	GateFailed    Gate = "failed"
	GateUndecided Gate = "undecided"
)
