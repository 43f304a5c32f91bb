package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
)

// heapSamples is what a dashboard shows of the heap. The lock lets every
// reading reuse it; metrics.Read takes a global lock in any case.
var (
	heapMutex   sync.Mutex
	heapSamples = []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/objects:objects"},
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/gc/cycles/total:gc-cycles"},
	}
)

// readHeapMetrics asks only for what it needs, and does not stop the world.
func readHeapMetrics() error {
	heapMutex.Lock()
	defer heapMutex.Unlock()
	metrics.Read(heapSamples)
	for _, sample := range heapSamples {
		if sample.Value.Kind() == metrics.KindBad {
			return fmt.Errorf("this Go release has no metric %s", sample.Name)
		}
	}
	return nil
}

// scratch is the memory that one response needs. All responses of a server have
// one size, so the pool needs no limit on what it retains.
type scratch struct {
	drawn, sorted []float64
	starts        []int
	body          []byte
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// writeNumbersTuned writes the same bytes as writeNumbers without allocating.
func writeNumbersTuned(w io.Writer, size int, random func() float64) error {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)

	s.drawn = s.drawn[:0]
	for range size {
		s.drawn = append(s.drawn, random())
	}
	s.sort()
	if err := s.encode(); err != nil {
		return err
	}
	_, err := w.Write(s.body)
	return err
}

// sort takes linear time, since the numbers are spread evenly over [0, 1). It
// deals them into as many buckets as there are numbers, which leaves each one
// a step or two from its place, and an insertion sort does the rest.
func (s *scratch) sort() {
	n := len(s.drawn)
	bucket := func(x float64) int { return int(x * float64(n)) }

	starts := slices.Grow(s.starts[:0], n+1)[:n+1]
	clear(starts)
	for _, x := range s.drawn {
		starts[bucket(x)+1]++
	}
	for i := range n {
		starts[i+1] += starts[i]
	}
	sorted := slices.Grow(s.sorted[:0], n)[:n]
	for _, x := range s.drawn {
		sorted[starts[bucket(x)]] = x
		starts[bucket(x)]++
	}
	for i, x := range sorted {
		for ; i > 0 && sorted[i-1] > x; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = x
	}
	s.starts, s.sorted = starts, sorted
}

func (s *scratch) encode() error {
	body := s.body[:0]
	body = append(body, '[')
	for i, x := range s.sorted {
		if i > 0 {
			body = append(body, ',')
		}
		if x >= 1e-6 {
			body = strconv.AppendFloat(body, x, 'f', -1, 64)
			continue
		}
		// encoding/json writes an exponent here, in a style of its own.
		tiny, err := json.Marshal(x)
		if err != nil {
			return err
		}
		body = append(body, tiny...)
	}
	body = append(body, "]\n"...)
	s.body = body
	return nil
}
