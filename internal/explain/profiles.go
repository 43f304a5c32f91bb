// Package explain finds where two variants' profiles differ.
package explain

import "context"

// Profiles holds one variant's profiles, as the runtime writes them.
type Profiles struct {
	CPU    []byte
	CPUOps float64
	// AllocsBefore is nil when AllocsAfter covers the measured work alone.
	AllocsBefore, AllocsAfter []byte
	AllocOps                  float64
}

// Profiler is a subject that can run separate, profiled rounds.
type Profiler interface {
	Profile(ctx context.Context, variants []int) ([]Profiles, error)
}
