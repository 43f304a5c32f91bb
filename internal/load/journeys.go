package load

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twinlap/twinlap/internal/load/journey"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Journey is a file of steps, and what must be known of it without parsing it.
type Journey struct {
	journey.File
	// Steps names each, without secrets.
	Steps []string `json:"steps"`
	// Delay is that of all steps together.
	Delay time.Duration `json:"delay,omitempty"`
	// StatesStatus is set if any step says which status to expect.
	StatesStatus bool `json:"states_status,omitempty"`
}

// WithJourney returns a plan in which each connection is a user who walks the script.
// It has a target for each step, whose URL goes before the step's path.
func (p Plan) WithJourney(file journey.File, script *journey.Script) Plan {
	p.Journey, p.Targets = &Journey{File: file}, nil
	for i, s := range script.Steps {
		p.Targets = append(p.Targets, s.Target)
		p.Journey.Steps = append(p.Journey.Steps, fmt.Sprintf("%d. %s", i+1, targetName(Target{Method: s.Target.Method, URL: s.WrittenURL})))
		p.Journey.Delay += s.Delay
		p.Journey.StatesStatus = p.Journey.StatesStatus || s.StatesStatus
	}
	return p
}

// route is a Journey made ready to walk. Workers share it.
type route struct {
	*journey.Script
	// Each step has a server, and that server's index in origins.
	servers  []targets.URL
	originOf []int
	// origins[0] is the first step's. Its lanes pace the journeys.
	origins []*origin
	// shared are the plan's headers, which are filled in once for each journey.
	shared      []field
	logSuffixes [][]byte
}

// compileJourney parses the journey and finds its servers. Its steps are compiled only as they are sent.
func (p *program) compileJourney(newOrigin func(targets.URL) *origin) (err error) {
	switch {
	case p.Pipeline > 1:
		return usage.Errorf("each step of a journey waits for the one before: leave out --pipeline, and raise -c for more users")
	case p.ExpectBody != "":
		return usage.Errorf("a journey has its own asserts: write --expect-body as 'body matches \"…\"' under [Asserts]")
	case p.Stream:
		return usage.Errorf("a step needs its whole response: give --journey or --stream, not both")
	}
	r := new(route)
	if r.Script, err = p.Journey.Parse(p.Inputs); err != nil {
		return err
	}
	if len(r.Steps) != len(p.Targets) || len(r.Steps) != len(p.Journey.Steps) {
		return usage.Errorf("a journey needs one target for each step")
	}
	for i, t := range p.Targets {
		u, err := targets.ParseURL(t.URL)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(r.origins, func(o *origin) bool { return o.address == u.Address && (o.tls != nil) == u.TLS })
		if at < 0 {
			o := newOrigin(u)
			o.connections, o.positions, o.requests = p.Connections, []int64{0}, []*request{{closes: p.NoKeepAlive}}
			at, r.origins = len(r.origins), append(r.origins, o)
		}
		r.servers, r.originOf = append(r.servers, u), append(r.originOf, at)
		r.logSuffixes = append(r.logSuffixes, logSuffix(Target{Method: t.Method, URL: r.Steps[i].WrittenURL}))
	}
	for _, h := range p.Headers {
		value, err := p.parseTemplate(h.Value, template.Header)
		if err != nil {
			return err
		}
		r.shared = append(r.shared, field{h.Name, value})
	}
	// A walker fills in templates and adds the plan's headers, so compile must not do either again.
	p.route, p.origins, p.keptBytes, p.Templates, p.Headers = r, r.origins[:1], journey.MaxBody+1, false, nil
	return p.rehearse()
}

// rehearse refuses a step that could never be sent.
func (p *program) rehearse() error {
	walker := p.route.NewWalker(p.route.servers)
	walker.Begin(1, p.route.appendShared(nil, 1))
	for i := range p.route.Steps {
		if r := walker.Rehearse(i); r != nil {
			if err := p.compile(new(request), r.Target, r.URL); err != nil {
				return p.route.Blame(i, err)
			}
		}
	}
	return nil
}

func (r *route) appendShared(dst []Header, counter int64) []Header {
	for i := range r.shared {
		value, fixed := r.shared[i].value.Fixed()
		if !fixed {
			value = string(r.shared[i].value.Append(nil, counter))
		}
		dst = append(dst, Header{Name: r.shared[i].name, Value: value})
	}
	return dst
}

// dialled lists the origins that are paced, and then a journey's others.
func (p *program) dialled() []*origin {
	if p.route != nil {
		return p.route.origins
	}
	return p.origins
}

// JourneyTally counts whole journeys, as a Tally does requests.
type JourneyTally struct {
	Sent int64 `json:"sent,omitempty"`
	Outcomes
	// Failures counts each place and reason.
	Failures map[string]int64 `json:"failures,omitempty"`
}

func (t *JourneyTally) addFailure(reason string, n int64) {
	const most = 200
	if t.Failures == nil {
		t.Failures = map[string]int64{}
	}
	if _, seen := t.Failures[reason]; !seen && len(t.Failures) >= most {
		reason = "other reasons"
	}
	t.Failures[reason] += n
}

func (t *JourneyTally) merge(other *JourneyTally) {
	t.Sent += other.Sent
	t.Outcomes.merge(&other.Outcomes)
	for reason, n := range other.Failures {
		t.addFailure(reason, n)
	}
}

func (t *JourneyTally) reset() {
	t.Sent = 0
	t.Outcomes.reset()
	clear(t.Failures)
}

// paced gives the counts of what -n and --rate count: journeys if there are any, or else requests.
func (t *Tally) paced() (sent int64, ended *Outcomes) {
	if t.Journeys.Sent > 0 {
		return t.Journeys.Sent, &t.Journeys.Outcomes
	}
	return t.Sent, &t.Outcomes
}

// CountByJourney puts the counts and latencies of journeys, if there are any, in place of those of requests.
func (t *Tally) CountByJourney() {
	if t.Journeys.Sent > 0 {
		t.Sent = t.Journeys.Sent
		t.reset()
		t.merge(&t.Journeys.Outcomes)
	}
}

func (t *JourneyTally) result(unsent int64, elapsed time.Duration) *result.Journeys {
	return &result.Journeys{
		Requests: t.counts(t.Sent, unsent),
		Rate:     perSecond(t.OK, elapsed), Latency: summarise(&t.Latency), Failures: maps.Clone(t.Failures),
	}
}
