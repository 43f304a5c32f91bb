package load

import "github.com/twinlap/twinlap/internal/result"

// Garbage and bursts come and go, and a leak does not. So a run is cut into parts,
// and a quantity keeps growing if its low point rises from each part to the next,
// to the end and without slowing much.
const (
	// The first part is left out, as warm-up.
	parts          = 8
	fewestReadings = 4 * parts
	// With manyReadings, a part's lowest reading is within about 2% of the heap just after a collection.
	manyReadings = 60 * parts
	// fewestLows can show a rise and whether it slows.
	fewestLows = 3
	// A rise that begins late must have this many lows, which span half the run.
	lateLows = 5
	// A rise in every part counts from leastRise. One that fewer lows show
	// comes about more easily by chance, and must be large.
	leastRise, largeRise = 0.05, 0.5
	// keptUp is the share of its pace that a rise must still have, in its second half and
	// in its last step. A warm-up that approaches its level falls short of it.
	keptUp = 0.6
	// wentOn is the same for the heap since its last collection, and higher since that holds garbage too.
	wentOn = 0.8
	// Smaller rises are the runtime's ordinary noise. The heap's is half of the smallest heap goal.
	leastHeapRise, leastGoroutineRise = 2 << 20, 10

	tooFewReadings = "too few readings"
)

// low is the least value in one part of a run, and when it was read, in seconds.
type low struct{ at, value float64 }

// lows skips the parts in which value is always zero.
func (t *timeline) lows(value func(*serverStretch) float64) (lows []low) {
	for part := 1; part < parts; part++ {
		var least low
		for i := part * len(t.stretches) / parts; i < (part+1)*len(t.stretches)/parts; i++ {
			if v := value(&t.stretches[i].server); v > 0 && (least.value == 0 || v < least.value) {
				least = low{float64(i) * t.width().Seconds(), v}
			}
		}
		if least.value > 0 {
			lows = append(lows, least)
		}
	}
	return lows
}

func (t *timeline) seconds() float64 { return float64(t.ticks) * TickLength.Seconds() }

// rise returns the end of lows that keeps growing, or nil.
func (t *timeline) rise(lows []low, least float64) []low {
	first := max(len(lows)-1, 0)
	for first > 0 && lows[first-1].value < lows[first].value {
		first--
	}
	run := lows[first:]
	if len(run) < max(fewestLows, min(len(lows), lateLows)) {
		return nil
	}
	share := largeRise
	if len(run) == parts-1 {
		share = leastRise
	}
	from, before, to := run[0], run[len(run)-2], run[len(run)-1]
	// The lows of two parts may lie side by side, and then say nothing of the pace.
	lastStep := max(to.at-before.at, t.seconds()/parts)
	slowed := pace(run[len(run)/2:]) < keptUp*pace(run[:len(run)/2+1])
	stopped := to.value-before.value < keptUp*pace(run)*lastStep
	if to.value-from.value < max(least, share*from.value) || slowed || stopped {
		return nil
	}
	return run
}

// risen reports whether the last low is clearly above the first.
func risen(lows []low, least float64) bool {
	return len(lows) > 1 && lows[len(lows)-1].value-lows[0].value >= max(least, leastRise*lows[0].value)
}

func pace(run []low) float64 {
	from, to := run[0], run[len(run)-1]
	return (to.value - from.value) / (to.at - from.at)
}

func growthOf(run []low) *result.Growth {
	if run == nil {
		return nil
	}
	from, to := run[0], run[len(run)-1]
	return &result.Growth{From: from.value, To: to.value, Since: from.at, Until: to.at}
}

func (t *timeline) goroutineGrowth() (growth *result.Growth, unjudged string) {
	lows := t.lows(func(s *serverStretch) float64 { return s.leastGoroutines })
	if len(lows) < fewestLows {
		return nil, tooFewReadings
	}
	return growthOf(t.rise(lows, leastGoroutineRise)), ""
}

// heapGrowth uses only readings that follow a collection, since every heap grows between collections.
func (t *timeline) heapGrowth() (growth *result.Growth, unjudged string) {
	floors := t.lows(func(s *serverStretch) float64 { return s.floor })
	if len(floors) < fewestLows {
		return nil, "too few collections"
	}
	// A floor includes the garbage made since its collection, so it is reliable only with many
	// readings. The heap goal includes none, but stands still at GOMEMLIMIT and moves with GOGC.
	goals := t.lows(func(s *serverStretch) float64 { return s.goal })
	var run []low
	if !risen(goals, 0) || t.server.Heap.Readings >= manyReadings {
		run = t.rise(floors, leastHeapRise)
	}
	if n := len(t.rise(goals, leastHeapRise)); run == nil && n > 0 {
		if same := floors[max(len(floors)-n, 0):]; risen(same, leastHeapRise) {
			run = same
		}
	}
	if run == nil {
		return nil, ""
	}
	// A leak makes collections rarer, so the last may be long ago. The heap must have gone on since.
	last := run[len(run)-1]
	if ago := t.seconds() - last.at; ago > 2*t.seconds()/parts && *t.server.Heap.Last < last.value+wentOn*pace(run)*ago {
		return nil, ""
	}
	return growthOf(run), ""
}
