// Package execbench makes a command a variant: any command line, or a Go program
// that it builds for each side.
package execbench

import (
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	defaultMargin = 0.02

	binPlaceholder = "{bin}"
	dbPlaceholder  = "{db}"
)

// Spec says which commands to compare.
type Spec struct {
	// Commands are the variants or, if Source has several sides, the cases.
	Commands []string
	// Package, unless empty, is the main package behind {bin}.
	Package   string
	Source    build.Selection
	Provision provision.Spec
	Primary   string
	Margin    float64
	// Total is the time for the whole comparison, by which a command that hangs is told.
	Total time.Duration
}

func (s Spec) bySource() bool { return s.Source.Base != "" || len(s.Source.Variants) > 1 }

// needsSides reports whether there is more to do than to run commands where they
// were given, which takes neither Go nor git.
func (s Spec) needsSides() bool {
	return s.Package != "" || s.bySource() || len(s.Source.Variants) > 0 || s.Source.Head != "" || s.Source.Prepare != "" || s.Provision.Database()
}

// Check finds the mistakes that can be seen without building anything.
func (s Spec) Check() error {
	if len(s.Commands) == 0 || len(s.Commands) == 1 && !s.bySource() {
		return usage.Errorf("nothing to compare: give two commands, each in quotes, or one with --base or with two --variant")
	}
	for _, line := range s.Commands {
		switch {
		case strings.TrimSpace(line) == "":
			return usage.Errorf("a command is empty")
		case s.Package == "" && strings.Contains(line, binPlaceholder):
			return usage.Errorf("%s needs --build, the main package behind {bin}", redact.Command(line))
		case !s.Provision.Database() && strings.Contains(line, dbPlaceholder):
			return usage.Errorf("%s needs --postgres, for the database behind {db}", redact.Command(line))
		}
	}
	// Revisions that run none of what was built would be the same, and pass a gate.
	usesNone := func(line string) bool { return !strings.Contains(line, binPlaceholder) }
	if s.Package != "" && (s.bySource() && slices.ContainsFunc(s.Commands, usesNone) || usesNone(strings.Join(s.Commands, " "))) {
		return usage.Errorf("--build makes a binary that a command does not use; write {bin} for it, as in '{bin} check testdata'")
	}
	return nil
}

func (s Spec) units() []string {
	units := []string{result.SecPerOp, result.CPUPerOp, result.PeakBytes}
	if s.Package != "" {
		units = append(units, result.BytesPerOp, result.AllocsPerOp)
	}
	if s.Provision.Database() {
		units = append(units, result.DBCPUPerOp)
	}
	return units
}
