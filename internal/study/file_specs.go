package study

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/result"
)

// maxPoints bounds one sweep: at seconds for each point, more would take hours.
const maxPoints = 1000

// part is one entry of a study file, in the engines' terms.
type part struct {
	Entry
	level result.Level
	bench []gobench.Spec
	http  []httpbench.Spec
}

func (f *File) needsPostgres() bool {
	return slices.ContainsFunc(f.parts, func(p part) bool { return p.Needs.given() })
}

// Study is what the file asks for. Unless noPostgres is nil, it is the reason for
// which the entries that need PostgreSQL are not run.
func (f *File) Study(noPostgres error) Study {
	s := Study{Name: f.Name, Question: strings.TrimSpace(f.Question.text), Budget: f.budget, Explain: f.explains}
	for _, p := range f.parts {
		if p.Needs.given() && noPostgres != nil {
			s.Skipped = append(s.Skipped, result.Skipped{Case: string(p.level) + " " + p.Name.text, Reason: noPostgres.Error()})
			continue
		}
		s.Bench, s.HTTP = append(s.Bench, p.bench...), append(s.HTTP, p.http...)
	}
	return s
}

// explains reports whether the entry that a case comes from wants it profiled.
func (f *File) explains(level result.Level, caseName string) bool {
	elements := strings.Split(caseName, "/")
	return slices.ContainsFunc(f.parts, func(p part) bool {
		return p.level == level && strings.HasPrefix(caseName+"/", p.Name.text+"/") &&
			(p.Explain == nil || slices.ContainsFunc(*p.Explain, func(point word) bool { return slices.Contains(elements, point.text) }))
	})
}

// translate checks the document and makes its parts.
func (f *File) translate() (err error) {
	switch {
	case strings.TrimSpace(f.Question.text) == "":
		return f.source.errorf(f.Question.line, "a study needs a question, as in 'question: Is a pool faster?'")
	case len(f.Bench)+len(f.HTTP) == 0:
		return f.source.errorf(f.Question.line, "a study needs an entry under bench or http")
	}
	if err := f.checkVariants(); err != nil {
		return err
	}
	if f.budget, err = f.duration(f.Budget, "budget"); err != nil {
		return err
	}
	for name, help := range f.Server.Options {
		if name == "port" || name == "help" || name == "" || name[0] == '-' {
			return f.source.errorf(help.line, "an option cannot be called port or help, and is named without its dashes")
		}
	}
	for _, entry := range f.Bench {
		entry.Name.text = strings.TrimPrefix(entry.Name.text, "Benchmark")
		spec, err := f.benchSpec(entry)
		if err != nil {
			return err
		}
		f.parts = append(f.parts, part{Entry: entry.Entry, level: result.Bench, bench: []gobench.Spec{spec}})
	}
	named := make(map[string]bool)
	for _, entry := range f.HTTP {
		specs, err := f.httpSpecs(entry)
		if err != nil {
			return err
		}
		for _, spec := range specs {
			if named[spec.Name] {
				return f.source.errorf(entry.Name.line, "two HTTP cases are named %q; give each its own name", spec.Name)
			}
			named[spec.Name] = true
		}
		f.parts = append(f.parts, part{Entry: entry.Entry, level: result.HTTP, http: specs})
	}
	return nil
}

func (f *File) checkVariants() error {
	if len(f.Variants) < 2 {
		return f.source.errorf(f.Question.line, "a study needs two or more variants, each written '- name: NAME'")
	}
	for i, v := range f.Variants {
		if v.Name.text == "" || strings.Contains(v.Name.text, "=") {
			return f.source.errorf(v.Name.line, "a variant's name cannot be empty or hold =")
		}
		if slices.ContainsFunc(f.Variants[:i], func(other variantEntry) bool { return other.Name.text == v.Name.text }) {
			return f.source.errorf(v.Name.line, "two variants are named %q; give each its own name", v.Name.text)
		}
	}
	return nil
}

// resolved is what an Entry comes to, given the rest of the file.
type resolved struct {
	variants []variantEntry
	margin   float64
}

func (f *File) resolve(e Entry) (r resolved, err error) {
	if e.Name.text == "" {
		return r, f.source.errorf(e.Name.line, "an entry's name cannot be empty")
	}
	if e.Needs.given() && !strings.EqualFold(e.Needs.text, "postgres") {
		return r, f.source.errorf(e.Needs.line, "twinlap cannot provide %q; %s", e.Needs.text, Suggest(e.Needs.text, []string{"postgres"}))
	}
	if err := f.checkSweep(e); err != nil {
		return r, err
	}
	if r.margin, err = f.margin(cmp.Or(e.Margin, f.Margin)); err != nil {
		return r, err
	}
	r.variants, err = f.chosenVariants(e)
	return r, err
}

// margin is zero, which leaves it to the level, when none is given.
func (f *File) margin(w word) (float64, error) {
	if !w.given() {
		return 0, nil
	}
	margin, err := ParseMargin(w.text)
	if err != nil {
		return 0, f.source.errorf(w.line, "margin: %w", err)
	}
	return margin, nil
}

