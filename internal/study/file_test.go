package study

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/provision"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// sample uses every key of format 1. Later releases must go on reading it, so do not edit it.
var sample = filepath.Join("testdata", "format1", FileName)

func mustRead(t *testing.T, path string) *File {
	t.Helper()
	f, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// specs are what the engines get of a study: its parts, with their limits put in.
func specs(s Study) (bench []gobench.Spec, http []httpbench.Spec) {
	for _, part := range s.Parts {
		primary, margin := primaryLimit(part.Limits)
		if part.Bench != nil {
			part.Bench.Primary, part.Bench.Margin = primary, margin
			bench = append(bench, *part.Bench)
		} else {
			part.HTTP.Primary, part.HTTP.Margin = primary, margin
			http = append(http, *part.HTTP)
		}
	}
	return bench, http
}

func parseText(text string) (*File, error) {
	top, err := settings.Parse(sample, text)
	if err != nil {
		return nil, err
	}
	return parse(top, nil)
}

var withPostgres = provision.Spec{Postgres: true}

func TestFormat1Benchmarks(t *testing.T) {
	f := mustRead(t, filepath.Dir(sample))
	s := f.Study(nil)
	equal(t, "name", s.Name, "format1")
	equal(t, "question", s.Question, "Is new faster than old?")
	equal(t, "budget", s.Budget, 20*time.Second)
	bench, _ := specs(s)
	equal(t, "benchmarks", bench, []gobench.Spec{{
		Source: build.Selection{Dir: f.Dir}, Packages: []string{"./codec"}, Bench: `^BenchmarkDecode$/^v1\.0$`,
		By: "impl", Baseline: "old", Only: map[string][]string{"impl": {"old", "new"}, "ratio": {"1.10", "010"}},
		CPU: []int{1, 4}, Args: []string{"-short"}, Primary: "B/op", Margin: 0.025, Provision: withPostgres,
	}, {
		Source: build.Selection{Dir: f.Dir, Variants: []build.Variant{{Name: "old"}, {Name: "lazy", Env: []string{"GOGC=400"}, Flags: []string{"-tags=fast"}}}},
		Bench:  "^BenchmarkQuery$", Only: map[string][]string{},
		Benchtime: 100 * time.Millisecond, Margin: 0.05, Provision: withPostgres,
	}})
}

func TestFormat1HTTP(t *testing.T) {
	f := mustRead(t, sample)
	_, cases := specs(f.Study(nil))
	var names []string
	for _, spec := range cases {
		names = append(names, spec.Name)
	}
	equal(t, "cases", names, []string{"Post/c=1/n=5", "Post/c=1/n=6", "Post/c=64/n=5", "Post/c=64/n=6", "Upload", "Mix"})

	equal(t, "a point of the sweep", cases[2], httpbench.Spec{
		Name: "Post/c=64/n=5", Source: build.Selection{Dir: f.Dir},
		Server: httpbench.Server{
			Package: "./server", Args: []string{"--data={dir}", "--n=5"},
			Data: filepath.Join(filepath.Dir(sample), "seed"), Ready: "/health", Setup: "./login.sh", Provision: withPostgres,
		},
		Variants: []httpbench.Variant{
			{Name: "new", Args: []string{"--cache"}, Targets: []load.Target{{Method: "POST", URL: "/new?n=5", Body: []byte("{\"n\": 5}\n")}}},
			{Name: "old", Targets: []load.Target{{Method: "POST", URL: "/old", Body: []byte("{\"n\": 5}\n")}}},
		},
		Load:    load.Plan{Connections: 64, Timeout: load.DefaultTimeout, Pipeline: 1, ExpectStatus: "200,404", Headers: []targets.Header{{Name: "Content-Type", Value: "application/json"}}},
		AnySize: true, Margin: 0.05,
	})

	upload, mix := cases[4], cases[5]
	equal(t, "builds", upload.Source.Variants[1].Env, []string{"GOGC=400"})
	equal(t, "body from a file", upload.Variants[0].Targets, []load.Target{{Method: "GET", URL: "/old", Body: []byte("hello")}})
	equal(t, "mix", mix.Variants[0].Targets, []load.Target{{Method: "GET", URL: "/old", Body: []byte{0}}, {Method: "GET", URL: "/old", Body: []byte{0, 0, 0}}})
	equal(t, "bystander", mix.Bystander, []load.Target{{URL: "/other"}})
	equal(t, "rate", mix.Load.Rate, load.Steady(2000))
	equal(t, "background rate", mix.BackgroundRate, 50)
}

func TestFormat1Service(t *testing.T) {
	s, err := mustRead(t, sample).Service()
	equal(t, "error", err, nil)
	equal(t, "port", s.Port, 9000)
	equal(t, "options", s.Options, map[string]string{"n": "how many"})
}

func TestExplainChoosesCases(t *testing.T) {
	explains := mustRead(t, sample).Study(nil).Explain
	equal(t, "listed point", explains(result.Bench, "Decode/v1.0/ratio=010/cpu=4"), true)
	equal(t, "other point", explains(result.Bench, "Decode/v1.0/ratio=1.10/cpu=4"), false)
	equal(t, "no list", explains(result.Bench, "Query"), true)
	equal(t, "empty list", explains(result.HTTP, "Upload"), false)
}

func TestWithoutPostgresTheRestRuns(t *testing.T) {
	f := mustRead(t, sample)
	s := f.Study(errors.New("install it"))
	equal(t, "needs", f.needsPostgres(), true)
	equal(t, "skipped", s.Skipped, []result.Skipped{{Case: "bench Query", Reason: "install it"}})
	bench, http := specs(s)
	equal(t, "entries", []int{len(bench), len(http)}, []int{1, 6})
}

func TestOrdinaryFilesReadAlike(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(sample))); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, FileName)
	wantBench, wantHTTP := specs(mustRead(t, path).Study(nil))
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	if err != nil {
		t.Fatal(err)
	}
	for name, variant := range map[string][]byte{
		"CRLF":            bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
		"byte-order mark": slices.Concat([]byte("\ufeff"), text),
		"UTF-16":          utf16,
		"letter case":     []byte(strings.NewReplacer("format:", "Format:", "name:", "NAME:").Replace(string(text))),
		"blank lines":     slices.Concat(text, []byte("\n\n  \n")),
	} {
		if err := os.WriteFile(path, variant, 0o600); err != nil {
			t.Fatal(err)
		}
		bench, http := specs(mustRead(t, path).Study(nil))
		equal(t, name, bench, wantBench)
		equal(t, name, http, wantHTTP)
	}
}

