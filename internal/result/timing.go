package result

// Timing is what one benchmark costs in a single version.
type Timing struct {
	Package string `json:"package,omitempty"`
	Case    string `json:"case"`
	// Failure, if set, says why there are no costs. It may hold a child's output.
	Failure string          `json:"failure,omitempty"`
	Costs   map[string]Cost `json:"costs,omitempty"`
	Rounds  int             `json:"rounds"`
	// CPU (seconds) and Allocs (objects) list the functions that cost most per op, the dearest first.
	CPU    []Hotspot `json:"cpu,omitempty"`
	Allocs []Hotspot `json:"allocs,omitempty"`
	// CPULines and AllocLines do the same for the user's own lines.
	CPULines   []HotLine `json:"cpu_lines,omitempty"`
	AllocLines []HotLine `json:"alloc_lines,omitempty"`
	// Files names the pprof files, relative to the run's folder.
	Files    []string `json:"files,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Cost is a typical value in one unit, with the least and the most of any round.
type Cost struct {
	Value float64 `json:"value"`
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
}

// Hotspot is what one function costs per op.
type Hotspot struct {
	Function string  `json:"function"`
	Cost     float64 `json:"cost"`
}
