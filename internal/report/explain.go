package report

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/report/chart"
	"github.com/twinlap/twinlap/internal/result"
)

// Compiled on first use, to keep it out of start-up.
var importPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.~%-]+/)*?([\w.~%-]+)/v\d+(\.)|([\w.~%-]+/)+`)
})

// shortFunction cuts every import path in a function's name to its package:
// "example.com/ants/v2.Submit" is "ants.Submit".
func shortFunction(name string) string { return importPath().ReplaceAllString(name, "$2$3") }

// profiles explains the largest changes. In text and Markdown, a study gives its causes instead.
func (p part) profiles(measured []result.Comparison, dir string) []section {
	all := byImportance(filter(measured, func(c result.Comparison) bool { return c.Explain != nil }))
	list, notes := pageShare(p, all, pageProfiles, "profile")
	var sections []section
	for i, c := range list {
		s := profileSection(c, i < max(1, pageFlames/p.among))
		s.Fold = foldIf(i > 0)
		if i >= fewProfiles || p.Name != "" {
			s.Room = onPage
		}
		sections = append(sections, s)
	}
	var where section
	if p.Name == "" && len(all) > fewProfiles {
		where.say("The HTML report and the JSON explain "+plural(len(all), "comparison")+" in all.", plain)
	}
	if p.Name == "" && len(all) > 0 && len(all[0].Explain.Files) > 0 {
		where.Notes = []string{"Profiles for go tool pprof: " + filepath.Dir(filepath.Join(dir, filepath.FromSlash(all[0].Explain.Files[0])))}
	}
	return append(sections, where, section{Room: onPage, Notes: notes})
}

func profileSection(c result.Comparison, inFull bool) section {
	s := section{
		Title: labelled(caseIn(c), c.Variant+" against "+c.Baseline) + ", by the profile",
		Aside: cell{outcome(c), toneOf(c.Verdict)},
	}
	if s.Remarks = causeRemarks(c); len(s.Remarks)+len(c.Explain.CPU)+len(c.Explain.Allocs) == 0 {
		if c.Verdict.Differs() {
			s.say("The profiles do not show where the difference lies.", plain)
		} else {
			s.say("No difference was established, so nothing is named.", plain)
		}
	}
	more := section{Room: onPage, Notes: filesNote(c.Explain.Files)}
	if inFull && c.Explain.Flame != nil {
		more.Charts = []drawing{chart.Flame{Root: c.Explain.Flame, Name: frameName, Describe: func(f result.FunctionCost) string {
			return frameName(f) + ": " + Seconds(f.Baseline) + " → " + Seconds(f.Variant)
		}}}
	}
	if inFull {
		s.Parts = each(c.Explain.Listings, func(l result.Listing) section { return listingSection(c, l) })
	}
	s.Parts = append(s.Parts, section{Table: costsTable(c, result.CPUPerOp, c.Explain.CPU)}, section{Table: costsTable(c, result.AllocsPerOp, c.Explain.Allocs)}, more)
	return s
}

// costsTable lists the functions whose cost differs most.
func costsTable(c result.Comparison, unit string, costs []result.FunctionCost) table {
	t := newTable(c.Level.Label(unit)+" in", c.Baseline, c.Variant, "difference")
	t.Enough = fewFunctions
	for _, f := range first(costs, pageFunctions) {
		difference := cell{"+" + Value(unit, f.Variant-f.Baseline), bad}
		if f.Variant < f.Baseline {
			difference = cell{"-" + Value(unit, f.Baseline-f.Variant), good}
		}
		t.add([]string{shortFunction(f.Function), Value(unit, f.Baseline), Value(unit, f.Variant)}, difference)
	}
	return t
}

func filesNote(files []string) []string {
	if len(files) == 0 {
		return nil
	}
	return []string{"For go tool pprof, beside the saved run: " + strings.Join(files, " ")}
}

func frameName(f result.FunctionCost) string {
	const longest = 80 // A generic function's name can run to kilobytes.
	return Shorten(OneLine(strings.TrimSpace(shortFunction(f.Function))), longest)
}
