package result

// CauseKind says what is known of a line whose cost differs.
type CauseKind string

// The first three are decisions that the compiler made on the dearer side only.
const (
	Escape      CauseKind = "escape"
	NotInlined  CauseKind = "not-inlined"
	BoundsCheck CauseKind = "bounds-check"
	DearerLine  CauseKind = "line"
)

// LineCause is a line that accounts for a fair part of a difference.
type LineCause struct {
	Kind CauseKind `json:"kind"`
	// File is named from the top of the repository. It and Line are those of the dearer side.
	File string `json:"file"`
	Line int    `json:"line"`
	// Subject is what escapes, and Reason why a function is not inlined, in the compiler's words.
	Subject string `json:"subject,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Edit is the nearest edited line of the same function, if Line itself is not edited.
	Edit int `json:"edit,omitempty"`
	// Unit is that of the costs. For NotInlined and BoundsCheck they cover the
	// whole function, with all that either side inlines it into.
	Unit string `json:"unit"`
	FunctionCost
}

// Listing is an excerpt of one file's diff.
type Listing struct {
	File  string       `json:"file"`
	Lines []ListedLine `json:"lines"`
}

// ListedLine has pairs of the baseline's value and the variant's. A side that lacks the line has the number 0.
type ListedLine struct {
	Number [2]int     `json:"number"`
	Text   string     `json:"text"`
	CPU    [2]float64 `json:"cpu,omitzero"`
	Allocs [2]float64 `json:"allocs,omitzero"`
}

// HotLine is what one line costs per op, with the libraries that it calls.
type HotLine struct {
	File string  `json:"file"`
	Line int     `json:"line"`
	Text string  `json:"text"`
	Cost float64 `json:"cost"`
}