// preamble is five lines long.
const preamble = `format: 1
question: Which?
variants: [{name: old}, {name: new}]
server: {package: .}
# a comment
`

// claim ends on line 8, amid the keys of a claim.
const claim = preamble + "bench: [{name: X, by: v, sweep: {n: [1]}}]\nclaims:\n- {says: s, "

var mistakes = []struct{ text, want string }{
	{"", ":1: the file is empty"},
	{"# nothing\n", ":1: the file is empty"},
	{"question: q", ":1: the file must begin with 'format: 1'"},
	{"\nformat: 2\nnovelty: x", `:2: this twinlap reads format 1, not "2"`},
	{"format: 1\nbench: [{name: X}]", ":1: a study needs a question"},
	{"format: 1\nquestion: q\nbench: [{name: X}]", ":3: X needs two or more variants"},
	{"format: 1\nquestion: q\nbench: [{name: X}]\nvariants:\n- name: a\n- name: a", `:6: two variants are named "a"`},
	{"format: 1\nquestion: q\nvariants: [a, b]", ":3: each item of variants must be made of 'key: value' pairs"},
	{"format: 1\nquestion: [a]", ":2: question must be a single value"},
	{"format: 1\nserver: {port: 99999}", ":2: port must be a whole number"},
	{"format: 1\nquestion: q\nbench: [{name: X}]\nvariants:\n- name: a\n- name: b\n  settings: fast", `:7: variant "b": "fast" is neither`},
	{"format: 1\nquestion: q\nhttp: [{name: X}]\nvariants: [{name: a}, {name: b}]", ":3: an http entry needs a server"},
	{preamble, ":2: a study needs an entry under bench or http"},
	{preamble + "margn: 5%", `:6: unknown key "margn"; did you mean "margin"?`},
	{preamble + "http:\n- name: X\n  conections: 5", `:8: unknown key "conections"; did you mean "connections"?`},
	{preamble + "bench:\n- name: X\n  connections: 5", `:8: unknown key "connections"; choose from args, base,`},
	{preamble + "bench: [{name: X}]\nbudget: soon", ":7: budget: write a positive time"},
	{preamble + "Question: again", ":6: question is given twice"},
	{preamble + "bench:\n\t- name: X", ":7: "},
	{preamble + "bench: [{name: X", ":6: "},
	{preamble + "bench:", ":6: bench must be a list"},
	{preamble + "bench: X", ":6: bench must be a list"},
	{preamble + "bench:\n- by: v", ":7: this entry needs a name"},
	{preamble + "bench:\n- name: X", ":7: nothing tells the variants of X apart"},
	{preamble + "bench:\n- name: X\n  margin: 5", ":8: margin: write a percentage"},
	{preamble + "bench:\n- name: X\n  margin: NaN%", ":8: margin: write a percentage"},
	{preamble + "bench:\n- name: X\n  variants: [old, nwe]", `:8: the study has no variant "nwe"; did you mean "new"?`},
	{preamble + "bench:\n- name: X\n  variants: [old]", ":7: X needs two or more variants"},
	{preamble + "bench:\n- name: X\n  needs: postgress", `:8: twinlap cannot provide "postgress"; did you mean "postgres"?`},
	{preamble + "bench:\n- name: X\n  sweep: {n: []}", ":7: the sweep of X must have from 1 to 1000 points"},
	{preamble + "bench:\n- name: X\n  sweep: {n: [1]}\n  explain: [n=2]", `:9: "n=2" is no KEY=VALUE of the sweep`},
	{preamble + "http:\n- name: X", ":7: X has no path for variant old"},
	{preamble + "http:\n- name: X\n  path: http://example.com/", ":8: a path begins with /"},
	{preamble + "http:\n- name: X\n  path: /\n  sweep: {n: [1]}", ":9: nothing in X uses {n}"},
	{preamble + "http:\n- name: X\n  path: /\n  rate: fast", `:9: rate: "fast" is not a rate`},
	{preamble + "http:\n- name: X\n  path: /\n  body-bytes: [99999999999]", ":9: body-bytes must be a whole number"},
	{preamble + "http:\n- name: X\n  path: /\n  body: a\n  body-file: b", ":9: give --body or --body-file, not both"},
	{preamble + "http:\n- name: X\n  path: /\n  body-file: missing", ":9: --body-file: open "},
	{preamble + "http:\n- name: X\n  path: /\n  headers: {A: \"b\\nc\"}", ":9: header A holds a line break"},
	{preamble + "http:\n- name: X\n  path: /\n  bystander: /", ":7: bystander, background-rate and rate go together"},
	{preamble + "http:\n- {name: X, path: /}\n- {name: X, path: /}", `:8: two HTTP cases are named "X"`},
	{preamble + "http:\n- name: X\n  path: /\n  expect-status: fine", `:9: --expect-status: "fine" is not a status`},
	{preamble + "total: 0\nbench: [{name: X, by: v}]", ":6: total: write a positive time"},
	{preamble + "bench:\n- name: X\n  run: [n=2]", `:8: "n=2" is no KEY=VALUE of the sweep`},
	{"format: 1\nvariants: [{name: a, apart: maybe}]", ":2: apart: write true or false"},
	{claim + "bench: X/n=1, above: 0%}", ":8: a claim needs says, its words, and variant"},
	{claim + "variant: new, above: 0%}", ":8: a claim names its case under either bench or http"},
	{claim + "variant: new, bench: X/n=1}", ":8: a claim needs above, below or both"},
	{claim + "variant: new, bench: X/n=1, above: 2x, below: 5%}", ":8: no change lies in the range"},
	{claim + "variant: new, bench: X/n=1, above: 2}", ":8: write a change in cost"},
	{claim + "variant: new, bench: X/n=1, above: NaN%}", ":8: write a change in cost"},
	{claim + "variant: new, bench: X/n=1, below: -100%}", ":8: write a change in cost"},
	{claim + "variant: new, bench: X/n=2, above: 0%}", `:8: no entry under bench has the case "X/n=2"`},
	{claim + "variant: new, bench: X, above: 0%}", `:8: no entry under bench has the case "X"`},
	{claim + "variant: new, http: X/n=1, above: 0%}", `:8: no entry under http has the case`},
	{claim + "variant: nwe, bench: X/n=1, above: 0%}", `:8: X has no variant "nwe"; did you mean "new"?`},
	{claim + "variant: old, bench: X/n=1, above: 0%}", ":8: this claim sets old against itself"},
	{preamble + "---\nformat: 1", ":7: a second YAML document"},
	{preamble + "bench: &a [*a, *a]", ":6: YAML anchors, aliases and tags are not read"},
	{preamble + "bench: " + strings.Repeat("[", 60_000), ":6: lists are nested too deeply"},
	{preamble + "bench:\n" + strings.Repeat("- ", 30_000), ":7: lists are nested too deeply"},
	{preamble + strings.Repeat("#", settings.MaxFileBytes), " is over the limit of 64 kB"},
}

