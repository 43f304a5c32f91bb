package study

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// maxPoints bounds one sweep: at seconds for each point, more would take hours.
const maxPoints = 1000

// entry is one item under bench or http. The keys that it does not read itself are flags.
type entry struct {
	*settings.Mapping
	file  *File
	level result.Level
	name  string
	// variants is empty if the entry's flags name them.
	variants           []variant
	sweep              map[string][]settings.Node
	args, explain, run settings.Node
	needsPostgres      bool
	parts              []settings.Part
}

func (f *File) newEntry(level result.Level, item settings.Node) *entry {
	e := &entry{Mapping: item.Mapping(), file: f, level: level, sweep: map[string][]settings.Node{}}
	f.entries = append(f.entries, e)
	if e.name, e.args, e.explain = e.Take("name").Text(), e.Take("args"), e.Take("explain"); e.name == "" {
		e.Errorf("this entry needs a name")
	}
	e.run = e.Take("run")
	needs := e.Take("needs")
	if e.needsPostgres = needs.Given(); e.needsPostgres && !strings.EqualFold(needs.Text(), "postgres") {
		needs.Errorf("twinlap cannot provide %q; %s", needs.Text(), usage.Suggest(needs.Text(), []string{"postgres"}))
	}
	e.readSweep()
	e.chooseVariants()
	return e
}

func (e *entry) readSweep() {
	points, elements := 1, []string{"[]"}
	for key, values := range e.Take("sweep").Pairs() {
		e.sweep[key] = values.List()
		if points *= len(e.sweep[key]); points == 0 || points > maxPoints {
			e.Errorf("the sweep of %s must have from 1 to %d points", e.name, maxPoints)
			clear(e.sweep)
			return
		}
		for _, value := range e.sweep[key] {
			if elements = append(elements, key+"="+value.Text()); strings.Contains(key+value.Text(), "/") {
				value.Errorf("%s=%s would be part of a case's name, so it cannot hold a slash", key, value.Text())
			}
		}
	}
	for _, point := range slices.Concat(e.explain.List(), e.run.List()) {
		if !slices.Contains(elements[1:], point.Text()) {
			point.Errorf("%q is no KEY=VALUE of the sweep; %s", point.Text(), usage.Suggest(point.Text(), elements))
		}
	}
}

// has reports whether a case bears the entry's name, and is at no point outside its sweep.
func (e *entry) has(caseName string) bool {
	rest, named := strings.CutPrefix(caseName+"/", e.name+"/")
	return named && !slices.ContainsFunc(strings.Split(rest, "/"), func(element string) bool {
		key, value, _ := strings.Cut(element, "=")
		return e.sweep[key] != nil && !slices.Contains(texts(e.sweep[key], settings.Node.Text), value)
	})
}

func variantNames(variants []variant) (names []string) {
	for _, v := range variants {
		names = append(names, v.name)
	}
	return names
}

func (e *entry) chooseVariants() {
	chosen, known := e.Take("variants"), variantNames(e.file.variants)
	byFlags := e.Take("base").Given() || e.Take("variant").Given() || e.level == result.HTTP && len(e.Take("server-command").OneOrMore()) > 1 || e.level == result.Bench && e.Take("vs").Given()
	if !chosen.Given() && !byFlags {
		e.variants = e.file.variants
	}
	for _, name := range chosen.List() {
		if at := slices.Index(known, name.Text()); at < 0 {
			name.Errorf("the study has no variant %q; %s", name.Text(), usage.Suggest(name.Text(), known))
		} else if slices.Contains(variantNames(e.variants), name.Text()) {
			name.Errorf("variant %q is listed twice", name.Text())
		} else {
			e.variants = append(e.variants, e.file.variants[at])
		}
	}
	if len(e.variants) < 2 && !byFlags {
		e.Errorf("%s needs two or more variants, each written '- name: NAME' under variants, or else a base", e.name)
	}
}

// fill sets the flags that the entry gives, and those that it takes from the rest of the file.
func (e *entry) fill(set *settings.Set, expand func(settings.Node) string) {
	if set.FillAll(e.Mapping, expand); e.file.margin.Given() {
		set.Fill("margin", e.file.margin, expand)
	}
	set.Dir = e.file.Dir
}

// builds turns variants that differ in their settings into builds of one source.
func (e *entry) builds(expand func(settings.Node) string) (all []build.Variant) {
	if !slices.ContainsFunc(e.variants, func(v variant) bool { return v.settings.Given() }) {
		return nil
	}
	for _, v := range e.variants {
		parsed, err := build.ParseVariant(v.name + "=" + expand(v.settings))
		v.settings.Check(err)
		all = append(all, parsed)
	}
	return all
}

func (e *entry) add(part settings.Part, builds []build.Variant) {
	if bisect := e.Take("bisect"); bisect.Given() {
		bisect.Errorf("a study cannot bisect; give bisect to a command, or to a run in %s", settings.ProjectFile)
	}
	if history := e.Take("history"); history.Given() {
		history.Errorf("a study has no history; give history to a command, or to a run in %s", settings.ProjectFile)
	}
	if source := part.Source(); builds != nil {
		source.Variants = builds
	} else if source.Variants == nil {
		source.Variants = e.file.builds
	}
	e.parts = append(e.parts, part)
}

func texts(nodes []settings.Node, expand func(settings.Node) string) (all []string) {
	for _, n := range nodes {
		all = append(all, expand(n))
	}
	return all
}

func (e *entry) readBench() error {
	e.name = strings.TrimPrefix(e.name, "Benchmark")
	set := settings.NewSet("bench")
	subject := settings.NewBench(set)
	set.Words, set.PassedOn = texts(e.Take("package").OneOrMore(), settings.Node.Text), texts(e.args.List(), settings.Node.Text)
	e.fill(set, settings.Node.Text)
	part, err := subject.Part()
	spec, builds := part.Bench, e.builds(settings.Node.Text)
	if spec.Only = map[string][]string{}; spec.Bench == "" {
		spec.Bench = gobench.Pattern(e.name, false)
	}
	for _, key := range slices.Sorted(maps.Keys(e.sweep)) {
		spec.Only[key] = texts(e.sweep[key], settings.Node.Text)
	}
	switch {
	case spec.By != "" && builds != nil:
		e.Take("by").Errorf("by makes sub-benchmarks the variants, so they cannot have settings; drop one of the two")
	case spec.By != "" && len(e.variants) > 0:
		spec.Only[spec.By], spec.Baseline = variantNames(e.variants), cmp.Or(spec.Baseline, e.variants[0].name)
	case builds == nil && spec.Ways() == 0:
		e.Errorf("nothing tells the variants of %s apart: add 'by: KEY' for sub-benchmarks named /KEY=VARIANT, or give the variants settings", e.name)
	}
	e.add(part, builds)
	return set.Locate(err)
}
