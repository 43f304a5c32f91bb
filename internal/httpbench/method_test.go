package httpbench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
)

const ms = time.Millisecond

// fake is a case whose two servers have each kept two cores of their own busy
// for a second, in slices of 20 ms.
func fake() (s *subject, baseline, v *variant) {
	variants := []*variant{{Variant: Variant{Name: "a"}}, {Variant: Variant{Name: "b"}, index: 1}}
	for _, v := range variants {
		a := &v.total
		a.Sent, a.OK, a.Status = 10_000, 10_000, map[int]int64{200: 10_000}
		a.Elapsed, a.Loaded, a.slices, a.inside = time.Second, 950*ms, 50, 2*time.Second
		a.Worked, a.Waited, a.CPU = time.Second, 700*ms, 300*ms
		a.Latency.Record(2 * ms)
	}
	s = newSubject(Spec{Primary: result.SecPerOp, Margin: closedMargin}, variants)
	s.place, s.budget, s.rounds = place([]int{0, 1, 2}, 3, 0), 30*time.Second, 5
	s.method = &method{slice: 20 * ms, turns: 10, warmup: minWarmup}
	return s, variants[0], variants[1]
}

// spill has a server do some of its work in its rival's slices.
func spill(from, into *variant, work time.Duration) {
	from.total.outside += work
	into.total.inside -= work
	into.total.rivals += work
}

func TestSpillLengthensSlices(t *testing.T) {
	for _, c := range []struct {
		name              string
		baseline, variant time.Duration
		longer, whole     bool
	}{
		{name: "none"},
		{name: "little, and alike", baseline: 60 * ms, variant: 66 * ms},
		{name: "little, on one side", variant: 60 * ms, longer: true},
		{name: "more, on one side", variant: 140 * ms, longer: true, whole: true},
		{name: "more, in the baseline", baseline: 140 * ms, longer: true, whole: true},
		{name: "much, and alike", baseline: 600 * ms, variant: 600 * ms, longer: true},
	} {
		s, baseline, v := fake()
		spill(baseline, v, c.baseline)
		spill(v, baseline, c.variant)
		for _, a := range []*account{&baseline.total, &v.total} {
			a.OK = int64((a.inside + a.outside) / (200 * time.Microsecond))
		}
		m := s.forSpill(baseline, v)
		if (m != nil) != c.longer || m != nil && (m.whole != c.whole || m.slice <= s.method.slice || m.reason == "") {
			t.Errorf("%s: got %+v", c.name, m)
		}
	}
}

// Saturated servers with equal work get equal times, whenever they do that work.
func TestChargeUndoesSpill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, baseline, v := fake()
		work := time.Duration(rapid.IntRange(0, 900).Draw(t, "ms")) * ms
		spill(v, baseline, work)
		const cost = 200 * time.Microsecond
		baseline.total.OK = int64(baseline.total.inside / cost)
		v.total.OK = int64((v.total.inside + work) / cost)
		if change := s.change(baseline, v); change < -0.001 || change > 0.001 {
			t.Fatalf("change is %g", change)
		}
	})
}

func TestIdleServerPaysLittleForBackgroundWork(t *testing.T) {
	s, baseline, v := fake()
	baseline.total.inside, v.total.inside, v.total.outside = 20*ms, 20*ms, 100*ms
	wantBetween(t, "change", s.change(baseline, v), 0, 0.005)
}

func TestSlowWarmingLengthensWarmup(t *testing.T) {
	s, _, v := fake()
	v.trend = []float64{0.03, -0.02, 0.01, -0.04, 0.05, 0}
	if m := s.forTrend(v); m != nil {
		t.Errorf("noise changed the method to %+v", m)
	}
	v.trend = []float64{0.2, 0.21, 0.19, 0.2, 0.22}
	if m := s.forTrend(v); m == nil || m.warmup < s.method.length() {
		t.Errorf("got %+v, want a warm-up longer than a round", m)
	}
}

func TestRoundsHoldCostlyCollections(t *testing.T) {
	s, _, v := fake()
	v.gc = collector{interval: 300 * ms, share: 0.001}
	if got := s.roundLength(); got != minRound {
		t.Errorf("a cheap collector gives rounds of %v", got)
	}
	v.gc.share = 0.1
	if got := s.roundLength(); got != cyclesPerRound*v.gc.interval {
		t.Errorf("a costly collector gives rounds of %v", got)
	}
}

