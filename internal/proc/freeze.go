package proc

import (
	"cmp"
	"slices"
	"time"
)

// Frozen describes a process that has been stopped.
type Frozen struct {
	// At is when it was told to stop, and Stopped when all its threads had.
	At, Stopped time.Time
	// running lists the threads that were on a CPU or waiting for one until then.
	running []int
	threads ThreadTimes
}

// ThreadTime is how long a thread has had a CPU, and has queued for one.
type ThreadTime struct{ Ran, Queued time.Duration }

// Busy reports whether any thread was seen to have work when it was frozen.
func (f Frozen) Busy() bool { return len(f.running) > 0 }

// Since gives each thread's times after an earlier freeze.
func (f Frozen) Since(earlier Frozen) []ThreadTime { return f.threads.Since(earlier.threads) }

// Rank sorts the running threads by CPU time since an earlier freeze, so that Thaw
// puts the busiest on the core that it is given.
func (f Frozen) Rank(earlier Frozen) {
	ran := func(id int) time.Duration { return f.threads[id].Ran - earlier.threads[id].Ran }
	slices.SortFunc(f.running, func(a, b int) int { return cmp.Compare(ran(b), ran(a)) })
}

// ThreadTimes holds the times of a process's threads, by their IDs.
type ThreadTimes map[int]ThreadTime

// Since gives each thread's times after an earlier reading.
func (t ThreadTimes) Since(earlier ThreadTimes) []ThreadTime {
	times := make([]ThreadTime, 0, len(t))
	for id, now := range t {
		before := earlier[id]
		times = append(times, ThreadTime{now.Ran - before.Ran, now.Queued - before.Queued})
	}
	return times
}

// Undisturbed is how long a slice's work would have taken with the machine to
// itself, where no thread has to queue for a CPU.
func Undisturbed(wall, cpu time.Duration, threads []ThreadTime, cpus int) time.Duration {
	var ran, wanted, busiest time.Duration
	for _, t := range threads {
		// A thread that ran under a tenth of the slice only woke to be thawed and frozen.
		if t.Ran*10 >= min(wall, cpu) {
			ran, wanted, busiest = ran+t.Ran, wanted+max(t.Ran, min(t.Ran+t.Queued, wall)), max(busiest, t.Ran)
		}
	}
	if ran > 0 {
		wall = time.Duration(float64(wall) * float64(ran) / float64(wanted))
	}
	// Work that never waits always has one thread running, and cannot have more
	// than one on each CPU.
	return min(max(wall, busiest, cpu/time.Duration(cpus)), cpu)
}
