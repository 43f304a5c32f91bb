package main

import (
	"io"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
)

// A variant is a way to look at the heap, and the route that does so on every request.
type variant struct {
	name  string
	route string
	watch func() error
	// numbers makes the response from a source of random numbers in [0, 1).
	numbers func(w io.Writer, size int, random func() float64) error
}

// variants lists the control first.
var variants = []variant{
	{"control", "/readMem0/", func() error { return nil }, writeNumbers},
	{"memstats", "/readMem1/", readMemStats, writeNumbers},
	{"text-profile", "/readMem2/", writeTextProfile, writeNumbers},
	{"proto-profile", "/readMem3/", writeProtoProfile, writeNumbers},
	{"metrics", "/readMem4/", readAllMetrics, writeNumbers},
	{"tuned", "/tuned/", readHeapMetrics, writeNumbersTuned},
}

// readMemStats stops the world.
func readMemStats() error {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return nil
}

// writeTextProfile stops the world too: debug=1 calls runtime.ReadMemStats.
func writeTextProfile() error {
	return pprof.Lookup("heap").WriteTo(io.Discard, 1)
}

// writeProtoProfile writes the compressed form that go tool pprof fetches.
func writeProtoProfile() error {
	return pprof.Lookup("heap").WriteTo(io.Discard, 0)
}

// readAllMetrics reads everything that the runtime offers, histograms included.
func readAllMetrics() error {
	all := metrics.All()
	samples := make([]metrics.Sample, len(all))
	for i := range all {
		samples[i].Name = all[i].Name
	}
	metrics.Read(samples)
	return nil
}
