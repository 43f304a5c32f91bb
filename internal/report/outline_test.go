package report

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

// atLevel is one comparison of a level, in which every unit has grown by a tenth.
func atLevel(level result.Level, units ...string) *result.Run {
	run := reporttest.Suite(1)
	c := &run.Comparisons[0]
	c.Level, c.Package, c.Case, c.Primary = level, "", "Join", units[0]
	c.Verdict, c.Interval, c.Metrics = result.Slower, reporttest.Around(0.1, 0.01), map[string]result.Metric{}
	for _, unit := range units {
		c.Metrics[unit] = result.Metric{Baseline: 2, Variant: 2.2, Interval: c.Interval}
	}
	run.Command, run.Gate = string(level), ""
	return run
}

func TestMadeUpLevelRendersInEveryFormat(t *testing.T) {
	run := atLevel("query", "lock-sec/op", "spill-bytes", "rows/op")
	for _, format := range formatsForPeople {
		text := read(t, run, format)
		for _, want := range []string{"query", "lock/op, margin 2%", "2.20 s", "head has 10% higher lock-sec/op than main", "spill-bytes", "2.2 B", "rows/op"} {
			inOrder(t, text, want)
		}
	}
	inOrder(t, string(render(t, run, CSV)), ",query,,Join,main,head,spill-bytes,2,2.2,")
	inOrder(t, string(render(t, run, JSON)), `"level": "query"`)
	m := run.Comparisons[0].Metrics["rows/op"]
	m.VariantRounds = []float64{2.2}
	run.Comparisons[0].Metrics["rows/op"] = m
	inOrder(t, string(render(t, run, Benchfmt)), "level: query", "2.2 rows/op")
}

func TestLevelsChooseTheirColumns(t *testing.T) {
	for level, wants := range map[result.Level][]string{
		result.Exec: {"Commands", "time/run", "CPU/run", "peak memory", "result"},
		result.HTTP: {"Under HTTP load", "req/s", "CPU/req", "DB CPU/req", "peak memory", "result"},
	} {
		run := atLevel(level, result.SecPerOp, result.CPUPerOp, result.DBCPUPerOp, result.PeakBytes)
		inOrder(t, read(t, run, Markdown), wants...)
	}
}

func TestPagesLeadWithTheAnswerOfEveryStudy(t *testing.T) {
	run := sample("study")
	for _, c := range sample("study").Comparisons {
		c.Study = "second"
		run.Comparisons = append(run.Comparisons, c)
	}
	for _, format := range []Format{Markdown, HTML} {
		inOrder(t, read(t, run, format), "pools: Should a handler", "second: In short", "tuned is 2.6x", "Warning (", "Benchmarks")
	}
}

func TestMajorVersionIsNoPackageName(t *testing.T) {
	run := reporttest.Suite(2)
	run.Comparisons[0].Package, run.Comparisons[0].Case = "github.com/go-chi/chi/v5", "Mux/route"
	inOrder(t, read(t, run, Text), " chi.Mux/route: ")
}

func TestRenderersKnowNothingOfRuns(t *testing.T) {
	for _, name := range []string{"outline.go", "text.go", "markdown.go", "html.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range file.Imports {
			if strings.Contains(imported.Path.Value, "twinlap") {
				t.Errorf("%s imports %s", name, imported.Path.Value)
			}
		}
	}
}
