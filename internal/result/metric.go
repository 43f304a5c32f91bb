package result

import (
	"cmp"
	"slices"
	"strings"
)

// Units that twinlap measures itself. A benchmark may report others.
const (
	SecPerOp    = "sec/op"
	CPUPerOp    = "cpu-sec/op"
	DBCPUPerOp  = "db-cpu-sec/op"
	BytesPerOp  = "B/op"
	AllocsPerOp = "allocs/op"
	PeakBytes   = "peak-B"
	P50         = "p50-sec"
	P99         = "p99-sec"
	// OtherPausePerOp is stop-the-world time that is not the collector's.
	OtherPausePerOp = "other-pause-sec/op"
)

// Quantity is the kind of number that a unit counts in.
type Quantity int

// The quantities.
const (
	Number Quantity = iota
	Seconds
	Bytes
)

// Unit describes a metric to its readers.
type Unit struct {
	// Label heads a column, and Name stands where there is room for words. In
	// both, "/op" gives way to what a level calls an op.
	Label, Name string
	Quantity    Quantity
	// HigherIsBetter marks a rate. As a primary metric, its change is that of its inverse.
	HigherIsBetter bool
	// Counted is true where the runtime counts whole things, so that a value can be exact.
	Counted bool
	// Rare events are shown for a million ops, under this label.
	Rare string
	Wording
}

// Wording says a change: Verb, Worse or Better, and Noun make "uses 5% more CPU".
// A change in speed has no noun.
type Wording struct{ Verb, Worse, Better, Noun string }

var speed = Wording{"is", "slower", "faster", ""}

func uses(noun string) Wording { return Wording{"uses", "more", "less", noun} }

func has(noun string) Wording { return Wording{"has", "higher", "lower", noun} }

// units holds what the spelling of a unit does not tell.
var units = map[string]Unit{
	SecPerOp:          {Label: "time/op", Wording: speed},
	CPUPerOp:          {Label: "CPU/op", Wording: uses("CPU")},
	DBCPUPerOp:        {Label: "DB CPU/op", Name: "database CPU/op", Wording: uses("database CPU")},
	BytesPerOp:        {Label: "bytes/op", Name: "allocated/op", Counted: true, Wording: Wording{"allocates", "more", "fewer", "bytes"}},
	AllocsPerOp:       {Counted: true, Wording: Wording{"makes", "more", "fewer", "allocations"}},
	PeakBytes:         {Label: "peak memory", Name: "peak memory", Wording: uses("peak memory")},
	P50:               {Name: "p50 latency", Wording: has("p50 latency")},
	P99:               {Name: "p99 latency", Wording: has("p99 latency")},
	"body-B/op":       {Name: "body size"},
	"gc-cycles/op":    {Rare: "GCs"},
	"gc-pause-sec/op": {Name: "GC pauses/op"},
	OtherPausePerOp:   {Name: "other pauses/op", Wording: Wording{"spends", "more", "less", "time with the world stopped outside GC"}},
	"sched-p99-sec":   {Name: "p99 scheduler wait"},
}

// UnitOf describes any unit. One that is not listed is read from its spelling:
// "wait-sec/op" is a time, "heap-B" a size, and "MB/s" a rate.
func UnitOf(unit string) Unit {
	u := units[unit]
	u.Label = cmp.Or(u.Label, strings.Replace(unit, "-sec", "", 1))
	counts, _, _ := strings.Cut(unit, "/")
	switch counts[strings.LastIndex(counts, "-")+1:] {
	case "sec":
		u.Quantity = Seconds
	case "B", "bytes":
		u.Quantity = Bytes
	}
	if u.HigherIsBetter = strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec"); u.HigherIsBetter {
		u.Wording = speed
	}
	u.Wording = cmp.Or(u.Wording, has(unit))
	return u
}

// SortUnits puts the familiar units first, and the others in alphabetical order.
func SortUnits(list []string) {
	// In reverse order, so that an unlisted unit, at index -1, sorts last.
	familiar := []string{AllocsPerOp, BytesPerOp, DBCPUPerOp, CPUPerOp, P99, P50, SecPerOp}
	slices.SortFunc(list, func(a, b string) int {
		return cmp.Or(cmp.Compare(slices.Index(familiar, b), slices.Index(familiar, a)), cmp.Compare(a, b))
	})
}
