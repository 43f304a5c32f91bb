package report

import (
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/report/reporttest"
)

func TestHistory(t *testing.T) {
	for _, format := range []Format{Text, Markdown, HTML} {
		text := strings.Join(strings.Fields(string(render(t, reporttest.History(), format))), " ")
		for _, want := range []string{
			"Print: v4 is 30% slower than v2", "--bisect v2..v4 finds the commit", "not measured", "30 of 40 commits", "7 of 40 commits",
			"Steps: 2 slower, 2 inconclusive (within 4.0%)",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, text)
			}
		}
		if charts, marks := strings.Count(text, "<figure"), strings.Count(text, `<g class="mark`); format == HTML && (charts != 1 || marks != 2) {
			t.Errorf("the page has %d charts and %d marks", charts, marks)
		}
	}
}
