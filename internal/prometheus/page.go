package prometheus

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twinlap/twinlap/internal/load"
)

// page lists the metrics. A label holds only what a saved run would.
func (m *Metrics) page() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	var p page
	for _, t := range m.totals {
		p.total(t)
	}
	if s := m.server; s != nil && s.Heap.Last != nil {
		p.gauge("twinlap_server_heap_bytes", "The server's heap when it was last read, garbage included.", *s.Heap.Last)
		p.counter("twinlap_server_collections_total", "The server's garbage collections during the run.", "", float64(s.Collections))
	}
	if s := m.server; s != nil && s.Goroutines.Last != nil {
		p.gauge("twinlap_server_goroutines", "The server's goroutines when they were last read.", *s.Goroutines.Last)
	}
	return p.bytes()
}

func (p *page) total(t *total) {
	l := t.labels
	p.counter("twinlap_sent_total", "Requests that left.", l, float64(t.Sent))
	p.counter("twinlap_unsent_total", "Requests that were due at a fixed rate, and never left.", l, float64(t.Unsent))
	p.outcomes("twinlap_", l, &t.Outcomes)
	for _, status := range slices.Sorted(maps.Keys(t.Status)) {
		p.counter("twinlap_responses_total", "Complete responses, by status.", l.with("status", strconv.Itoa(status)), float64(t.Status[status]))
	}
	for _, class := range slices.Sorted(maps.Keys(t.Errors)) {
		p.counter("twinlap_errors_total", "Requests without a complete response, by class of error.", l.with("class", class), float64(t.Errors[class].Count))
	}
	p.counter("twinlap_generator_cpu_seconds_total", "CPU time that sending took.", l, t.CPU.Seconds())
	for i, name := range t.targets {
		// Two names may be alike once their secrets are out.
		p.outcomes("twinlap_target_", l.with("number", strconv.Itoa(i+1)).with("target", name), &t.Targets[i])
	}
}

func (p *page) outcomes(prefix string, l labels, o *load.Outcomes) {
	const ended = "Requests that ended, by outcome."
	p.counter(prefix+"requests_total", ended, l.with("outcome", "ok"), float64(o.OK))
	p.counter(prefix+"requests_total", ended, l.with("outcome", "failed"), float64(o.Failed))
	p.counter(prefix+"body_bytes_total", "Response bodies, as they arrived.", l, float64(o.BodyBytes))
	p.histogram(prefix+"latency_seconds", "Latency of successful and timed-out requests, from when each was due.", l, &o.Latency)
}
