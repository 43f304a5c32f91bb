package doctor

import (
	"testing"

	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/result"
)

func TestOnlyARightReadingAllowsSlices(t *testing.T) {
	for name, c := range map[string]struct {
		mode      string
		verdict   result.Verdict
		low, high float64
		right     bool
	}{
		"right":                    {gobench.Sliced, result.Slower, 0.22, 0.28, true},
		"a clock that runs on":     {gobench.Sliced, result.Same, -0.01, 0.02, false},
		"half of the difference":   {gobench.Sliced, result.Slower, 0.10, 0.14, false},
		"twice the difference":     {gobench.Sliced, result.Slower, 0.45, 0.55, false},
		"too noisy":                {gobench.Sliced, result.Inconclusive, -0.1, 0.6, false},
		"right, but in whole runs": {gobench.Whole, result.Slower, 0.22, 0.28, false},
	} {
		check := judge(result.Comparison{Mode: c.mode, Verdict: c.verdict, Interval: result.Interval{Low: &c.low, High: &c.high}})
		if check.Method().Alone() == c.right {
			t.Errorf("%s: the failure is %q", name, check.Failure)
		}
	}
}
