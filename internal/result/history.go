package result

// History is the revisions of --history. The comparisons name them as their variants.
type History struct {
	// Revisions are in order. One that has no comparison in some case is a gap there.
	Revisions []Revision `json:"revisions"`
	// Commits counts those of a range after its start, by first parents. Of them, Unrelated
	// were left out for changing nothing that is measured, and Unsampled for being too many.
	Commits   int `json:"commits,omitempty"`
	Unrelated int `json:"unrelated,omitempty"`
	Unsampled int `json:"unsampled,omitempty"`
}

// Revision is one point of a history.
type Revision struct {
	Name    string `json:"name"`
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Unsampled counts those of History.Unsampled since the revision before it.
	Unsampled int `json:"unsampled,omitempty"`
}
