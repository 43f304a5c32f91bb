// Package load paces, times and counts HTTP requests.
//
// A Plan says what to send. A Generator sends it, in one run or in many short
// slices, and counts into a Tally. Tallies add up exactly, so a Measurement
// turns those of one machine or of many into the same result.
package load

import (
	"slices"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/usage"
)

type (
	// Target is one request: a method, URL, headers and body.
	Target = targets.Target
	// Header is one header line.
	Header = targets.Header
)

// Defaults for the fields of a Plan that are left zero.
const (
	DefaultConnections = 125
	DefaultTimeout     = 10 * time.Second
)

// DefaultStatuses count as ok unless a plan says otherwise.
const DefaultStatuses = "2xx,3xx"

// Plan is everything that decides which requests are sent, and when. It names
// no file, and survives encoding as JSON.
type Plan struct {
	// Targets are used in turn.
	Targets []Target `json:"targets"`
	// Headers are added to every target. One replaces a target's own header of
	// the same name only where two make no sense: Host.
	Headers []Header `json:"headers,omitempty"`
	// Templates turns on {{counter}}, {{uuid}}, {{random MIN MAX}} and the names of Inputs.
	Templates bool            `json:"templates,omitempty"`
	Inputs    template.Inputs `json:"inputs,omitzero"`
	// Journey is set by WithJourney. The Pace then counts journeys.
	Journey *Journey `json:"journey,omitempty"`
	// Stream counts the events of each response. Timeout is then the longest silence,
	// and a stream that still flows at the end of Duration is ok.
	Stream bool `json:"stream,omitempty"`

	Pace
	// Connections is the most sockets open at once.
	Connections int `json:"connections"`
	// Pipeline is the most requests in flight on one connection; zero means 1.
	Pipeline int `json:"pipeline,omitempty"`
	// Timeout runs from the moment a request is sent.
	Timeout time.Duration `json:"timeout"`

	HTTP2       bool `json:"http2,omitempty"`
	NoKeepAlive bool `json:"no_keepalive,omitempty"`
	// UnixSocket is dialled in place of every target's host.
	UnixSocket string `json:"unix_socket,omitempty"`
	TLS        TLS    `json:"tls,omitzero"`

	// ExpectStatus lists the successful statuses, as in "200,3xx,401-404". The
	// default is DefaultStatuses. ExpectBody is a regular expression.
	ExpectStatus string `json:"expect_status,omitempty"`
	ExpectBody   string `json:"expect_body,omitempty"`

	// Part is set by Split.
	Part Part `json:"part,omitzero"`
}

// TLS holds the settings for https targets. Certificates and keys are PEM.
type TLS struct {
	Insecure   bool   `json:"insecure,omitempty"`
	ServerName string `json:"server_name,omitempty"`
	CA         []byte `json:"ca,omitempty"`
	Cert       []byte `json:"cert,omitempty"`
	Key        []byte `json:"key,omitempty"`
}

// Part selects every Of-th request of a plan, starting with number Index.
// The zero Part is the whole.
type Part struct {
	Index int64 `json:"index"`
	Of    int64 `json:"of"`
}

// number converts the part's own request number into the whole plan's.
func (p Part) number(own int64) int64 { return own*max(p.Of, 1) + p.Index }

// share is how many of the plan's first n requests fall to this part.
func (p Part) share(n int64) int64 {
	if n <= p.Index {
		return 0
	}
	return (n-p.Index-1)/max(p.Of, 1) + 1
}

// Split divides a whole plan into n that together send exactly its requests,
// at its moments and with its counter values. Each part keeps the Pace of the
// whole, and has its own share of Connections.
func (p Plan) Split(n int) ([]Plan, error) {
	addresses, err := p.Addresses()
	if err != nil {
		return nil, err
	}
	p = p.withDefaults()
	if need := n * p.leastConnections(len(addresses)); p.Connections < need {
		return nil, usage.Errorf("%d connections cannot be shared by %d agents: use -c %d or more", p.Connections, n, need)
	}
	parts := make([]Plan, n)
	for i := range parts {
		parts[i] = p
		parts[i].Part = Part{Index: int64(i), Of: int64(n)}
		parts[i].Connections = int(parts[i].Part.share(int64(p.Connections)))
	}
	return parts, nil
}

// leastConnections is the fewest that one agent needs: one for each server. With a
// journey, Connections counts users, and one user connects to every server.
func (p *Plan) leastConnections(servers int) int {
	if p.Journey != nil {
		return 1
	}
	return servers
}

// Addresses lists all that the plan would dial, each once: "host:port" with
// the host in lower case and not yet resolved, or "unix:PATH". Neither a
// template nor a Host header can change them, and no redirect is followed to any other.
func (p Plan) Addresses() ([]string, error) {
	if p.UnixSocket != "" {
		return []string{"unix:" + p.UnixSocket}, nil
	}
	var addresses []string
	for _, t := range p.Targets {
		u, err := targets.ParseURL(t.URL)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, u.Address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

// At aims the plan at another server, such as "http://127.0.0.1:8080". Each
// target keeps its path and query. Its URL may be a bare path.
func (p Plan) At(base string) (Plan, error) {
	p.Targets = slices.Clone(p.Targets)
	for i, t := range p.Targets {
		path := t.URL
		if !strings.HasPrefix(path, "/") {
			u, err := targets.ParseURL(t.URL)
			if err != nil {
				return Plan{}, err
			}
			path = u.Path
		}
		p.Targets[i].URL = strings.TrimSuffix(base, "/") + path
	}
	return p, nil
}

// OnlyRedirected reports whether every answer was a redirect, and the user did not
// ask for those. The page itself was then never loaded.
func (p Plan) OnlyRedirected(t *Tally) bool {
	return p.ExpectStatus == "" && (p.Journey == nil || !p.Journey.StatesStatus) && t.Redirects() == 1
}

func (p Plan) withDefaults() Plan {
	if p.Connections == 0 {
		p.Connections = DefaultConnections
	}
	if p.Pipeline == 0 {
		p.Pipeline = 1
	}
	if p.Timeout == 0 {
		p.Timeout = DefaultTimeout
	}
	return p
}
