package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/result"
)

// world is a history whose commits have known costs, as logarithms.
type world struct {
	lines  map[string][]build.Commit // by tip
	cost   map[string]float64
	broken map[string]bool
	rng    *rand.Rand
	// noise is the standard error of a rough step, and lies holds the errors of some, by number.
	noise float64
	lies  map[int]float64
	// steps counts the comparisons, and the one numbered stop is interrupted.
	steps, stop int
}

func newWorld(seed uint64) *world {
	return &world{lines: map[string][]build.Commit{}, cost: map[string]float64{}, broken: map[string]bool{}, rng: rand.New(rand.NewPCG(seed, 1)), noise: 0.015}
}

// grow adds the commits name1 to nameN after start.
func (w *world) grow(start, name string, n int, loss func(i int) float64) []build.Commit {
	var commits []build.Commit
	for i := 1; i <= n; i++ {
		hash := fmt.Sprint(name, i)
		commits, w.cost[hash] = append(commits, build.Commit{Hash: hash, Parents: []string{start}}), w.cost[start]+loss(i)
		start = hash
	}
	w.lines[start] = commits
	return commits
}

func at(losses map[int]float64) func(int) float64 { return func(i int) float64 { return losses[i] } }

func (w *world) FirstParents(_ context.Context, tip string, _ []string) ([]build.Commit, error) {
	return w.lines[tip], nil
}

func (w *world) Compare(_ context.Context, step Step) (result.Comparison, error) {
	if w.steps++; w.steps == w.stop {
		return result.Comparison{}, context.Canceled
	}
	if w.broken[step.To] {
		return result.Comparison{Verdict: result.Invalid}, nil
	}
	change, verdict := w.cost[step.To]-w.cost[step.From], result.Inconclusive
	switch {
	case !step.Careful:
		change += w.noise*w.rng.NormFloat64() + w.lies[w.steps]
	case math.Abs(change) < 0.02:
		verdict = result.Same
	case change > 0:
		verdict = result.Slower
	default:
		verdict = result.Faster
	}
	return result.Comparison{Verdict: verdict, Rounds: 5, Margin: 0.02, Interval: result.Interval{Change: new(math.Expm1(change))}}, nil
}

func (w *world) search(t *testing.T, commits []build.Commit, want ...string) result.Bisect {
	t.Helper()
	out := result.Bisect{Good: "good", Bad: commits[len(commits)-1].Hash}
	whole, _ := w.Compare(t.Context(), Step{From: out.Good, To: out.Bad, Careful: true})
	if err := Search(t.Context(), w, commits, whole, &out); errors.Is(err, context.Canceled) != (w.stop > 0) {
		t.Fatalf("got error %v", err)
	}
	var got []string
	for _, c := range out.Culprits {
		got = append(got, c.Commit)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("blamed %v, want %v: %+v", got, want, out)
	}
	return out
}

func TestOneLossOrGainAnywhere(t *testing.T) {
	steps := 0
	for i := 1; i <= 64; i++ {
		for _, change := range []float64{0.1, -0.1} {
			w := newWorld(uint64(i))
			out := w.search(t, w.grow("good", "c", 64, at(map[int]float64{i: change})), fmt.Sprint("c", i))
			if steps += out.Steps; out.Spread || out.Unexplained || out.Suspects != nil {
				t.Errorf("commit %d: %+v", i, out)
			}
		}
	}
	if mean := float64(steps) / 128; mean > 10 {
		t.Errorf("a search takes %.1f steps, where 7 would do without noise", mean)
	}
}

func TestTwoLosses(t *testing.T) {
	for seed := range uint64(100) {
		w := newWorld(seed)
		first, second := 1+w.rng.IntN(30), 31+w.rng.IntN(30)
		w.search(t, w.grow("good", "c", 64, at(map[int]float64{first: 0.3, second: 0.1})), fmt.Sprint("c", first), fmt.Sprint("c", second))
	}
}

func TestNoWrongStepSendsItAstray(t *testing.T) {
	for step := 2; step <= 7; step++ {
		for _, lie := range []float64{-0.1, -0.05, 0.05, 0.1} {
			for _, culprit := range []int{1, 22, 43, 64} {
				w := newWorld(1)
				w.lies = map[int]float64{step: lie}
				w.search(t, w.grow("good", "c", 64, at(map[int]float64{culprit: 0.1})), fmt.Sprint("c", culprit))
			}
		}
	}
}

func TestLossThatCreptIn(t *testing.T) {
	w := newWorld(1)
	w.noise = 0.003
	if out := w.search(t, w.grow("good", "c", 64, func(int) float64 { return 0.003 })); !out.Spread || out.Steps > 24 {
		t.Errorf("got %+v", out)
	}
}

func TestBrokenCommits(t *testing.T) {
	w := newWorld(1)
	commits := w.grow("good", "c", 64, at(map[int]float64{10: 0.1, 50: 0.1}))
	for _, i := range []int{30, 31, 32, 33, 34, 49} {
		w.broken[fmt.Sprint("c", i)] = true
	}
	out := w.search(t, commits, "c10")
	if len(out.Suspects) != 1 || out.Suspects[0].From != "c48" || out.Suspects[0].To != "c50" || len(out.Unusable) > 4 {
		t.Errorf("got %+v", out)
	}
}

func TestLooksInsideAGuiltyMerge(t *testing.T) {
	for loss, want := range map[float64]string{0.1: "b3", 0: "c9"} {
		w := newWorld(1)
		commits := w.grow("good", "c", 16, at(map[int]float64{9: 0.1}))
		w.grow("c2", "b", 5, at(map[int]float64{3: loss}))
		commits[8].Parents = append(commits[8].Parents, "b5")
		if c := w.search(t, commits, want).Culprits[0]; (c.Merge == "c9") != (want == "b3") {
			t.Errorf("got %+v", c)
		}
	}
}

func TestInterruptLeavesTheRange(t *testing.T) {
	w := newWorld(1)
	w.noise, w.stop = 0, 4
	out := w.search(t, w.grow("good", "c", 64, at(map[int]float64{20: 0.1})))
	if len(out.Suspects) != 1 || out.Suspects[0].From != "c16" || out.Suspects[0].To != "c32" {
		t.Errorf("got %+v", out.Suspects)
	}
}
