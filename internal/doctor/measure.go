// Package doctor finds out what this machine can measure, and how finely, from
// benchmarks whose answers are known.
package doctor

import (
	"context"
	_ "embed" // for the benchmarks
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

//go:embed known_test.go.txt
var benchmarks []byte

// Allowed is the wall time for each measurement, after building.
const Allowed = 10 * time.Second

// measure compares the two sides of one of the benchmarks, as twinlap bench would
// but with no plain run.
func measure(ctx context.Context, name string, margin float64, least compare.Method) (c result.Comparison, err error) {
	dir, remove, err := proc.TempDir("", "twinlap-doctor-")
	if err != nil {
		return c, err
	}
	defer remove()
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module known\n\ngo 1.22\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "known_test.go"), benchmarks, 0o600),
	); err != nil {
		return c, err
	}
	seed := rand.Int64()
	b, err := build.New(seed)
	if err != nil {
		return c, err
	}
	defer b.Close()
	// The user's workspace and flags are for their own module.
	own := build.Variant{Name: "known", Env: []string{"GOWORK=off", "GOFLAGS=-buildvcs=false"}}
	plan, err := gobench.Plan(ctx, b, gobench.Spec{
		Source: build.Selection{Dir: dir, Variants: []build.Variant{own}}, Bench: name, By: "side", Steady: true, Margin: margin,
	}, func(string) {})
	if err != nil {
		return c, err
	}
	plan.Cases[0].Least = least
	compare.Run(ctx, plan.Cases[:1], compare.Options{
		Budget: Allowed, Total: Allowed, Seed: seed, Suspended: proc.Suspended, Progress: func(compare.Progress) {},
		Report: func(_ int, comparisons []result.Comparison, _ bool) { c = comparisons[0] },
	})
	if c.Verdict == result.Invalid {
		return c, errors.New(c.Reason)
	}
	return c, ctx.Err()
}
