package result

// Journeys counts the walks through a journey, as Load.Requests does their requests.
type Journeys struct {
	Requests
	// Rate is successful journeys a second.
	Rate float64 `json:"rate"`
	// Latency covers successful and timed-out journeys, without their delays.
	Latency Latency `json:"latency"`
	// Failures counts them by file, line and reason.
	Failures map[string]int64 `json:"failures,omitempty"`
}

// Paced gives the counts, the rate and the name of what -n and --rate count.
func (l *Load) Paced() (counts Requests, rate float64, noun string) {
	if j := l.Journeys; j != nil {
		return j.Requests, j.Rate, "journey"
	}
	return l.Requests, l.Rate, "request"
}

// Streams describes the events of responses that were read as streams.
type Streams struct {
	Events int64 `json:"events"`
	// Rate is events a second, over all streams.
	Rate float64 `json:"rate"`
	// Cut streams were healthy when the run ended. They count as ok.
	Cut int64 `json:"cut"`
	// FirstEvent runs from the moment a request was due. Gaps are between the events of
	// one stream. Length covers the streams that the server ended.
	FirstEvent Latency `json:"first_event"`
	Gaps       Latency `json:"gaps"`
	Length     Latency `json:"length"`
}
