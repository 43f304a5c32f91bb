package gobench

import (
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// sightings counts looks at a running benchmark's threads, by how many of them
// could run: none, one, more.
type sightings [3]int

func (s sightings) looks() int { return s[0] + s[1] + s[2] }

func (s sightings) parallel() bool { return s[2]*2 > s.looks() }

// serial allows for the runtime's own threads, which wake often but do little.
// How little, the CPU time shows, unless the machine was busy.
func (s sightings) serial(t *timing) bool {
	several, cores := float64(s[2])/float64(s.looks()), float64(t.cpu)/float64(t.wall)
	return several <= 0.05 || several <= 0.25 && cores > 0.9 && cores < 1.02
}

// waits allows for a stray look between two threads that hand over to each
// other, by asking the CPU time to agree unless the case is plain.
func (s sightings) waits(t *timing) bool {
	share := float64(s[0]) / float64(max(1, s.looks()))
	return s[0] >= 2 && share > 0.01 && float64(t.cpu) < 0.99*float64(t.wall) || s[0] >= 5 && share > 0.25
}

// watch makes a call without slicing it, and looks at its threads meanwhile.
func (s *session) watch(c call) (*timing, sightings, error) {
	const interval = 250 * time.Microsecond // 200 looks in a short run
	var looks [][]int
	var before proc.ThreadTimes
	t, err := s.completeWhile(c, func() {
		before = s.ThreadTimes()
		for start := time.Now(); !s.speaksWithin(interval) && time.Since(start) < 4*longRun; {
			runnable := s.Runnable()
			if len(runnable) == 0 {
				// The work may have passed to a thread that was looked at already.
				runnable = s.Runnable()
			}
			looks = append(looks, runnable)
		}
	})
	return t, count(looks, bystanders(before, s.ThreadTimes())), err
}

// bystanders are the threads that did next to nothing between two readings, like
// the runtime's monitor. On a busy machine they queue so long for each moment of
// work that a serial benchmark would look parallel.
func bystanders(before, after proc.ThreadTimes) (ids []int) {
	var all, theirs time.Duration
	for _, t := range after.Since(before) {
		all += t.Ran
	}
	for id, t := range after {
		if ran := t.Ran - before[id].Ran; ran < all/10 {
			ids, theirs = append(ids, id), theirs+ran
		}
	}
	if theirs > all/10 {
		return nil // many threads share the work
	}
	return ids
}

func count(looks [][]int, bystanders []int) (seen sightings) {
	for _, runnable := range looks {
		busy := min(len(runnable), 1)
		workers := slices.DeleteFunc(runnable, func(id int) bool { return slices.Contains(bystanders, id) })
		seen[min(max(len(workers), busy), len(seen)-1)]++
	}
	return seen
}
