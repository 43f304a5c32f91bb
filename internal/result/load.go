package result

// Load is the outcome of loading one set of targets. After a search for the
// highest rate it describes the best step, and Search holds all of them.
type Load struct {
	// Seconds runs from the start to the last response.
	Seconds float64 `json:"seconds"`
	// Rate is successful requests a second.
	Rate float64 `json:"rate"`
	// BodyBytes counts response bodies as they arrived, without chunk framing.
	BodyBytes int64    `json:"body_bytes"`
	Requests  Requests `json:"requests"`
	// A finished request counts under Status or, if its response was
	// incomplete, under Errors, by class.
	Status map[string]int64 `json:"status"`
	Errors map[string]int64 `json:"errors"`
	// ErrorExamples holds one message for each class in Errors.
	ErrorExamples map[string]string `json:"error_examples,omitempty"`
	Samples       Samples           `json:"-"`
	// OnlyRedirects is true if every answer was a redirect that was not asked for.
	OnlyRedirects bool `json:"only_redirects,omitempty"`
	// CutUploads were answered with success, and ended by the server before they were all sent.
	CutUploads int64 `json:"cut_uploads,omitempty"`
	// Suspended is for how long twinlap was stopped. No other time includes it.
	Suspended float64 `json:"suspended,omitempty"`
	// BodyMismatches failed --expect-body. They count under Status and as failed.
	BodyMismatches int64 `json:"body_mismatches,omitempty"`
	// Retries are requests sent again because the server had closed their
	// connection. Reconnects are connections opened in place of earlier ones.
	Retries    int64 `json:"retries"`
	Reconnects int64 `json:"reconnects"`

	// Latency covers successful and timed-out requests, from the moment each
	// was due. FailureLatency covers the other failures, if there were any.
	Latency        Latency  `json:"latency"`
	FailureLatency *Latency `json:"failure_latency,omitempty"`
	// Percentiles is Latency's curve, in rising order from 0 to 100.
	Percentiles []Percentile `json:"percentiles,omitempty"`
	// Histogram holds Latency's samples in at most 20 adjacent buckets.
	Histogram []Bucket `json:"histogram,omitempty"`
	// Timeline has at most 240 points, however long the run.
	Timeline []Moment `json:"timeline,omitempty"`
	// Server is set with --debug.
	Server *Server `json:"server,omitempty"`

	Asked     Asked     `json:"asked"`
	Generator Generator `json:"generator"`
	// Targets is set when there are several. Past 100, the last sums the rest.
	// A journey has one for each step.
	Targets  []Target  `json:"targets,omitempty"`
	Journeys *Journeys `json:"journeys,omitempty"`
	Streams  *Streams  `json:"streams,omitempty"`
	Checks   []Check   `json:"checks,omitempty"`
	Search   *Search   `json:"find_max,omitempty"`
	Agents   []Agent   `json:"agents,omitempty"`
	// Incomplete is true when an agent was lost, and its last requests with it.
	Incomplete bool `json:"incomplete,omitempty"`
	// FullTable records that the user asked to see all of Percentiles.
	FullTable bool `json:"full_table,omitempty"`
}

// Samples holds the start of one failing response for each status. A response may
// hold anything, so they are never saved.
type Samples map[string]string

// Requests accounts for every request: Sent = OK + Failed + Unfinished.
type Requests struct {
	Sent       int64 `json:"sent"`
	OK         int64 `json:"ok"`
	Failed     int64 `json:"failed"`
	Unfinished int64 `json:"unfinished"`
	// Unsent were due in an open loop and never left.
	Unsent int64 `json:"unsent"`
}

// Latency summarises a histogram. Without samples, every field is nil.
type Latency struct {
	Mean *float64 `json:"mean"`
	P50  *float64 `json:"p50"`
	P75  *float64 `json:"p75"`
	P90  *float64 `json:"p90"`
	P95  *float64 `json:"p95"`
	P99  *float64 `json:"p99"`
	P999 *float64 `json:"p99.9"`
	Max  *float64 `json:"max"`
}

