package gobench

import (
	"context"
	"slices"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/redact"
)

// failsTests runs each side's tests if that was asked for, and adds an invalid
// case for each side that fails. The speed of wrong code is of no interest.
func (p *planner) failsTests(ctx context.Context, suites []suite) bool {
	failed := false
	// One side at a time, since tests tend to share ports and databases.
	for i, side := range p.sides {
		if err := p.testSide(ctx, i, suites); err != nil {
			p.addFailure("", "tests of "+side.Name, err)
			failed = true
		}
	}
	return failed
}

// testSide runs one side's tests if that was asked for.
func (p *planner) testSide(ctx context.Context, side int, suites []suite) error {
	if !p.Test || p.Listing {
		return nil
	}
	redact.Args(p.Args)
	p.status("testing " + p.sides[side].Name)
	return p.runTests(ctx, side, suites)
}

func (p *planner) runTests(ctx context.Context, i int, suites []suite) error {
	side := p.sides[i]
	packages, err := side.Packages(ctx, p.patterns())
	if err != nil {
		return err
	}
	lease, err := p.supplies[side].Lease(ctx, side.Dir, side.Environ())
	if err != nil {
		return err
	}
	defer lease.Release()
	// The arguments are meant for the packages with benchmarks; others may not know them.
	plain, withArgs := build.Tests{Env: lease.Env}, build.Tests{Args: slices.Concat(p.Args, side.Args), Env: lease.Env}
	for _, pkg := range packages {
		measured := slices.ContainsFunc(suites, func(s suite) bool { return s.copies[i] != nil && s.copies[i].pkg.Dir == pkg.Dir })
		if measured && len(withArgs.Args) > 0 {
			withArgs.Packages = append(withArgs.Packages, pkg)
		} else {
			plain.Packages = append(plain.Packages, pkg)
		}
	}
	return side.RunTests(ctx, plain, withArgs)
}
