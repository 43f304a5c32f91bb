package load

import (
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/result"
)

// Tally counts what happened to requests. Tallies of different workers,
// machines or stretches of time add up exactly. The zero value is empty.
type Tally struct {
	// A request counts as Sent when it leaves and as OK or Failed when it ends,
	// which may be in a later Snapshot.
	Sent   int64 `json:"sent,omitempty"`
	Unsent int64 `json:"unsent,omitempty"`
	Outcomes

	BodyMismatches int64 `json:"body_mismatches,omitempty"`
	Retries        int64 `json:"retries,omitempty"`
	Reconnects     int64 `json:"reconnects,omitempty"`
	CutUploads     int64 `json:"cut_uploads,omitempty"`

	Status map[int]int64      `json:"status,omitempty"`
	Errors map[string]Failure `json:"errors,omitempty"`
	// Samples holds the start of a failing response for each status, secrets and all.
	Samples map[string]string `json:"samples,omitempty"`
	// ContentTypes counts responses by media type, if Options ask for it: in lower
	// case, without parameters, "" for none, and "other" once there are too many.
	ContentTypes map[string]int64 `json:"content_types,omitempty"`

	// FailureLatency holds the requests that Latency does not.
	FailureLatency Histogram `json:"failure_latency"`
	// Lateness holds the generator's own delays in an open loop.
	Lateness Histogram `json:"lateness"`
	// Targets is filled for a plan with several, in the order of their first use, or for each step.
	Targets  []Outcomes   `json:"targets,omitempty"`
	Journeys JourneyTally `json:"journeys,omitzero"`
	Streams  StreamTally  `json:"streams,omitzero"`

	// CPU is the time that this whole process used. Worked is the time for
	// which workers ran, summed over them, and Waited the part they sat idle.
	CPU    time.Duration `json:"cpu,omitempty"`
	Worked time.Duration `json:"worked,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`
	// Suspended is for how long the generator was stopped.
	Suspended time.Duration `json:"suspended,omitempty"`
}

// Failure counts one class of error.
type Failure struct {
	Count   int64  `json:"count"`
	Example string `json:"example"`
}

// Outcomes is what is counted both for a whole plan and for each target.
type Outcomes struct {
	OK        int64 `json:"ok,omitempty"`
	Failed    int64 `json:"failed,omitempty"`
	BodyBytes int64 `json:"body_bytes,omitempty"`
	// Latency holds successful and timed-out requests.
	Latency Histogram `json:"latency"`
}

// add counts a request that has ended. sampled says whether it goes into Latency.
func (o *Outcomes) add(bodyBytes int64, latency time.Duration, ok, sampled bool) {
	o.BodyBytes += bodyBytes
	if ok {
		o.OK++
	} else {
		o.Failed++
	}
	if sampled {
		o.Latency.Record(latency)
	}
}

// counts gives the totals for a result. What was sent and has not ended is unfinished.
func (o *Outcomes) counts(sent, unsent int64) result.Requests {
	return result.Requests{Sent: sent, OK: o.OK, Failed: o.Failed, Unfinished: sent - o.OK - o.Failed, Unsent: unsent}
}

func (o *Outcomes) merge(other *Outcomes) {
	o.OK += other.OK
	o.Failed += other.Failed
	o.BodyBytes += other.BodyBytes
	o.Latency.Merge(&other.Latency)
}

func (o *Outcomes) reset() {
	o.Latency.Reset()
	*o = Outcomes{Latency: o.Latency}
}

// Merge adds other to t.
func (t *Tally) Merge(other *Tally) {
	t.Sent += other.Sent
	t.Unsent += other.Unsent
	t.merge(&other.Outcomes)
	t.BodyMismatches += other.BodyMismatches
	t.Retries += other.Retries
	t.Reconnects += other.Reconnects
	t.CutUploads += other.CutUploads
	t.Suspended += other.Suspended
	t.CPU += other.CPU
	t.Worked += other.Worked
	t.Waited += other.Waited
	for status, n := range other.Status {
		t.addStatus(status, n)
	}
	for name, n := range other.ContentTypes {
		t.addContentType(name, n)
	}
	for class, f := range other.Errors {
		t.addFailure(class, f)
	}
	for kind, body := range other.Samples {
		t.addSample(kind, body)
	}
	t.FailureLatency.Merge(&other.FailureLatency)
	t.Lateness.Merge(&other.Lateness)
	t.Journeys.merge(&other.Journeys)
	t.Streams.merge(&other.Streams)
	for i := range other.Targets {
		t.target(i).merge(&other.Targets[i])
	}
}