// Bucket counts the samples between two latencies. Widths grow geometrically.
type Bucket struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int64   `json:"count"`
}

// Moment describes the requests that ended in one stretch of a run.
type Moment struct {
	// At is the end of the stretch, counted from the start of the run.
	At float64 `json:"at"`
	// Rate, Failed and Bytes are successes, failures and body bytes a second.
	Rate   float64 `json:"rate"`
	Failed float64 `json:"failed"`
	Bytes  float64 `json:"bytes"`
	// P50 and P99 are good to 2%.
	P50 *float64 `json:"p50"`
	P99 *float64 `json:"p99"`
	ServerMoment
}

// Asked is the load that the user asked for.
type Asked struct {
	// Target is the first target's method and URL, without credentials.
	Target string `json:"target"`
	// Protocol is "HTTP/1.1" or "HTTP/2".
	Protocol    string `json:"protocol"`
	Connections int    `json:"connections"`
	// Pipeline is the most requests in flight on one connection.
	Pipeline int     `json:"pipeline"`
	Seconds  float64 `json:"seconds,omitempty"`
	Requests int64   `json:"requests,omitempty"`
	// Rate is zero in a closed loop. For a ramp it is the mean of RampFrom and RampTo.
	Rate     float64 `json:"rate,omitempty"`
	RampFrom float64 `json:"ramp_from,omitempty"`
	RampTo   float64 `json:"ramp_to,omitempty"`
	Timeout  float64 `json:"timeout"`
}

// Generator is what producing the load cost, and how well it kept time.
type Generator struct {
	Workers int `json:"workers"`
	// CPU is user and system time; CPUPerRequest is nil if nothing was sent.
	CPU           float64  `json:"cpu"`
	CPUPerRequest *float64 `json:"cpu_per_request"`
	// Busy is the fraction of their time that workers did not spend waiting.
	Busy float64 `json:"busy"`
	// Limited is true when the generator, not the server, set the pace.
	Limited bool `json:"limited"`
	// Lateness is how long after it could have left each request did leave.
	// It is set in an open loop, where Latency includes it.
	Lateness *Latency `json:"lateness,omitempty"`
}

// Target is the share of a run that went to one request of the list.
type Target struct {
	// Name is the method and URL, without credentials.
	Name      string  `json:"name"`
	OK        int64   `json:"ok"`
	Failed    int64   `json:"failed"`
	Rate      float64 `json:"rate"`
	BodyBytes int64   `json:"body_bytes"`
	Latency   Latency `json:"latency"`
}

// Check is the outcome of one --fail-on expression.
type Check struct {
	Expr   string `json:"expr"`
	Passed bool   `json:"passed"`
	// Value is what was measured, in Unit: "sec", "fraction", "count" or "1/sec".
	Value *float64 `json:"value"`
	Unit  string   `json:"unit"`
	// Reason is set when the check failed whatever Value is.
	Reason string `json:"reason,omitempty"`
}

// Search is the outcome of --find-max.
type Search struct {
	// Rate is the highest rate that passed, or nil if none did.
	Rate *float64 `json:"rate"`
	// Steps are in the order in which they ran.
	Steps []Step `json:"steps"`
}

// Step is one rate that a search tried.
type Step struct {
	Asked    float64  `json:"asked"`
	Rate     float64  `json:"rate"`
	Requests Requests `json:"requests"`
	Latency  Latency  `json:"latency"`
	Passed   bool     `json:"passed"`
	// Tripped names the checks that failed.
	Tripped []string `json:"tripped,omitempty"`
	// Limited is true when the generator, not the server, set the pace.
	Limited bool `json:"limited,omitempty"`
}

// Agent is the share of a run that one remote generator sent.
type Agent struct {
	Name      string    `json:"name"`
	Requests  Requests  `json:"requests"`
	Rate      float64   `json:"rate"`
	Latency   Latency   `json:"latency"`
	Generator Generator `json:"generator"`
	// Lost is true if it fell silent before the end.
	Lost bool `json:"lost,omitempty"`
}
