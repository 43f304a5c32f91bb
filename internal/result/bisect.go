package result

// Bisect is the search for the commits that changed the cost of one case. Every
// commit is named by its full hash.
type Bisect struct {
	Good string `json:"good"`
	Bad  string `json:"bad"`
	// Commits counts those after Good, by first parents, and Steps the comparisons made.
	Commits int `json:"commits"`
	Steps   int `json:"steps"`
	// Package and Case are empty if no case differs between the ends.
	Package string `json:"package,omitempty"`
	Case    string `json:"case,omitempty"`
	// Interval is the change between the ends.
	Interval
	Culprits []Culprit `json:"culprits"`
	// Suspects hold a real part of the change, and could not be narrowed to a commit.
	Suspects []Range `json:"suspects,omitempty"`
	// Spread is set if much of the change is in no culprit or suspect, but adds up from
	// smaller ones. Unexplained is set if much of it was not found again.
	Spread      bool `json:"spread,omitempty"`
	Unexplained bool `json:"unexplained,omitempty"`
	// Unusable lists the commits that were stepped over.
	Unusable []Unusable `json:"unusable,omitempty"`
}

// Culprit is a commit whose change was confirmed against its first parent.
type Culprit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Interval
	// Merge is the commit that brought it in, if it was made on a branch.
	Merge string `json:"merge,omitempty"`
}

// Range is the commits after From, up to To.
type Range struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Commits int    `json:"commits"`
	Reason  string `json:"reason"`
}

// Unusable is a commit that could not be measured.
type Unusable struct {
	Commit string `json:"commit"`
	Reason string `json:"reason"`
}

// ShortHash is a commit as people read it.
func ShortHash(commit string) string { return commit[:min(len(commit), 10)] }
