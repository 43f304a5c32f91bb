package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/result"
)

func TestRetry(t *testing.T) {
	many := ""
	for i := range 30 {
		many += fmt.Sprintf(" Sum/n=%d", i)
	}
	for _, c := range []struct{ args, cases, want string }{
		{"--base main --gate --total 1m --out o ./... -- -x", "B A", "--base main --gate --bench ^Benchmark(A|B)$ --total 50s ./p -- -x"},
		{"--base main --cpu 2 --bench S", "S/a+b/cpu=2", `--base main --cpu 2 --bench ^BenchmarkS$/^a\+b$ --total 40s ./p`},
		{"--base main --gate", many, "--base main --gate --bench ^Benchmark(Sum)$ --total 8m ./p"},
		{"--vs A --vs B --bench x", "10", "--vs A --vs B --bench x --total 40s ./p"},
	} {
		s := benchSet()
		if err := give(s, strings.Fields(c.args)...); err != nil {
			t.Fatal(err)
		}
		run := &result.Run{Command: "bench"}
		run.Comparisons = []result.Comparison{{Case: "Decided", Folder: "./q"}}
		for name := range strings.FieldsSeq(c.cases) {
			run.Comparisons = append(run.Comparisons, result.Comparison{Case: name, Folder: "./p", Needs: 10})
		}
		if got := strings.Join(s.Retry(run, Run{Gate: true}), " "); got != "bench "+c.want {
			t.Errorf("got  %s\nwant bench %s", got, c.want)
		}
	}
}
