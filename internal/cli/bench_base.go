package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/usage"
)

// chooseBase decides what to compare if the command line does not, and says so.
func chooseBase(ctx context.Context, spec *gobench.Spec, shared *compareFlags) error {
	if s := spec.Source; s.Base != "" || s.Head != "" || len(s.Variants) > 1 || spec.By != "" || spec.Baseline != "" || len(spec.Vs) > 0 {
		return nil
	}
	builder, err := build.New(0)
	if err != nil {
		return err
	}
	defer builder.Close()
	if shared.output.out != "" {
		builder.LeaveOut(shared.output.out)
	}
	base, about, err := builder.DefaultBase(ctx, spec.Source)
	switch {
	case err != nil:
		return err
	case base != "":
		spec.Source.Base = base
		fmt.Fprintf(os.Stderr, "twinlap: comparing %s\n", report.OneLine(about))
	case shared.gate:
		return usage.Errorf("--gate has nothing to compare, since %s; name a revision with --base", about)
	default:
		spec.Alone = true
		fmt.Fprintf(os.Stderr, "twinlap: measuring this version alone, since %s; to compare, give --base REV\n", report.OneLine(about))
	}
	return nil
}
