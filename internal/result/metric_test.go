package result

import (
	"slices"
	"testing"
)

func TestUnitsAreReadFromTheirSpelling(t *testing.T) {
	for unit, want := range map[string]Unit{
		"wait-sec/op": {Label: "wait/op", Quantity: Seconds, Wording: has("wait-sec/op")},
		"heap-B":      {Label: "heap-B", Quantity: Bytes, Wording: has("heap-B")},
		"MB/s":        {Label: "MB/s", HigherIsBetter: true, Wording: speed},
		PeakBytes:     {Label: "peak memory", Name: "peak memory", Quantity: Bytes, Wording: uses("peak memory")},
	} {
		if got := UnitOf(unit); got != want {
			t.Errorf("%s is %+v, want %+v", unit, got, want)
		}
	}
}

func TestLevelsNameTheirOps(t *testing.T) {
	for level, want := range map[Level]string{Bench: "CPU/op", HTTP: "CPU/req", Exec: "CPU/run", "query": "CPU/op"} {
		if got := level.Label(CPUPerOp); got != want {
			t.Errorf("%s has %s, want %s", level, got, want)
		}
	}
}

func TestColumnsRepeatNothing(t *testing.T) {
	for primary, want := range map[string][]string{
		SecPerOp: {CPUPerOp, DBCPUPerOp, P99, AllocsPerOp, PeakBytes},
		P99:      {CPUPerOp, DBCPUPerOp, P50, AllocsPerOp, PeakBytes},
	} {
		if got := HTTP.Columns(primary); !slices.Equal(got, want) {
			t.Errorf("beside %s: got %v, want %v", primary, got, want)
		}
	}
}
