package result

// Load is the outcome of loading one set of targets.
type Load struct {
	// Seconds runs from the start to the last response.
	Seconds float64 `json:"seconds"`
	// Rate is successful requests a second.
	Rate      float64          `json:"rate"`
	BodyBytes int64            `json:"body_bytes"`
	Requests  Requests         `json:"requests"`
	Status    map[string]int64 `json:"status"`
	Errors    map[string]int64 `json:"errors"`
	Latency   Latency          `json:"latency"`
}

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
