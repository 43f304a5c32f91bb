package study

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/explain"
	"github.com/twinlap/twinlap/internal/result"
)

type addFile = func(name string, data []byte) (string, error)

// explainCase adds profile differences to the comparisons of a case. A profile
// that fails leaves a warning, and the verdict as it is.
func explainCase(ctx context.Context, c compare.Case, comparisons []result.Comparison, save addFile) {
	variants, smallest := []int{0}, 1.0
	for i, comparison := range comparisons {
		// A study has many cases, and explains only the differences among them.
		if comparison.Verdict.Differs() || c.Study == "" && comparison.Verdict != result.Invalid && comparison.Rounds > 0 {
			variants = append(variants, i+1)
			smallest = min(smallest, explain.Change(comparison))
		}
	}
	if len(variants) < 2 {
		return
	}

	profiles, err := c.Subject.Profile(ctx, variants, smallest)
	var baselineFiles []string
	if err == nil {
		baselineFiles, err = saveProfiles(c, 0, profiles[0], save)
	}
	for i, v := range variants[1:] {
		comparison, failure := &comparisons[v-1], err
		if failure == nil {
			comparison.Explain, failure = explain.Explain(ctx, profiles[0], profiles[i+1], *comparison)
		}
		if comparison.Explain != nil {
			files, err := saveProfiles(c, v, profiles[i+1], save)
			failure = cmp.Or(failure, err)
			comparison.Explain.Files = append(append([]string{}, baselineFiles...), files...)
		}
		if failure != nil && ctx.Err() == nil {
			comparison.Warnings = append(comparison.Warnings, fmt.Sprintf("could not explain it: %v", failure))
		}
	}
}

var unfitForFileName = regexp.MustCompile(`[^A-Za-z0-9=]+`)

func saveProfiles(c compare.Case, variant int, p explain.Profiles, save addFile) ([]string, error) {
	label := unfitForFileName.ReplaceAllString(c.Variants[variant], "_")
	cpu, allocs, err := p.Files(func(name string, text []byte) (string, error) {
		// With .txt, the go command does not take a run saved inside a module for a package.
		// The path is flattened, since pprof cuts it at any folder named like the current one.
		return save(result.SourceFolder+label+"-"+strings.ReplaceAll(name, "/", "-")+".txt", text)
	})
	if err != nil {
		return nil, err
	}
	// File systems allow 255 bytes.
	stem := fmt.Sprintf("%s-%.120s-%.60s", c.Level, unfitForFileName.ReplaceAllString(c.Name, "_"), label)
	var names []string
	for _, file := range []struct {
		kind string
		data []byte
	}{{"cpu", cpu}, {"allocs", allocs}} {
		if len(file.data) == 0 {
			continue
		}
		name, err := save(stem+"."+file.kind+".pprof", file.data)
		if err != nil {
			return names, err
		}
		names = append(names, name)
	}
	return names, nil
}
