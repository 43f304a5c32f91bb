package gobench

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/proc"
)

// Profile implements compare.Subject.
func (s *subject) Profile(ctx context.Context, variants []int, change float64) ([]explain.Profiles, error) {
	if s.unprobed != "" {
		return nil, errors.New(s.unprobed)
	}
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

	// A smaller change needs more samples to show.
	const shortest, longest = 0.6, 2.0
	length := min(max(0.1/change, shortest), longest)
	cpu, err := s.measure(ctx, variants, rng, func(e *entry) call {
		n := e.n
		if !e.sized {
			n = max(n, allowedN(length/e.perOp))
		}
		return call{n: n, waitAt: e.waitAt, profile: "cpu", path: path(e, "cpu")}
	})
	if err != nil {
		return nil, err
	}
	allocs, err := s.measure(ctx, variants, rng, func(e *entry) call {
		// Every allocation is recorded, which is exact and takes microseconds.
		const enough = 20_000
		t := cpu[slices.Index(variants, e.index)]
		n := min(float64(e.n), math.Ceil(enough*float64(t.n)/float64(t.allocs+1)))
		return call{n: int(n), waitAt: e.waitAt, profile: "allocs", path: path(e, "allocs")}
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
