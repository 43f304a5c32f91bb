package result

import (
	"cmp"
	"slices"
	"strings"
)

// Level says what kind of thing was compared.
type Level string

// The levels.
const (
	Bench Level = "bench"
	HTTP  Level = "http"
	Exec  Level = "exec"
	// Journey and Stream are HTTP, where an op is not one request.
	Journey Level = "journey"
	Stream  Level = "stream"
)

// Subject describes a level to its readers. It is all that a report knows of one.
type Subject struct {
	// Title heads a table of cases. Where they belong to a package, its path
	// does, followed by AfterPackage.
	Title, AfterPackage string
	// AfterCase tells a case from the benchmark of the same name, in a study that has both.
	AfterCase string
	// Case and Op are what a case and an op are called.
	Case, Op string
	// Throughput shows sec/op as ops a second.
	Throughput bool
	// Process is true where whole processes are measured. Their many metrics are
	// shown even for a single pair, and under their full names.
	Process bool
	// columns stand beside the primary metric. The last is the first to give way.
	columns []string
}

var subjects = map[Level]Subject{
	Bench:   {Title: "Benchmarks", Case: "benchmark", Op: "op", columns: []string{AllocsPerOp, BytesPerOp}},
	HTTP:    served("endpoint", "req"),
	Journey: served("journey", "journey"),
	Stream:  served("stream", "event"),
	Exec: {
		Title: "Commands", AfterCase: "as a command", Case: "command", Op: "run",
		Process: true, columns: []string{CPUPerOp, PeakBytes, AllocsPerOp, BytesPerOp},
	},
}

func served(what, op string) Subject {
	return Subject{
		Title: "Under HTTP load", AfterPackage: "under HTTP load", AfterCase: "under load", Case: what, Op: op,
		Throughput: true, Process: true, columns: []string{CPUPerOp, DBCPUPerOp, P50, P99, AllocsPerOp, PeakBytes},
	}
}

// Subject describes any level, also one that a later release saved.
func (l Level) Subject() Subject {
	if s, ok := subjects[cmp.Or(l, Bench)]; ok {
		return s
	}
	return Subject{
		Title: string(l), AfterCase: "in " + string(l), Case: "case", Op: "op",
		Process: true, columns: []string{CPUPerOp, PeakBytes, AllocsPerOp, BytesPerOp},
	}
}

// Columns lists the units that a table shows beside the primary one, where they were measured.
func (l Level) Columns(primary string) []string {
	return slices.DeleteFunc(slices.Clone(l.Subject().columns), func(unit string) bool {
		// In a closed loop the median latency only restates the throughput.
		return unit == primary || unit == P50 && primary == SecPerOp
	})
}

// Label names a unit at this level: "CPU/req".
func (l Level) Label(unit string) string { return l.perOp(UnitOf(unit).Label) }

// Name is the unit in words, where this level has any: "allocated/req".
func (l Level) Name(unit string) string {
	if !l.Subject().Process {
		return ""
	}
	return l.perOp(UnitOf(unit).Name)
}

func (l Level) perOp(label string) string {
	if what, ok := strings.CutSuffix(label, "/op"); ok {
		return what + "/" + l.Subject().Op
	}
	return label
}
