package prometheus

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

func wantLines(t *testing.T, m *Metrics, want ...string) {
	t.Helper()
	page := string(m.page())
	for _, line := range want {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("no line %s in\n%s", line, page)
		}
	}
}

func TestCountsGoOnFromRunToRun(t *testing.T) {
	m := new(Metrics)
	run := m.Counting(func(_ context.Context, _ load.Plan, emit func(*load.Snapshot)) ([]result.Agent, error) {
		s := &load.Snapshot{Tally: load.Tally{
			Sent: 4, Outcomes: load.Outcomes{OK: 3, Failed: 1}, Status: map[int]int64{200: 3}, Targets: []load.Outcomes{{}, {OK: 3}},
			Errors: map[string]load.Failure{"tls": {Count: 1, Example: "hunter2"}},
		}}
		for _, d := range []time.Duration{990 * time.Microsecond, 1010 * time.Microsecond, 100 * time.Second} {
			s.Latency.Record(d)
		}
		emit(s)
		return nil, nil
	})
	plan := load.Plan{Targets: []load.Target{{URL: "me:hunter2@a.test/"}, {URL: "a.test/b?token=hunter2"}}}
	for range 2 {
		if _, err := run(t.Context(), plan, func(*load.Snapshot) {}); err != nil {
			t.Fatal(err)
		}
	}
	wantLines(t, m, `twinlap_requests_total{outcome="ok"} 6`, `twinlap_errors_total{class="tls"} 2`, `twinlap_responses_total{status="200"} 6`,
		`twinlap_latency_seconds_bucket{le="0.0007"} 0`, `twinlap_latency_seconds_bucket{le="0.001"} 2`, `twinlap_latency_seconds_bucket{le="70"} 4`,
		`twinlap_latency_seconds_bucket{le="+Inf"} 6`, `twinlap_latency_seconds_sum 200.004`,
		`twinlap_target_requests_total{number="2",target="GET a.test/b?token=REDACTED",outcome="ok"} 6`)
	if strings.Contains(string(m.page()), "hunter2") {
		t.Errorf("a secret is in\n%s", m.page())
	}
}

func TestVariantsAreEscapedAndGrouped(t *testing.T) {
	m := new(Metrics)
	for _, variant := range []string{"base", "a\"b\\c\nd\xff", "base"} {
		m.AddSlice("/users", variant, &load.Tally{Sent: 1})
	}
	wantLines(t, m, `twinlap_sent_total{case="/users",variant="base"} 2`, `twinlap_sent_total{case="/users",variant="a\"b\\c\nd`+"\uFFFD"+`"} 1`)
	names := regexp.MustCompile(`(?m)^# TYPE \w+`).FindAllString(string(m.page()), -1)
	if slices.Sort(names); len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("a metric is declared twice: %q", names)
	}
}
