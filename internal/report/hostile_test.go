package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

// named is a run of each kind with name wherever users' text can be.
func named(name string) []*result.Run {
	runs := []*result.Run{sample("study"), taught(), sample("bench"), sample("http"), sample("load"), reporttest.Reached(), reporttest.Single(), reporttest.History()}
	for _, run := range runs {
		run.Warnings = []string{name + "\n" + name}
		run.Skipped = append(run.Skipped, result.Skipped{Case: "Skipped", Reason: "skipped"})
		// Fields of the model's own types, such as a verdict, are not users' text.
		untouched := slices.Clone(run.Comparisons)
		appendToStrings(reflect.ValueOf(run), name)
		for i, c := range untouched {
			if !timed(c) {
				run.Comparisons[i].Mode = c.Mode
			}
		}
	}
	return runs
}

func appendToStrings(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.Len() > 0 {
			v.SetString(name + v.String())
		}
	case reflect.Pointer:
		appendToStrings(v.Elem(), name)
	case reflect.Slice:
		for i := range v.Len() {
			appendToStrings(v.Index(i), name)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			appendToStrings(value, name)
			v.SetMapIndex(key, reflect.Value{})
			v.SetMapIndex(reflect.ValueOf(name+key.String()), value)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				appendToStrings(value, name)
			}
		}
	default:
	}
}

// parsePage returns a page's text, and counts its elements and their attributes.
func parsePage(t *testing.T, page []byte) (text string, markup map[string]int) {
	t.Helper()
	root, err := html.Parse(bytes.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	markup = map[string]int{}
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			b.WriteString(strings.ReplaceAll(n.Data, "\u200b", ""))
		} else if n.Data != "wbr" {
			markup[n.Data]++
		}
		for _, a := range n.Attr {
			markup[n.Data+" "+a.Key]++
		}
	}
	return b.String(), markup
}

// asPage renders Markdown as GitHub would, raw HTML included.
func asPage(t *testing.T, run *result.Run, format Format) []byte {
	t.Helper()
	out := render(t, run, format)
	if format == HTML {
		return out
	}
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(rawhtml.WithUnsafe()))
	if err := github.Convert(out, &page); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

var hostileNames = []string{
	"<b>x</b>", "a|b", "=1+1", `"><script>x()</script>`, "*a*_b_~~c~~", "[a](b)", "```", `\|`, "&amp;", "{{.}}", "@team#1",
}

func TestNamesStayTextInPages(t *testing.T) {
	for _, format := range []Format{HTML, Markdown} {
		for _, name := range hostileNames {
			// The same length and slashes make the same cuts and sweeps.
			twin := strings.Map(func(r rune) rune {
				if r == '/' {
					return r
				}
				return 'q'
			}, name)
			twins := named(twin)
			for i, run := range named(name) {
				text, markup := parsePage(t, asPage(t, run, format))
				twinText, want := parsePage(t, asPage(t, twins[i], format))
				if !maps.Equal(markup, want) {
					t.Errorf("%s of %s: the markup changed:\n%v\nwant\n%v", format, run.Command, markup, want)
				}
				if strings.Count(text, name) < strings.Count(twinText, twin)/2 {
					t.Errorf("%s of %s: the name is not shown as it was written", format, run.Command)
				}
			}
		}
	}
}

func TestMarkdownStartsNoListAndMentionsNobody(t *testing.T) {
	for _, name := range []string{"- ", "+ ", "1. ", "2) ", "# ", "> ", "    ", "@team "} {
		run := sample("bench")
		run.Comparisons = run.Comparisons[:1]
		_, want := parsePage(t, asPage(t, run, Markdown))
		run.Comparisons[0].Variant = name + "x"
		if _, markup := parsePage(t, asPage(t, run, Markdown)); !maps.Equal(markup, want) || bytes.Contains(render(t, run, Markdown), []byte("@team")) {
			t.Errorf("%q is markup in:\n%s", name, render(t, run, Markdown))
		}
	}
}

func TestNamesStayTextInData(t *testing.T) {
	for _, name := range append(hostileNames, "+x", "-x", "\t=x", " =x", "a,b\n") {
		for _, run := range named(name) {
			var back result.Run
			if err := json.Unmarshal(render(t, run, JSON), &back); err != nil || back.Command != run.Command {
				t.Errorf("JSON gave %q back as %q: %v", run.Command, back.Command, err)
			}
			if !bytes.Contains(render(t, run, Text), []byte(strings.TrimSpace(OneLine(name)))) {
				t.Errorf("text does not show %q", name)
			}
			if lines := readBenchfmt(t, run); len(lines) == 0 {
				t.Errorf("benchfmt has no results with %q", name)
			}
			records, err := csv.NewReader(bytes.NewReader(render(t, run, CSV))).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			shown := filter(slices.Concat(records...), func(field string) bool { return strings.Contains(field, OneLine(name)) })
			for _, field := range shown {
				if strings.IndexAny(strings.TrimSpace(field), "=+-@") == 0 {
					t.Fatalf("a spreadsheet would compute %q", field)
				}
			}
			if len(shown) == 0 {
				t.Errorf("CSV does not show %q", name)
			}
		}
	}
}

func TestCSVKeepsNumbersAndDatesAsNames(t *testing.T) {
	for name, want := range map[string]string{"007": "'007", "1/2": "'1/2", "1e5": "'1e5", "TRUE": "'TRUE", "64kB": "64kB", "/users": "/users", "e": "e"} {
		if got := csvText(name); got != want {
			t.Errorf("%s is written as %s, want %s", name, got, want)
		}
	}
}

func TestControlCharactersReachNoTerminal(t *testing.T) {
	for _, run := range named("\x1b[2J\x07\r\x00\x7f\u009b\u202e") {
		for _, format := range Formats() {
			out := string(render(t, run, Format(format)))
			if i := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && isControl(r) }); i >= 0 {
				t.Errorf("%s of %q holds %q", format, run.Command, out[max(0, i-40):i+3])
			}
		}
	}
}