// duration is zero when the key was left out.
func (f *File) duration(w word, key string) (time.Duration, error) {
	d, err := time.ParseDuration(w.text)
	if w.given() && (err != nil || d <= 0) {
		return 0, f.source.errorf(w.line, "%s must be a positive time with its unit, such as 100ms or 20s", key)
	}
	return d, nil
}

// Unit is the unit that a user means by a metric, also as go test spells it.
func Unit(metric string) string {
	if metric == "ns/op" {
		return result.SecPerOp
	}
	return metric
}

// ParseMargin reads a percentage as a fraction.
func ParseMargin(text string) (float64, error) {
	// A bare 0.5 could mean a half, or half a percent.
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent > 0 && percent < 100; !isPercent || err != nil || !inRange {
		return 0, errors.New("write a percentage between 0% and 100%, such as 2%")
	}
	return percent / 100, nil
}

func (f *File) chosenVariants(e Entry) (chosen []variantEntry, err error) {
	if e.Variants == nil {
		return f.Variants, nil
	}
	var names []string
	for _, v := range f.Variants {
		names = append(names, v.Name.text)
	}
	for i, name := range e.Variants {
		at := slices.Index(names, name.text)
		switch {
		case at < 0:
			return nil, f.source.errorf(name.line, "the study has no variant %q; %s", name.text, Suggest(name.text, names))
		case slices.Contains(texts(e.Variants[:i]), name.text):
			return nil, f.source.errorf(name.line, "variant %q is listed twice", name.text)
		}
		chosen = append(chosen, f.Variants[at])
	}
	if len(chosen) < 2 {
		return nil, f.source.errorf(e.Name.line, "%s needs two or more variants to compare", e.Name.text)
	}
	return chosen, nil
}

func (f *File) checkSweep(e Entry) error {
	points := 1
	var elements []string
	for _, key := range slices.Sorted(maps.Keys(e.Sweep)) {
		if points *= len(e.Sweep[key]); points == 0 || points > maxPoints {
			return f.source.errorf(e.Name.line, "the sweep of %s must have from 1 to %d points", e.Name.text, maxPoints)
		}
		for _, value := range e.Sweep[key] {
			element := key + "=" + value.text
			if strings.Contains(element, "/") {
				return f.source.errorf(value.line, "%s would be part of a case's name, so it cannot hold a slash", element)
			}
			elements = append(elements, element)
		}
	}
	if e.Explain == nil {
		return nil
	}
	for _, point := range *e.Explain {
		if !slices.Contains(elements, point.text) {
			return f.source.errorf(point.line, "%q is no KEY=VALUE of the sweep; %s", point.text, Suggest(point.text, append(elements, "[]")))
		}
	}
	return nil
}

// builds turns variants that differ in their settings into builds of one source.
func (f *File) builds(variants []variantEntry) (all []build.Variant, err error) {
	for _, v := range variants {
		parsed, err := build.ParseVariant(v.Name.text + "=" + v.Settings.text)
		if err != nil {
			return nil, f.source.errorf(cmp.Or(v.Settings.line, v.Name.line), "%w", err)
		}
		all = append(all, parsed)
	}
	return all, nil
}

// withSettings returns the first variant's settings that are given, if any are.
func withSettings(variants []variantEntry) word {
	for _, v := range variants {
		if v.Settings.given() {
			return v.Settings
		}
	}
	return word{}
}

func (f *File) benchSpec(e benchEntry) (gobench.Spec, error) {
	r, err := f.resolve(e.Entry)
	if err != nil {
		return gobench.Spec{}, err
	}
	spec := gobench.Spec{
		Source: f.code, Packages: []string{cmp.Or(e.Package.text, ".")},
		Bench: "^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(e.Name.text), "/", "$/^") + "$",
		Only:  make(map[string][]string), Origin: f.source.at(e.Name.line),
		CPU: e.CPU, Steady: e.Steady, Args: texts(e.Args), Primary: Unit(e.Metric.text), Margin: r.margin,
	}
	for key, values := range e.Sweep {
		spec.Only[key] = texts(values)
	}
	if spec.Benchtime, err = f.duration(e.Benchtime, "benchtime"); err != nil {
		return spec, err
	}

	switch settings := withSettings(r.variants); {
	case slices.Contains(e.CPU, 0):
		return spec, f.source.errorf(e.Name.line, "each cpu of %s must be 1 or more", e.Name.text)
	case e.By.given() && settings.given():
		return spec, f.source.errorf(e.By.line, "by makes sub-benchmarks the variants, so they cannot have settings (line %d); drop one of the two", settings.line)
	case settings.given():
		spec.Source.Variants, err = f.builds(r.variants)
	case e.By.text == "":
		return spec, f.source.errorf(e.Name.line, "nothing tells the variants of %s apart: add 'by: KEY' for sub-benchmarks named /KEY=VARIANT, or give the variants settings", e.Name.text)
	default:
		spec.By, spec.Baseline = e.By.text, r.variants[0].Name.text
		for _, v := range r.variants {
			spec.Only[spec.By] = append(spec.Only[spec.By], v.Name.text)
		}
	}
	return spec, err
}
