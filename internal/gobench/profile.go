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
	"time"

	"github.com/google/pprof/profile"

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
	s.method.OneCore = false // a profile is of the program as it usually runs
	rng := rand.New(rand.NewPCG(0, 0))
	path := func(e *entry, kind string) string { return filepath.Join(dir, kind+strconv.Itoa(e.index)) }
	profiles := make([]explain.Profiles, len(variants))

	cpu, err := s.profileCPU(ctx, variants, rng, explain.Length(change), func(e *entry) string { return path(e, "cpu") })
	if err != nil {
		return nil, err
	}
	allocs, err := s.measure(ctx, variants, rng, func(e *entry) call {
		// Every allocation is recorded, which is exact and takes microseconds.
		const enough = 20_000
		t := cpu[slices.Index(variants, e.index)]
		n := min(float64(e.n), math.Ceil(enough*t.ops/(t.allocs+1)))
		return call{n: int(n), waitAt: e.waitAt, profile: "allocs", path: path(e, "allocs")}
	})
	if err != nil {
		return nil, err
	}

	for i, v := range variants {
		p := &profiles[i]
		p.CPUOps, p.AllocOps = cpu[i].ops, float64(allocs[i].n)
		p.CPUSeconds = cpu[i].used.Seconds()
		if p.CPU, err = explain.Merge(cpu[i].profiles); err != nil {
			return nil, err
		}
		if p.Code, err = s.entries[v].binary.Code(ctx); err != nil {
			return nil, err
		}
		if p.AllocsAfter, err = os.ReadFile(path(s.entries[v], "allocs")); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

// cpuProfiles adds up the profiled calls of one variant.
type cpuProfiles struct {
	profiles    []*profile.Profile
	ops, allocs float64
	used        time.Duration
}

// profileCPU repeats the calls until each variant has used about length of CPU
// time. One call falls short if its b.N is fixed, or if it mostly waits.
func (s *subject) profileCPU(ctx context.Context, variants []int, rng *rand.Rand, length time.Duration, path func(*entry) string) ([]cpuProfiles, error) {
	all := make([]cpuProfiles, len(variants))
	short := func(c cpuProfiles) bool { return c.used < length*2/3 }
	patience := 3 * length * time.Duration(len(variants))
	for start := time.Now(); slices.ContainsFunc(all, short) && time.Since(start) < patience; {
		timings, err := s.measure(ctx, variants, rng, func(e *entry) call {
			n := e.n
			if !e.sized {
				n = max(n, allowedN(length.Seconds()/e.perOp))
			}
			return call{n: n, waitAt: e.waitAt, profile: "cpu", path: path(e)}
		})
		if err != nil {
			return nil, err
		}
		for i, t := range timings {
			data, err := os.ReadFile(path(s.entries[variants[i]]))
			if err != nil {
				return nil, err
			}
			p, err := profile.ParseData(data)
			if err != nil {
				return nil, err
			}
			c := all[i]
			all[i] = cpuProfiles{append(c.profiles, p), c.ops + float64(t.n), c.allocs + float64(t.allocs), c.used + t.cpu}
		}
	}
	return all, nil
}
