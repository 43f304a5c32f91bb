package httpbench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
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
	s.place, s.budget = proc.Placement{Server: []int{1, 2}, Cores: 2}, 30*time.Second
	return s, variants[0], variants[1]
}

// spill has a server do some of its work in its rival's slices.
func spill(from, into *variant, work time.Duration) {
	from.total.outside += work
	into.total.inside -= work
	into.total.rivals += work
}

func change(s *subject, baseline, v *variant) float64 {
	return v.total.seconds(v.total.Elapsed, s.place)/baseline.total.seconds(baseline.total.Elapsed, s.place) - 1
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
		if change := change(s, baseline, v); change < -0.001 || change > 0.001 {
			t.Fatalf("change is %g", change)
		}
	})
}

func TestIdleServerPaysLittleForBackgroundWork(t *testing.T) {
	s, baseline, v := fake()
	baseline.total.inside, v.total.inside, v.total.outside = 20*ms, 20*ms, 100*ms
	wantBetween(t, "change", change(s, baseline, v), 0, 0.005)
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

func TestDoubts(t *testing.T) {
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
		{"is an estimate", func(_ *subject, _, b *variant) { b.total.inside, b.total.outside = time.Second, 100*ms }, true},
		{"b was never steady", func(_ *subject, _, b *variant) { b.trend = 0.3 }, true},
		{"a was never steady", func(_ *subject, a, _ *variant) { a.trend = 0.3 }, false},
		{"b was still at work", func(_ *subject, _, b *variant) { b.habit.behind = true }, true},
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
		if doubts := s.Notes(1, s.method).Doubts; len(doubts) > 0 {
			t.Fatalf("a sound measurement is doubted: %+v", doubts)
		}
		c.arrange(s, baseline, v)
		doubts := s.Notes(1, s.method).Doubts
		if len(doubts) != 1 || (doubts[0].Lower < 0.15) != c.slowerStands {
			t.Fatalf("%s: got %+v", c.words, doubts)
		}
		wantWords(t, doubts[0].Reason, c.words)
	}
}

func TestMixOfStatuses(t *testing.T) {
	tally := func(ok, moved int64) map[int]int64 { return map[int]int64{200: ok, 302: moved} }
	if mixesDiffer(tally(70, 30), tally(620, 380)) {
		t.Error("two samples of one mix differ")
	}
	if !mixesDiffer(tally(10_000, 0), tally(9500, 500)) || !mixesDiffer(tally(1, 0), tally(0, 1)) {
		t.Error("redirects went unseen")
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

func TestQuoteHidesCredentialsOfBystanders(t *testing.T) {
	newSubject(Spec{Bystander: []load.Target{{URL: "/", Headers: []load.Header{{Name: "X-Tenant", Value: "a=1; b=c4rd1nals99"}}}}}, []*variant{{}})
	if quoted := redact.Output("refused c4rd1nals99"); quoted != "refused REDACTED" {
		t.Errorf("got %q", quoted)
	}
}
