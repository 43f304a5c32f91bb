// Package fleet has agents on other machines send one plan's load, over NATS.
//
// Agents are instances of a NATS service. A Coordinator finds them, and then
// keeps sending each an order that says all it should now be doing. Every order
// renews the coordinator's lease on the agent, and is answered with a status.
// An agent's snapshots form one stream of bytes, of which an order says how
// many have arrived. So any message may be lost, repeated or late.
package fleet

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/twinlap/twinlap/internal/load"
)

const (
	serviceName = "twinlap"
	// protocolVersion tells apart builds that carry no version of their own.
	protocolVersion = "1.1.0"
	// The keys of the service's metadata.
	nameKey, versionKey = "name", "twinlap"

	// leaseLength is how long an agent goes on without an order. Load must stop
	// within 3 s of losing the coordinator, and this leaves a second to spare.
	leaseLength = 2 * time.Second

	// MaxAgents bounds what a coordinator, or a plan, can make either side hold.
	MaxAgents = 1000
	// maxPlan bounds an encoded assignment.
	maxPlan = 8 << 20
	// maxBacklog bounds the snapshots that are on their way from one agent. The
	// largest, with a hundred targets at full speed, are a few megabytes each.
	maxBacklog = 64 << 20
)

func agentSubject(id string) string { return "twinlap.agent." + id }

// planSubject reaches all agents under one lease, so that a plan is uploaded once.
func planSubject(lease string) string { return "twinlap.plan." + lease }

// assignment is one run. Each agent takes the part that matches its place in Agents.
type assignment struct {
	Agents []string  `json:"agents"`
	Plan   load.Plan `json:"plan"`
}

type order struct {
	// Lease is chosen by the coordinator, and never used again once given up.
	Lease string `json:"lease"`
	// Sent is on the coordinator's clock, and comes back in the status.
	Sent time.Duration `json:"sent"`
	// Claim asks for the lease, in order to load these addresses.
	Claim   []string `json:"claim,omitempty"`
	Release bool     `json:"release,omitempty"`

	// The rest applies to this run alone. A lease's runs count from 1.
	Run int `json:"run,omitempty"`
	// Start is on the agent's clock.
	Start time.Duration `json:"start,omitempty"`
	Stop  bool          `json:"stop,omitempty"`
	// Have is how much of the stream has arrived.
	Have int64 `json:"have,omitempty"`
}

// phase is how far an agent has come with a run.
type phase int

const (
	unassigned phase = iota
	preparing
	ready   // its connections are open
	started // it knows when to begin
	ended   // the stream is whole
)

type status struct {
	Sent time.Duration `json:"sent"`
	// Clock is the time since the agent came up. No calendar time is ever used.
	Clock time.Duration `json:"clock"`
	// Refusal says why the agent is not the coordinator's.
	Refusal string `json:"refusal,omitempty"`

	Run   int   `json:"run,omitempty"`
	Phase phase `json:"phase,omitempty"`
	// Plan is how many bytes of the run's assignment have arrived, while it is unassigned.
	Plan int `json:"plan,omitempty"`
	// Late is how long after its moment the start arrived.
	Late time.Duration `json:"late,omitempty"`
	// Failure says why the run ended before its plan did, unless it was told to stop.
	Failure string `json:"failure,omitempty"`

	// data is the stream from Offset on, or as much of its Length as fits.
	Offset int64 `json:"offset,omitempty"`
	Length int64 `json:"length,omitempty"`
	data   []byte
}

// encode writes a line of JSON and then the data, cut to fit limit.
func (s status) encode(limit int64) []byte {
	head, _ := json.Marshal(s) // numbers and strings always encode
	head = append(head, '\n')
	room := max(int(limit)-len(head), 0)
	return append(head, s.data[:min(len(s.data), room)]...)
}

func decodeStatus(message []byte) (s status, err error) {
	head, data, _ := bytes.Cut(message, []byte("\n"))
	s.data = data
	err = json.Unmarshal(head, &s)
	return s, err
}
