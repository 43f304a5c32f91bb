package study

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

func TestCasesAndTotalAreTheStudysUnlessOthersAreAskedFor(t *testing.T) {
	f, err := parseText(preamble + "total: 90s\nbench: [{name: X, by: v, sweep: {n: [1, 10]}, run: [n=1]}, {name: Y, by: v, run: []}, {name: Z, by: v}]")
	if err != nil {
		t.Fatal(err)
	}
	s := f.Study(nil)
	chosen := func(opts Options) (names []string) {
		for _, name := range []string{"X/n=1", "X/n=10", "Y", "Z/n=10"} {
			if s.wants(compare.Case{Level: result.Bench, Name: name}, opts) {
				names = append(names, name)
			}
		}
		return names
	}
	asked := Options{Case: regexp.MustCompile("^X/n=10|bench Y")}
	equal(t, "unasked", chosen(Options{}), []string{"X/n=1", "Z/n=10"})
	equal(t, "asked", chosen(asked), []string{"X/n=10", "Y"})
	equal(t, "broken", s.wants(compare.Case{Name: "Q", Err: errors.New("it does not build")}, asked), true)

	equal(t, "total", s.ownTotal(Options{}), 90*time.Second)
	for _, opts := range []Options{asked, {Run: settings.Run{TotalGiven: true}}, {Run: settings.Run{BudgetGiven: true}}} {
		equal(t, "overruled total", s.ownTotal(opts), 0)
	}
}
