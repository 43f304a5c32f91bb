package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
)

// noTests matches what people give to -run in order to run only benchmarks.
var noTests = regexp.MustCompile(`(?i)^\^?(\$|#|-|@|none|x{2,}|z{2,}|nothing|nope|bench(mark)?)\$?$`)

var iterations = regexp.MustCompile(`^\d+x$`)

// FromGoTest rewrites the words after "bench" where go test spells a flag
// otherwise. For a flag that has no counterpart, the error says what to do.
func FromGoTest(flags *pflag.FlagSet, words []string) ([]string, error) {
	var own []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "--" || word == "-args" {
			return slices.Concat(own, []string{"--"}, words[i+1:]), nil
		}
		if !strings.HasPrefix(word, "-") {
			own = append(own, word)
			continue
		}
		spelt := strings.TrimPrefix(strings.TrimPrefix(word[1:], "-"), "test.")
		name, value, joined := strings.Cut(spelt, "=")
		flag := flags.Lookup(name)
		takesValue := flag != nil && flag.NoOptDefVal == "" || flag == nil && slices.Contains(goTestValueFlags, name)
		if takesValue && !joined && i+1 < len(words) {
			i++
			value, joined = words[i], true
		}
		switch {
		case name == "benchtime" && iterations.MatchString(value):
			return nil, fmt.Errorf("-benchtime %s: twinlap chooses the number of iterations itself; drop the flag, or give a time, such as --benchtime 100ms", value)
		case flag != nil && joined:
			own = append(own, "--"+name+"="+value)
		case flag != nil:
			own = append(own, "--"+name)
		case name == "benchmem", name == "run" && noTests.MatchString(value):
			// Allocations are always counted, and no test runs without --test.
		default:
			if hint := goTestHint(name, value); hint != "" {
				return nil, fmt.Errorf("-%s is a flag of go test; %s", name, hint)
			}
			own = append(own, word)
		}
	}
	return own, nil
}

// goTestValueFlags are those whose value is needed to accept them, or for a hint.
var goTestValueFlags = []string{"run", "tags", "gcflags", "ldflags", "asmflags", "pgo", "mod", "modfile", "overlay", "toolexec"}

func goTestHint(name, value string) string {
	switch name {
	case "run":
		return "twinlap runs no tests unless you give --test, which runs them all first; choose benchmarks with --bench"
	case "count":
		return "twinlap repeats each benchmark until the answer is known; drop it, and set the precision with --margin or the time with --budget"
	case "timeout":
		return "limit the whole command with --total, or each comparison with --budget"
	case "cpuprofile", "memprofile":
		return "--explain profiles each variant, and --out DIR says where the profiles are saved"
	case "v":
		return "drop it: a benchmark's output is shown if it fails, --list names the cases, and --json has every round"
	case "short":
		return "give it to the test binary, at the end: -- -test.short"
	}
	if slices.Contains(goTestValueFlags, name) {
		value = "=" + cmp.Or(value, "VALUE")
	} else if value = ""; !slices.Contains([]string{"race", "msan", "asan", "trimpath", "cover"}, name) {
		return ""
	}
	return "build flags go in a variant, which applies to both revisions: --variant " + shellquote.Join("v="+shellquote.Join("-"+name+value))
}
