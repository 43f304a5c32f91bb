package httpbench

import (
	"math"
	"testing"
)

func TestATrendIsExcusedOnlyByTheMachine(t *testing.T) {
	for _, c := range []struct{ trend, machine, cores, want float64 }{
		{0.3, 0.28, 1.8, 0.02}, {-0.3, -0.4, 1, 0}, {0.3, 0, 1, 0.3}, {0.3, -0.2, 1, 0.3}, {0, 0.5, 1, 0}, {-1.5, -1.5, 1, -1.5},
		{0.4, 0.4, 0.05, 0.38}, // a server that waits ever longer
	} {
		if got := withoutMachine(c.trend, c.machine, c.cores); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
