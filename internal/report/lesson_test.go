package report

import (
	"slices"
	"testing"

	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

// taught is the sample study with all that later runs add to an answer.
func taught() *result.Run {
	run := sample("study")
	s := &run.Studies[0]
	s.Variants = []result.Variant{{Name: "allocate", About: "anew"}, {Name: "sync-pool"}, {Name: "bounded"}, {Name: "tuned", About: "size classes", Apart: true}}
	contest := s.Answer.Rankings[1]
	contest.Places = filter(contest.Places, func(p result.Place) bool { return p.Variant != "tuned" })
	s.Answer.Contests, s.Answer.Differences, s.Answer.WithAllocs = []result.Ranking{contest}, 4, 4
	for _, c := range s.Answer.Causes {
		s.Answer.Reasons = append(s.Answer.Reasons, result.Reason{Level: c.Level, Case: c.Case, Baseline: c.Baseline, Variant: c.Variant, Contrast: "Handle/body=mixed"})
	}
	s.Answer.Claims = []result.Claim{{
		Says: "A pool halves the time", Level: result.Bench, Case: "Handle/body=1kB", Variant: "sync-pool", Against: "allocate", Unit: result.SecPerOp,
		Above: new(-0.75), Below: new(-0.3), Outcome: result.Fails, Interval: reporttest.Around(-0.88, 0.1), RightDirection: true,
	}}
	return run
}

func TestLessonEndsTheTextAndLeadsThePages(t *testing.T) {
	lesson := []string{"sync-pool and bounded share first place", "Time goes with allocations", "size classes", "the claim needs -75% to -30%. Its direction is right."}
	inOrder(t, read(t, taught(), Text), slices.Concat([]string{"Who wins where"}, lesson)...)
	for _, format := range []Format{Markdown, HTML} {
		inOrder(t, read(t, taught(), format), append(lesson, "Who wins where")...)
	}
}

func TestLessonSumsUpAVariantWithManyCases(t *testing.T) {
	run := taught()
	run.Comparisons = slices.Repeat(run.Comparisons, 2)
	inOrder(t, read(t, run, Text), "bounded is 2.6x to 125x faster than allocate in 6 of 12 cases")
}