func TestMetricMayBeSpeltAsGoTestDoes(t *testing.T) {
	f, err := parseText(preamble + "bench: [{name: X, by: v, metric: ns/op}]\nhttp: [{name: X, path: /, metric: ns/op}]")
	if err != nil {
		t.Fatal(err)
	}
	bench, http := specs(f.Study(nil))
	equal(t, "metrics", []string{bench[0].Primary, http[0].Primary}, []string{result.SecPerOp, result.SecPerOp})
}

func TestMistakesNameTheirLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	for _, test := range mistakes {
		if err := os.WriteFile(path, []byte(test.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); !usage.Is(err) || !strings.HasPrefix(err.Error(), path+test.want) {
			t.Errorf("%.300s\n got %v\nwant %s", test.text, err, test.want)
		}
	}
}

func FuzzStudyFile(f *testing.F) {
	for _, test := range mistakes {
		f.Add(test.text[:min(len(test.text), 500)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "body-file") {
			t.Skip("it could name any file of this machine")
		}
		if _, err := parseText(text); err != nil && (!usage.Is(err) || !strings.HasPrefix(err.Error(), sample+":")) {
			t.Errorf("the error does not point into the file: %v", err)
		}
	})
}

func TestNoEntryOfAStudyWithPostgresSharesADatabase(t *testing.T) {
	for _, missing := range []error{nil, errors.New("install it")} {
		bench, http := specs(mustRead(t, sample).Study(missing))
		for _, spec := range bench {
			equal(t, spec.Bench, spec.Provision.Postgres, missing == nil)
		}
		for _, spec := range http {
			equal(t, spec.Name, spec.Server.Provision.Postgres, missing == nil)
		}
	}
}
