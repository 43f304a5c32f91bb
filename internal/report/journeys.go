package report

import (
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// yield is what a run is judged by: its journeys, its events, or else its requests.
type yield struct {
	// noun is plural. timed goes before "p50", as in "first event p50".
	noun, timed string
	rate        float64
	latency     result.Latency
}

func yieldOf(l *result.Load) yield {
	switch {
	case l.Journeys != nil:
		return yield{"journeys", "", l.Journeys.Rate, l.Journeys.Latency}
	case l.Streams != nil:
		return yield{"events", "first event ", l.Streams.Rate, l.Streams.FirstEvent}
	}
	return yield{"requests", "", l.Rate, l.Latency}
}

// stateJourneys adds the facts of a run of journeys, or of streams.
func stateJourneys(b *section, l *result.Load) {
	if j := l.Journeys; j != nil {
		stateCounts(b, "Journeys", "begun", j.Requests)
		for _, reason := range slices.Sorted(maps.Keys(j.Failures)) {
			b.state("Failed", Count(j.Failures[reason])+" at "+reason, bad)
		}
	}
	if s := l.Streams; s != nil {
		b.state("Events", joinSome("; ", Count(s.Events), counted(s.Cut, "of the streams still flowed at the end")), plain)
	}
}

func stateCounts(b *section, title, sent string, r result.Requests) {
	b.state(title, joinSome(", ", Count(r.Sent)+" "+sent, Count(r.OK)+" ok", Count(r.Failed)+" failed",
		counted(r.Unfinished, "unfinished"), counted(r.Unsent, "never "+sent)), badIf(r.Failed+r.Unsent > 0))
}

// addLatencies calls add for each latency table row of successful requests, journeys or streams.
func addLatencies(l *result.Load, add func(name string, latency *result.Latency)) {
	switch {
	case l.Journeys != nil:
		add("Journey", &l.Journeys.Latency)
		add("Request", &l.Latency)
	case l.Streams != nil:
		add("First", &l.Streams.FirstEvent)
		add("Gap", &l.Streams.Gaps)
		add("Whole", &l.Streams.Length)
	default:
		add("Latency", &l.Latency)
	}
}
