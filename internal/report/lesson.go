package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// lessonCases is the most cases that get a row each. More are summed up in a sentence.
const lessonCases = 8

// hasLesson is false for a study that was saved by an early release, or has no answer yet.
func (p part) hasLesson() bool { return len(p.Variants) > 0 }

// lesson answers a study's question between the contenders. Then it says why, what the
// other variants gain, and what became of earlier claims.
func (p part) lesson() section {
	s := section{Title: cmp.Or(p.Question, "In short"), Rank: urgent}
	if !p.hasLesson() {
		s.Remarks = p.standings()
		return s
	}
	s.Remarks = each(groupBy(p.Answer.Contests, func(r result.Ranking) string {
		return fmt.Sprint(r.Primary, slices.Sorted(slices.Values(each(r.Places, nameOfPlace))))
	}), p.leader)
	s.Table.Columns = []column{{}, {}, {}}
	var described []string
	introduce := func(name string) string {
		if slices.Contains(described, name) {
			return name
		}
		described = append(described, name)
		return withAside(name, p.variant(name).About)
	}
	for _, pair := range pairs(filter(p.comparisons, func(c result.Comparison) bool { return !p.variant(c.Variant).Apart })) {
		s.showPair(introduce(pair[0].Variant)+" against "+introduce(pair[0].Baseline), pair, resultCells)
	}
	s.Parts = slices.Concat([]section{p.why()}, each(filter(p.Variants, func(v result.Variant) bool { return v.Apart }), p.apart), []section{claimsSection(p.Answer.Claims)})
	return s
}

func (p part) variant(name string) result.Variant {
	return find(p.Variants, func(v result.Variant) bool { return v.Name == name })
}

func nameOfPlace(p result.Place) string { return p.Variant }

func firstOf(r result.Ranking) []string {
	return each(filter(r.Places, func(p result.Place) bool { return p.Rank == 1 }), nameOfPlace)
}

// leader says who ranks first most often in the contests among some variants, and who does elsewhere.
func (p part) leader(contests []result.Ranking) remark {
	ledBy := func(name string) []result.Ranking {
		return filter(contests, func(r result.Ranking) bool { return slices.Contains(firstOf(r), name) })
	}
	ranked := each(contests[0].Places, nameOfPlace)
	names := filter(each(p.Variants, func(v result.Variant) string { return v.Name }), func(name string) bool { return slices.Contains(ranked, name) })
	if len(names) == 0 {
		return remark{}
	}
	led := ledBy(slices.MaxFunc(names, func(a, b string) int { return len(ledBy(a)) - len(ledBy(b)) }))
	leaders := filter(names, func(name string) bool {
		return !slices.ContainsFunc(led, func(r result.Ranking) bool { return !slices.Contains(firstOf(r), name) })
	})
	where := func(list []result.Ranking) string {
		if len(list) == 1 {
			return placeOf(list[0].Level, list[0].Case)
		}
		return fmt.Sprintf("%d of %d cases", len(list), len(contests))
	}
	metric := inUnit(contests[0].Level, contests[0].Primary)
	say := func(verb string) string {
		return "Of " + inWords(names) + ", " + inWords(leaders) + verb + metric + " in " + where(led)
	}
	text := say(" ranks first")
	switch alone := len(filter(led, func(r result.Ranking) bool { return len(firstOf(r)) == 1 })); {
	case len(leaders) == len(names):
		text = inWords(names) + " were not told apart" + metric + " in " + where(led)
	case len(leaders) > 1:
		text = say(" share first place")
	case alone == 0:
		text += ", but never alone"
	case alone < len(led):
		text += fmt.Sprintf(", and alone in %d", alone)
	}
	others := filter(contests, func(r result.Ranking) bool { return len(leaders) > 0 && !slices.Contains(firstOf(r), leaders[0]) })
	for _, list := range groupBy(others, func(r result.Ranking) string { return fmt.Sprint(slices.Sorted(slices.Values(firstOf(r)))) }) {
		text += "; " + inWords(firstOf(list[0])) + " in " + where(list)
	}
	return remark{Text: text + "."}
}

func resultCells(c result.Comparison) []cell {
	return []cell{{Text: caseIn(c) + inMetric(c)}, {outcome(c), toneOf(c.Verdict)}, {Text: bounds(c)}}
}

// showPair adds the cases of one variant against one baseline.
func (s *section) showPair(heading string, pair []result.Comparison, cellsOf func(result.Comparison) []cell) {
	if len(pair) > lessonCases {
		s.Remarks = append(s.Remarks, part{comparisons: pair}.standings()...)
		return
	}
	s.Table.heading(heading)
	for _, c := range pair {
		s.Table.add(nil, cellsOf(c)...)
	}
}

func pairs(list []result.Comparison) [][]result.Comparison {
	return groupBy(list, func(c result.Comparison) [2]string { return [2]string{c.Baseline, c.Variant} })
}

// apart describes a variant outside the study's question: what it does, what it gains, and why.
func (p part) apart(v result.Variant) section {
	own := filter(p.comparisons, func(c result.Comparison) bool { return c.Variant == v.Name })
	s := section{Title: "Beyond the question: " + v.Name, Table: table{Columns: []column{{}, {}, {}}}}
	if v.About != "" && len(own) > 0 {
		s.say(labelled(v.Name, strings.TrimSuffix(v.About, "."))+".", plain)
	}
	cellsOf := resultCells
	if slices.ContainsFunc(own, func(c result.Comparison) bool { return p.againstBest(c) != "" }) {
		s.Table.Columns = append(s.Table.Columns, column{Optional: true})
		cellsOf = func(c result.Comparison) []cell { return append(resultCells(c), cell{Text: p.againstBest(c)}) }
	}
	for _, pair := range pairs(own) {
		s.showPair("against "+pair[0].Baseline, pair, cellsOf)
	}
	s.Parts = []section{{Facts: p.reasons(func(r result.Reason) bool { return r.Variant == v.Name })}}
	return s
}

// againstBest sets a variant against the best contender, unless that is the baseline.
func (p part) againstBest(c result.Comparison) string {
	contest := find(p.Answer.Contests, func(r result.Ranking) bool {
		return r.Level == c.Level && r.Case == c.Case && r.Baseline == c.Baseline && r.Primary == c.Primary
	})
	if len(contest.Places) == 0 || slices.Contains(firstOf(contest), c.Baseline) || !c.Verdict.Decided() {
		return ""
	}
	own, best := result.Place{Verdict: c.Verdict, Interval: c.Interval}, contest.Places[0]
	if change := own.Against(best.Interval).Change; change != nil && (own.Ahead(best) || best.Ahead(own)) {
		return wordingOf(c.Primary).amount(*change) + " than " + best.Variant
	}
	return "= " + best.Variant
}
