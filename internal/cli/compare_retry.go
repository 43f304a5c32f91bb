package cli

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/study"
)

// retry is the bench command line that measures just the undecided cases, or nil.
func retry(run *result.Run, flags *pflag.FlagSet, opts study.Options) []string {
	var names, folders []string
	var longest, sum float64
	for _, c := range run.Comparisons {
		if c.Needs > 0 {
			names, folders = append(names, c.Case), append(folders, c.Folder)
			longest, sum = max(longest, c.Needs), sum+c.Needs
		}
	}
	// By now, "last" names the very tree that was measured.
	if base, _ := flags.GetString("base"); run.Command != "bench" || len(names) == 0 || base == "last" {
		return nil
	}

	// Needs is a guess, and the cases must be found again first.
	const spare, finding = 1.5, 20
	set := []string{"--total", roundedUp(spare*sum + finding)}
	if opts.BudgetGiven || !opts.Gate && spare*longest > opts.Budget.Seconds() {
		set = append(set, "--budget", roundedUp(max(spare*longest, opts.Budget.Seconds())))
	}
	if pattern := benchPattern(names, flags); pattern != "" {
		set = append([]string{"--bench", pattern}, set...)
	}
	kept, packages, passedOn := splitArgs(run.Method.Args[1:], flags, append([]string{"--out", "--seed"}, set...))
	if !slices.Contains(folders, "") {
		packages = slices.Compact(slices.Sorted(slices.Values(folders)))
	}
	return slices.Concat(run.Method.Args[:1], kept, set, packages, passedOn)
}

// splitArgs takes apart what savedArgs has joined, and leaves out the dropped flags.
func splitArgs(args []string, flags *pflag.FlagSet, dropped []string) (kept, own, passedOn []string) {
	if dash := slices.Index(args, "--"); dash >= 0 {
		args, passedOn = args[:dash], args[dash:]
	}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name := strings.TrimLeft(args[0], "-")
		flag, words := flags.Lookup(name), 1
		if len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		if flag != nil && flag.NoOptDefVal == "" {
			words = min(2, len(args))
		}
		if flag == nil || !slices.Contains(dropped, "--"+flag.Name) {
			kept = append(kept, args[:words]...)
		}
		args = args[words:]
	}
	return kept, args, passedOn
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
		elements := strings.Split(regexp.QuoteMeta(name), "/")
		if flags.Changed("cpu") {
			elements = elements[:max(1, len(elements)-1)]
		}
		if elements[0] == "Benchmark" {
			elements[0] = ""
		}
		nested = nested || len(elements) > 1
		tops, whole = append(tops, elements[0]), append(whole, "^Benchmark"+strings.Join(elements, "$/^")+"$")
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
