package load

import "time"

// UpTo counts, for each of some rising bounds, the samples that do not exceed it.
func (h *Histogram) UpTo(bounds []time.Duration) []int64 {
	counts, i := make([]int64, len(bounds)), 0
	for bucket, n := range h.filled() {
		// Not valueOf, which moves with min and max: a count must never fall.
		for i < len(bounds) && middleOf(bucket) > int64(bounds[i]) {
			i++
		}
		if i < len(bounds) {
			counts[i] += n
		}
	}
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
	return counts
}

// Seconds is the sum of all samples.
func (h *Histogram) Seconds() float64 { return h.sum / float64(time.Second) }

// TargetNames names Tally.Targets as a result does, without secrets.
func (p Plan) TargetNames() []string {
	names, _ := p.groups()
	return names
}
