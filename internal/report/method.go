package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/result"
)

// repeatCommand is the run's command line, with the seed that it drew.
func repeatCommand(m result.Method) string {
	args := slices.Clone(m.Args)
	own := slices.Index(args, "--") // What follows is the test binary's.
	if own < 0 {
		own = len(args)
	}
	if m.Seed != 0 && !slices.ContainsFunc(args[:own], func(arg string) bool { return arg == "--seed" || strings.HasPrefix(arg, "--seed=") }) {
		args = slices.Insert(args, own, "--seed", strconv.FormatInt(m.Seed, 10))
	}
	for i, arg := range args {
		// A pattern reads better in quotes than with a backslash before each mark.
		if args[i] = shellquote.Join(arg); args[i] != arg && !strings.Contains(arg, "'") {
			args[i] = "'" + arg + "'"
		}
	}
	return OneLine("twinlap " + strings.Join(args, " "))
}

func methodSection(run *result.Run) section {
	m := run.Method
	b := section{Title: "Method", Parts: []section{{Remarks: []remark{{Text: "To repeat it:", Tone: faint, Command: repeatCommand(m)}}}}}
	b.state("Machine", joinSome(", ", m.Machine.CPU, plural(m.Machine.Cores, "core"), m.Machine.OS+"/"+m.Machine.Arch), plain)
	b.state("When", m.Started.UTC().Format("2 January 2006, 15:04 UTC")+", taking "+Elapsed(m.Elapsed), plain)
	for _, builds := range groupBy(m.Builds, describeBuild) {
		b.state("Build", labelled(variantsOf(builds), describeBuild(builds[0])), plain)
	}
	measured := filter(run.Comparisons, func(c result.Comparison) bool { return c.Rounds > 0 })
	// Modes and their reasons may hold figures, and so differ from case to case.
	const maxModes = 8
	modes := groupBy(measured, func(c result.Comparison) [2]string { return [2]string{c.Mode, c.ModeReason} })
	for _, list := range first(modes, maxModes) {
		b.state("Turns", describeTurns(list), plain)
	}
	if len(modes) > maxModes {
		b.state("Turns", plural(len(modes)-maxModes, "other way")+", which the JSON gives for each case", plain)
	}
	if m.Seed != 0 {
		b.state("Seed", strconv.FormatInt(m.Seed, 10), plain)
	}
	b.state("twinlap", m.Version, plain)
	return b
}

func variantsOf(builds []result.Build) string {
	return shortList(each(builds, func(b result.Build) string { return b.Variant }))
}

func describeBuild(b result.Build) string {
	// Twelve digits are what Go's own pseudo-versions take as unique.
	revision := b.Revision[:min(len(b.Revision), 12)]
	if revision != "" {
		revision = "revision " + revision
	}
	if b.Dirty {
		revision = strings.TrimSpace(revision + " with uncommitted edits")
	}
	return joinSome(", ", b.Go, withAside(revision, b.Subject), b.Settings)
}

// revisionsSection says which commits were measured. Early runs lack their subjects.
func revisionsSection(run *result.Run) section {
	b := section{Rank: setting}
	builds := filter(run.Method.Builds, func(build result.Build) bool { return build.Subject != "" })
	for _, alike := range groupBy(builds, func(build result.Build) string { return fmt.Sprint(build.Revision, build.Dirty) }) {
		text := joinSome(" ", alike[0].Revision[:min(len(alike[0].Revision), 7)], alike[0].Subject)
		if alike[0].Dirty {
			text = "uncommitted edits on " + text
		}
		b.state(variantsOf(alike), text, plain)
	}
	return b
}

func describeTurns(list []result.Comparison) string {
	counts := each(list, func(c result.Comparison) int { return c.Rounds })
	fewest, most := slices.Min(counts), slices.Max(counts)
	rounds := plural(most, "round")
	if fewest < most {
		rounds = fmt.Sprintf("%d to %s", fewest, rounds)
	}
	return joinSome(": ", joinSome(", ", list[0].Mode, plural(len(list), "comparison")+" of "+rounds), list[0].ModeReason)
}

// joinSome joins the parts that are not empty.
func joinSome(separator string, parts ...string) string {
	return strings.Join(filter(parts, func(part string) bool { return part != "" }), separator)
}
