package execbench

import (
	"time"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// variant is one command on one side, and what its runs have shown.
type variant struct {
	*side
	name    string
	index   int
	command command
	// path is the executable of the current link layout.
	path string

	// wall and cpu are the least that a whole run has taken.
	wall, cpu time.Duration
	// last is its latest run. varies is set once two runs have printed different things.
	last   measure
	varies bool
	// left counts those of all its runs that left a process behind.
	runs, left int
	// sliced adds up its sliced runs.
	sliced sliceTotals
}

func newVariant(name, line string, s *side) *variant {
	return &variant{side: s, name: name, command: parseCommand(line, s.Args, s.Env)}
}

func (v *variant) note(m measure) {
	v.varies = v.varies || v.runs > 0 && m.stdout != v.last.stdout
	v.last = m
	if v.runs++; m.Left {
		v.left++
	}
}

// noteAlone is note for a run that was not sliced.
func (v *variant) noteAlone(m measure) {
	if v.runs == 0 {
		v.wall, v.cpu = m.Wall(), m.CPU
	}
	v.wall, v.cpu = min(v.wall, m.Wall()), min(v.cpu, m.CPU)
	v.note(m)
}

// parallel reports whether its first thread may have queued behind others of its own.
func (m measure) parallel() bool {
	const runtimeThreads = 1.1 // a little goes to those of any Go program
	return !m.Lone || float64(m.CPU) > runtimeThreads*float64(m.Wall()-m.Queued)
}

// costs leaves out what is not known.
func (m measure) costs() map[string]float64 {
	costs := map[string]float64{result.SecPerOp: m.Wall().Seconds(), result.CPUPerOp: m.CPU.Seconds()}
	if m.Peak > 0 {
		costs[result.PeakBytes] = float64(m.Peak)
	}
	if m.counts.Processes > 0 {
		costs[result.AllocsPerOp], costs[result.BytesPerOp] = float64(m.counts.Allocs), float64(m.counts.Bytes)
	}
	if m.hasDB {
		costs[result.DBCPUPerOp] = m.db.Seconds()
	}
	return costs
}

// average gives the mean of each unit that all the whole runs have. Time spent queueing
// stays in, since it may be behind the command's own threads; it only lowers the weight.
func average(runs []measure) compare.Sample {
	sums, counts := map[string]float64{}, map[string]int{}
	var queued, wall time.Duration
	for _, m := range runs {
		queued, wall = queued+m.Queued, wall+m.Wall()
		for unit, cost := range m.costs() {
			sums[unit] += cost
			counts[unit]++
		}
	}
	sample := compare.Sample{Costs: map[string]float64{}, Lost: float64(queued) / float64(max(wall, 1))}
	for unit, sum := range sums {
		if counts[unit] == len(runs) {
			sample.Costs[unit] = sum / float64(len(runs))
		}
	}
	return sample
}
