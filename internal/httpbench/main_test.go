package httpbench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/result"
)

// The servers of the tests: one that misbehaves, and one whose costs are known.
const (
	unruly = "testdata/unruly"
	known  = "../../benchmarks/calibrate/httpserver"
)

var builder *build.Builder

func TestMain(m *testing.M) {
	var err error
	if builder, err = build.New(1); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer proc.Shutdown()
	defer builder.Close()
	m.Run()
}

// specOf compares variants of the server in dir. Each is a path, flags, or both.
func specOf(dir string, variants ...string) Spec {
	spec := Spec{
		Source: build.Selection{Dir: dir}, Server: Server{Package: "."},
		Load: load.Plan{Connections: 8, Timeout: time.Minute},
	}
	for i, text := range variants {
		path, args := "/", strings.Fields(text)
		if len(args) > 0 && strings.HasPrefix(args[0], "/") {
			path, args = args[0], args[1:]
		}
		spec.Variants = append(spec.Variants, Variant{Name: string(rune('a' + i)), Targets: []load.Target{{URL: path}}, Args: args})
	}
	return spec
}

// subjectOf plans and links a case.
func subjectOf(t *testing.T, spec Spec) *subject {
	t.Helper()
	plan, err := Plan(t.Context(), builder, new(provision.Provider), spec, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := plan.Cases[0].Subject.(*subject)
	t.Cleanup(s.Close)
	if _, err := s.Link(t.Context(), 0, everyVariant(s)); err != nil {
		t.Fatal(err)
	}
	return s
}

func everyVariant(s *subject) []int {
	all := make([]int, len(s.variants))
	for i := range all {
		all[i] = i
	}
	return all
}

// oneRound returns the first round after the pilot, by the least method that the
// subject asks for. The small budget keeps its plain run short.
func oneRound(t *testing.T, s *subject) ([]compare.Sample, error) {
	t.Helper()
	r := compare.Round{Variants: everyVariant(s), Budget: time.Second, Rand: rand.New(rand.NewPCG(1, 2)), Spoiled: func() bool { return false }}
	o, err := s.Pilot(t.Context(), r)
	if err == nil {
		r.Method, r.Budget = o.Seen.Least, 30*time.Second
		o, err = s.Round(t.Context(), r)
	}
	return o.Samples, err
}

// judge has compare see a case through.
func judge(t *testing.T, spec Spec, budget time.Duration, edits ...func(*compare.Case)) (c result.Comparison) {
	t.Helper()
	plan, err := Plan(t.Context(), builder, new(provision.Provider), spec, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		edit(&plan.Cases[0])
	}
	compare.Run(t.Context(), plan.Cases, compare.Options{
		Budget: budget, Total: time.Hour, Gate: true, Suspended: proc.Suspended, Progress: func(compare.Progress) {},
		Report: func(_ int, comparisons []result.Comparison, _ bool) { c = comparisons[0] },
	})
	return c
}

func mustRound(t *testing.T, s *subject) []compare.Sample {
	t.Helper()
	samples, err := oneRound(t, s)
	if err != nil {
		t.Fatal(err)
	}
	return samples
}

// wantFault runs rounds until the variant is blamed, and returns the reason.
func wantFault(t *testing.T, spec Spec, variant int, words ...string) string {
	t.Helper()
	_, err := oneRound(t, subjectOf(t, spec))
	var fault *compare.Fault
	if !errors.As(err, &fault) || fault.Variant != variant {
		t.Fatalf("got %v, want a fault of variant %d", err, variant)
	}
	wantWords(t, err.Error(), words...)
	return err.Error()
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

func wantBetween(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %g, want %g to %g", what, got, low, high)
	}
}

func warnings(s *subject) string { return strings.Join(s.Notes(1, s.method).Warnings, "\n") }
