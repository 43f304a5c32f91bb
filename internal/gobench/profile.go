package gobench

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/proc"
)

// Profile implements explain.Profiler.
func (s *subject) Profile(ctx context.Context, variants []int) ([]explain.Profiles, error) {
	dir, remove, err := proc.TempDir("", "twinlap-")
	if err != nil {
		return nil, err
	}
	defer remove()
	if _, err := s.Link(ctx, 0, variants); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(0, 0))
	path := func(e *entry, kind string) string { return filepath.Join(dir, kind+strconv.Itoa(e.index)) }
	profiles := make([]explain.Profiles, len(variants))

	length := s.profileLength(variants).Seconds()
	cpu, err := s.measure(ctx, variants, rng, func(e *entry) call {
		n := e.n
		if !e.sized {
			n = max(n, allowedN(length/e.perOp))
		}
		return call{n: n, gate: e.gate, profile: "cpu", path: path(e, "cpu")}
	})
	if err != nil {
		return nil, err
	}
	allocs, err := s.measure(ctx, variants, rng, func(e *entry) call {
		// Every allocation is recorded, which is exact and takes microseconds.
		const enough = 20_000
		t := cpu[slices.Index(variants, e.index)]
		n := min(float64(e.n), math.Ceil(enough*float64(t.n)/float64(t.allocs+1)))
		return call{n: int(n), gate: e.gate, profile: "allocs", path: path(e, "allocs")}
	})
	if err != nil {
		return nil, err
	}

	for i, v := range variants {
		p := &profiles[i]
		p.CPUOps, p.AllocOps = float64(cpu[i].n), float64(allocs[i].n)
		p.CPUSeconds = cpu[i].cpu.Seconds()
		if p.CPU, err = os.ReadFile(path(s.entries[v], "cpu")); err != nil {
			return nil, err
		}
		if p.AllocsAfter, err = os.ReadFile(path(s.entries[v], "allocs")); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

// profileLength is longer for a smaller change, which needs more samples to show.
func (s *subject) profileLength(variants []int) time.Duration {
	const shortest, longest = 600 * time.Millisecond, 2 * time.Second
	smallest := math.Inf(1)
	for _, v := range variants[1:] {
		smallest = min(smallest, math.Abs(s.entries[v].change))
	}
	return time.Duration(min(max(float64(100*time.Millisecond)/smallest, float64(shortest)), float64(longest)))
}
