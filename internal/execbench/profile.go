package execbench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/pprof/profile"

	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/probe"
	"github.com/twinlap/twinlap/internal/proc"
)

const (
	// patience bounds a profile's wall time, as a multiple of the CPU time it should cover.
	patience = 3
	// Above this many allocations, the profile samples about this many.
	mostRecorded = 200_000
)

// Profile implements compare.Subject. It builds the program once more, so that the
// binaries which are timed hold no profiler.
func (s *subject) Profile(ctx context.Context, variants []int, change float64) ([]explain.Profiles, error) {
	if s.spec.Package == "" {
		return nil, errors.New("only a Go program that twinlap builds has profiles; give --build")
	}
	defer s.Close()
	dir, remove, err := proc.TempDir("", "twinlap-")
	if err != nil {
		return nil, err
	}
	defer remove()
	profiles := make([]explain.Profiles, len(variants))
	for i, index := range variants {
		v := s.variants[index]
		if err := v.linkProfiled(ctx); err != nil {
			return nil, err
		}
		if profiles[i], err = s.profile(ctx, v, dir, explain.Length(change)); err != nil {
			return nil, err
		}
		if profiles[i].Code, err = v.binary.Code(ctx); err != nil {
			return nil, err
		}
	}
	return profiles, nil
}

func (v *variant) linkProfiled(ctx context.Context) error {
	target, err := v.probed(probe.ProfileFile)
	if err != nil {
		return err
	}
	binary, err := v.Build(ctx, target)
	if err == nil {
		v.path, err = binary.Link(ctx, 0)
	}
	return err
}

func (s *subject) profile(ctx context.Context, v *variant, dir string, length time.Duration) (p explain.Profiles, err error) {
	into := probe.ProfilesEnv + "=" + dir
	var cpu time.Duration
	for start := time.Now(); cpu < length && time.Since(start) < patience*length; p.CPUOps++ {
		m, err := s.runAlone(ctx, v, into)
		if err != nil {
			return p, err
		}
		cpu += m.CPU
	}
	if p.CPU, err = takeProfiles(dir); err != nil {
		return p, err
	}
	rate := int64(1)
	if counts := v.last.counts; counts.Allocs > mostRecorded {
		rate = counts.Bytes / mostRecorded
	}
	if _, err := s.runAlone(ctx, v, into, fmt.Sprintf("%s=%d", probe.AllocRateEnv, rate)); err != nil {
		return p, err
	}
	p.AllocOps = 1
	p.AllocsAfter, err = takeProfiles(dir)
	return p, err
}

// takeProfiles merges the profiles in dir, and removes them.
func takeProfiles(dir string) ([]byte, error) {
	entries, _ := os.ReadDir(dir)
	var all []*profile.Profile
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		data, err := os.ReadFile(name)
		if err := errors.Join(err, os.Remove(name)); err != nil {
			return nil, err
		}
		// A process that was killed has written nothing.
		if p, err := profile.ParseData(data); err == nil {
			all = append(all, p)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the program wrote no profile")
	}
	return explain.Merge(all)
}
