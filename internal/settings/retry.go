package settings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/result"
)

// Retry is the bench command line that measures just the undecided cases, or nil.
func (s *Set) Retry(run *result.Run, opts Run) []string {
	var names, folders []string
	var longest, sum float64
	for _, c := range run.Comparisons {
		if c.Needs > 0 {
			names, folders = append(names, c.Case), append(folders, c.Folder)
			longest, sum = max(longest, c.Needs), sum+c.Needs
		}
	}
	// By now, "last" names the very tree that was measured.
	if base, _ := s.GetString("base"); run.Command != "bench" || len(names) == 0 || base == "last" || run.Bisect != nil || run.History != nil {
		return nil
	}

	// spare allows for Needs being an estimate; finding is the seconds to list the cases again.
	const spare, finding = 1.5, 20
	set := []string{"--total", roundedUp(spare*sum + finding)}
	if opts.BudgetGiven || !opts.Gate && spare*longest > opts.Budget.Seconds() {
		set = append(set, "--budget", roundedUp(max(spare*longest, opts.Budget.Seconds())))
	}
	if pattern := benchPattern(names, s.FlagSet); pattern != "" {
		set = append([]string{"--bench", pattern}, set...)
	}
	// Flags from twinlap.yaml are left out, since the retry reads that file again.
	kept := s.savedFlags(func(g given) bool {
		return g.origin == "" && g.Name != "out" && g.Name != "seed" && !slices.Contains(set, "--"+g.Name)
	})
	packages := s.Words
	if !slices.Contains(folders, "") {
		packages = slices.Compact(slices.Sorted(slices.Values(folders)))
	}
	return slices.Concat(s.command, kept, set, packages, s.savedPassedOn())
}

// benchPattern matches the benchmarks of the named cases, or their top-level ones
// if that is too long to read. It is empty if the user's own pattern must do.
func benchPattern(names []string, flags *pflag.FlagSet) string {
	const longest = 200
	if flags.Changed("vs") {
		return "" // such cases are not named for their benchmarks
	}
	var tops, whole []string
	nested := false
	for _, name := range names {
		pattern := gobench.Pattern(name, flags.Changed("cpu"))
		top, _, sub := strings.Cut(strings.TrimPrefix(pattern, "^Benchmark"), "/")
		nested, tops, whole = nested || sub, append(tops, strings.TrimSuffix(top, "$")), append(whole, pattern)
	}
	join := func(list []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), "|")
	}
	// --by takes an element out of the names.
	if pattern := join(whole); nested && len(pattern) <= longest && !flags.Changed("by") {
		return pattern
	}
	own, _ := flags.GetString("bench")
	if pattern := "^Benchmark(" + join(tops) + ")$"; len(pattern) <= longest && !strings.Contains(own, "/") {
		return pattern
	}
	return ""
}

func roundedUp(seconds float64) string {
	if seconds > 120 {
		return fmt.Sprintf("%.0fm", math.Ceil(seconds/60))
	}
	return fmt.Sprintf("%.0fs", 10*math.Ceil(seconds/10))
}