func TestUnsupportedVerdictsAreWithdrawn(t *testing.T) {
	limit := func(v *variant) { v.total.Waited, v.total.inside = 0, time.Second }
	openLoop := func(s *subject) { s.spec.Load.Rate, s.spec.Primary = load.Steady(10_000), result.P99 }
	for _, c := range []struct {
		words   string
		arrange func(s *subject, baseline, v *variant)
		// slowerStands is whether a large difference survives, with a warning.
		slowerStands bool
	}{
		{"generator was the limit for a and b", func(_ *subject, a, b *variant) { limit(a); limit(b) }, false},
		{"generator was the limit for a,", func(_ *subject, a, _ *variant) { limit(a) }, true},
		{"; compare on more cores", func(_ *subject, a, b *variant) {
			a.total.Waited, a.total.inside, b.total.Waited, b.total.inside = 0, 0, 0, 0
		}, false},
		{"a collection every 5s", func(_ *subject, _, b *variant) { b.gc = collector{5 * time.Second, 0.1} }, true},
		{"is an estimate", func(_ *subject, _, b *variant) { b.total.inside, b.total.flushed = time.Second, 100*ms }, true},
		{"b cannot keep up", func(s *subject, _, b *variant) { openLoop(s); b.capacity = 9000 }, true},
		{"a and b cannot keep up", func(s *subject, a, b *variant) { openLoop(s); a.total.Unsent, b.total.Unsent = 500, 500 }, false},
		{"own lateness", func(s *subject, a, b *variant) {
			openLoop(s)
			a.total.Lateness.Record(1500 * time.Microsecond)
			b.total.Lateness.Record(1500 * time.Microsecond)
		}, true},
		{"or leave out --rate", func(s *subject, a, b *variant) {
			openLoop(s)
			s.spec.Primary = result.P50
			a.total.Lateness.Record(2 * ms)
			b.total.Lateness.Record(2 * ms)
		}, true},
	} {
		s, baseline, v := fake()
		if got := describe(s, result.Same, 0); got.Verdict != result.Same {
			t.Fatalf("a sound verdict was withdrawn: %s", got.Reason)
		}
		c.arrange(s, baseline, v)
		same, slower := describe(s, result.Same, 0), describe(s, result.Slower, 1)
		if same.Verdict != result.Inconclusive || (slower.Verdict == result.Slower) != c.slowerStands {
			t.Errorf("%s: same became %s, and slower %s", c.words, same.Verdict, slower.Verdict)
		}
		wantWords(t, same.Reason, c.words)
		wantWords(t, slower.Reason+strings.Join(slower.Warnings, "\n"), c.words)
	}
}

func TestMixOfStatuses(t *testing.T) {
	tally := func(ok, moved int64) *load.Tally { return &load.Tally{Status: map[int]int64{200: ok, 302: moved}} }
	if statusesDiffer(tally(70, 30), tally(620, 380)) {
		t.Error("two samples of one mix differ")
	}
	if !statusesDiffer(tally(10_000, 0), tally(9500, 500)) || !statusesDiffer(tally(1, 0), tally(0, 1)) {
		t.Error("redirects went unseen")
	}
}

func TestMeterTellsBurstsFromIdling(t *testing.T) {
	start := time.Now()
	m := meter{at: start}
	var used time.Duration
	var found []burst
	for i, work := range []time.Duration{0, ms / 10, 4 * ms, 10 * ms, 0, 6 * ms, ms / 10, 0} {
		used += work
		waiting := i == 4
		if b := m.read(start.Add(time.Duration(i+1)*10*ms), used, waiting); b.work > 0 {
			found = append(found, b)
		}
	}
	if want := []burst{{start.Add(20 * ms), 20 * ms}}; !slices.Equal(found, want) {
		t.Errorf("got %v, want %v", found, want)
	}
}

func TestPlacement(t *testing.T) {
	cpus := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, c := range []struct{ count, asked, server, generator int }{
		{1, 0, 0, 0}, {2, 0, 0, 0}, {2, 1, 1, 1}, {3, 0, 2, 1}, {8, 0, 5, 3}, {8, 8, 0, 0},
	} {
		p := place(cpus[:c.count], c.count, c.asked)
		if len(p.server) != c.server || len(p.generator) != c.generator || !p.shared() && p.server[0] <= p.generator[c.generator-1] {
			t.Errorf("%d cores, %d asked: %+v", c.count, c.asked, p)
		}
	}
	if p := place(nil, 8, 0); !p.shared() || p.cores != 8 {
		t.Errorf("without pinning: %+v", p)
	}
}

func TestDataThatContainsItself(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(dir, filepath.Join(dir, "loop")); err != nil {
		t.Skip(err)
	}
	if err := checkData(dir); err == nil || !strings.Contains(err.Error(), "loop") {
		t.Errorf("got %v", err)
	}
}

func TestQuoteHidesCredentials(t *testing.T) {
	s := newSecrets(Spec{Load: load.Plan{Headers: []load.Header{{Name: "X-Tenant-Pass", Value: "a=1; b=c4rd1nals99"}}}}, nil)
	log := `got c4rd1nals99
headers: map[Authorization:[Bearer tr0ub4dor33]]
{"api_key":"c0rrecth0rse","status code": 500}
auth: failed to open users.db`
	quoted := s.quote(log)
	for _, secret := range []string{"c4rd1nals99", "tr0ub4dor33", "c0rrecth0rse"} {
		if strings.Contains(quoted, secret) {
			t.Errorf("%s is quoted:\n%s", secret, quoted)
		}
	}
	wantWords(t, quoted, "500", "failed to open users.db")
}

func TestQuoteHidesCredentialsOfBystanders(t *testing.T) {
	s := newSecrets(Spec{Bystander: []load.Target{{URL: "/", Headers: []load.Header{{Name: "X-Api-Key", Value: "c4rd1nals99"}}}}}, nil)
	if quoted := s.quote("refused c4rd1nals99"); quoted != "refused REDACTED" {
		t.Errorf("got %q", quoted)
	}
}

func TestQuoteStartsAtAHandlersPanic(t *testing.T) {
	const first = "2026/01/02 13:15:18 http: panic serving 127.0.0.1:55752: nil map\n"
	log := "started\n" + first + strings.Repeat("middleware()\n", 2*quotedLines)
	s := newSecrets(Spec{}, nil)
	if quoted := s.quote(log); !strings.HasPrefix(quoted, first) {
		t.Errorf("got:\n%s", quoted)
	}
	if quoted := s.quote(log + "fatal error: out of memory"); quoted != "fatal error: out of memory" {
		t.Errorf("a crash after it gives:\n%s", quoted)
	}
}