// Reset empties the tally and keeps its storage.
func (t *Tally) Reset() {
	clear(t.Status)
	clear(t.Errors)
	clear(t.ContentTypes)
	t.reset()
	t.FailureLatency.Reset()
	t.Lateness.Reset()
	t.Journeys.reset()
	t.Streams.reset()
	for i := range t.Targets {
		t.Targets[i].reset()
	}
	*t = Tally{
		Status: t.Status, Errors: t.Errors, ContentTypes: t.ContentTypes, Targets: t.Targets,
		Outcomes: t.Outcomes, FailureLatency: t.FailureLatency, Lateness: t.Lateness, Journeys: t.Journeys, Streams: t.Streams,
	}
}

// Busy is the fraction of their time that workers did not spend waiting for
// the server or the clock. Time in which they were denied a core counts as busy.
func (t *Tally) Busy() float64 {
	if t.Worked <= 0 {
		return 0
	}
	return max(0, 1-float64(t.Waited)/float64(t.Worked))
}

// Limited reports whether the generator, not the server, set the pace.
func (t *Tally) Limited() bool {
	// Even a worker that never sleeps spends a few percent asking for events.
	const saturated = 0.9
	return t.Busy() > saturated
}

func (t *Tally) addStatus(status int, n int64) {
	if t.Status == nil {
		t.Status = map[int]int64{}
	}
	t.Status[status] += n
}

func (t *Tally) addContentType(name string, n int64) {
	if t.ContentTypes == nil {
		t.ContentTypes = map[string]int64{}
	}
	if _, seen := t.ContentTypes[name]; !seen && len(t.ContentTypes) >= media.Most {
		name = media.Other
	}
	t.ContentTypes[name] += n
}

func (t *Tally) addFailure(class string, f Failure) {
	if t.Errors == nil {
		t.Errors = map[string]Failure{}
	}
	if old, ok := t.Errors[class]; ok {
		f = Failure{old.Count + f.Count, old.Example}
	}
	t.Errors[class] = f
}

func (t *Tally) addSample(kind, body string) {
	if t.Samples == nil {
		t.Samples = map[string]string{}
	}
	if _, have := t.Samples[kind]; !have && len(t.Samples) < maxSamples {
		t.Samples[kind] = body
	}
}

// SafeSamples returns the samples without secrets.
func (t *Tally) SafeSamples() result.Samples {
	safe := result.Samples{}
	for kind, body := range t.Samples {
		if len(body) >= maxSample { // half a secret would not be recognised
			body = body[:strings.LastIndexAny(body, " \n,>")+1]
		}
		safe[kind] = strings.Join(strings.Fields(redact.Response(body)), " ")
	}
	return safe
}

// Redirects is the share of responses that point elsewhere.
func (t *Tally) Redirects() float64 {
	var redirects, all int64
	for status, n := range t.Status {
		if all += n; slices.Contains([]int{301, 302, 303, 307, 308}, status) {
			redirects += n
		}
	}
	return float64(redirects) / float64(max(1, all))
}

func (t *Tally) target(i int) *Outcomes {
	for len(t.Targets) <= i {
		t.Targets = append(t.Targets, Outcomes{})
	}
	return &t.Targets[i]
}

// TickLength is the stretch of a run that one Snapshot covers: short enough for
// a live display, long enough to cost nothing.
const TickLength = 250 * time.Millisecond

// Snapshot is what happened during one tick of a run, and in no other.
type Snapshot struct {
	// Tick counts from 0.
	Tick int `json:"tick"`
	// Workers is how many took part. Last is when the latest request ended,
	// from the start of the run, or zero if none has.
	Workers int           `json:"workers"`
	Last    time.Duration `json:"last"`
	Tally
}
