package httpbench

import (
	"math"
	"testing"
)

func TestATrendIsExcusedOnlyByTheMachine(t *testing.T) {
	for _, c := range []struct{ trend, machine, want float64 }{
		{0.3, 0.28, 0.02}, {-0.3, -0.4, 0}, {0.3, 0, 0.3}, {0.3, -0.2, 0.3}, {0, 0.5, 0}, {-1.5, -1.5, -1.5},
	} {
		if got := withoutMachine(c.trend, c.machine); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
