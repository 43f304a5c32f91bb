package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// maxInFlight bounds connections × pipeline, and with it memory.
	maxInFlight = 1 << 20
	// maxTime keeps sums of nanoseconds far from overflow.
	maxTime = 365 * 24 * time.Hour
)

// program is a Plan that has been checked and made ready to send.
type program struct {
	Plan
	origins  []*origin
	okStatus [1000]bool
	okBody   *regexp.Regexp
	// keptBytes is how much of a body is kept, if any is.
	keptBytes int

	bodyTemplates map[bodyKey]*template.Template
	// route is nil unless there is a journey.
	route *route
}

// origin is one server and the targets that go to it. Workers share it.
type origin struct {
	address     string
	addrs       []net.Addr
	tls         *tls.Config
	connections int

	// requests stand at these positions in the plan's list of all targets.
	requests  []*request
	positions []int64
	all       int64

	// next is the number of the origin's next request, and limit the first number that this
	// job may not send. Workers share them, so that the order of targets and {{counter}} have no gaps.
	next  atomic.Int64
	limit int64
}

// drawn is how many requests have been sent. next can overshoot, since a worker adds to it before checking limit.
func (o *origin) drawn() int64 { return min(o.next.Load(), o.limit) }

// number converts the origin's own request number into the generator's.
func (o *origin) number(own int64) int64 {
	if o.all == 1 {
		return own
	}
	n := int64(len(o.requests))
	return own/n*o.all + o.positions[own%n]
}

// share is how many of the generator's first n requests go to this origin.
func (o *origin) share(n int64) int64 {
	rest, _ := slices.BinarySearch(o.positions, n%o.all)
	return n/o.all*int64(len(o.requests)) + int64(rest)
}

// Check reports what is wrong with the plan, without touching the network.
func (p Plan) Check() error {
	_, err := p.program(false)
	return err
}

func (p Plan) program(logged bool) (*program, error) {
	prog := &program{Plan: p.withDefaults(), bodyTemplates: map[bodyKey]*template.Template{}}
	if err := cmp.Or(prog.checkLimits(), prog.compileExpectations(), p.Inputs.Check()); err != nil {
		return nil, err
	}
	config, err := p.TLS.config(p.HTTP2)
	if err != nil {
		return nil, err
	}
	if p.Journey != nil {
		return prog, prog.compileJourney(func(u targets.URL) *origin { return newOrigin(u, config, 1) })
	}
	_, groups := p.groups()
	byKey := map[string]*origin{}
	for i := range p.Targets {
		turn := p.turn(i)
		t := p.Targets[turn]
		u, err := targets.ParseURL(t.URL)
		if err != nil {
			return nil, err
		}
		r := new(request)
		if err := prog.compile(r, t, u); err != nil {
			return nil, err
		}
		if r.group = groups[turn]; logged {
			r.logSuffix = logSuffix(t)
		}
		key := strconv.FormatBool(u.TLS) + u.Address
		if byKey[key] == nil {
			byKey[key] = newOrigin(u, config, len(p.Targets))
			prog.origins = append(prog.origins, byKey[key])
		}
		o := byKey[key]
		o.requests, o.positions = append(o.requests, r), append(o.positions, int64(i))
	}
	return prog, prog.shareConnections()
}

// turn is the index of the target for this part's request number i. It is the one that
// the unsplit plan would use, except in a closed loop without a count: there agents
// go at different speeds, so each cycles through all targets to keep the mix even.
func (p *Plan) turn(i int) int {
	if p.Requests == 0 && p.Rate.Mean() == 0 {
		return (i + int(p.Part.Index)) % len(p.Targets)
	}
	return int(p.Part.number(int64(i)) % int64(len(p.Targets)))
}

func newOrigin(u targets.URL, config *tls.Config, all int) *origin {
	o := &origin{address: u.Address, all: int64(all)}
	if u.TLS {
		host, _, _ := net.SplitHostPort(u.Address)
		o.tls = config.Clone()
		o.tls.ServerName = cmp.Or(config.ServerName, host)
	}
	return o
}

func (p *program) checkLimits() error {
	switch {
	case len(p.Targets) == 0:
		return usage.Errorf("there is no target to load")
	case p.Connections < 1 || p.Pipeline < 1 || p.Timeout < 0 || p.Duration < 0 || p.Requests < 0 ||
		min(p.Rate.From, p.Rate.To) < 0 || p.Part.Index < 0 || p.Part.Index >= max(p.Part.Of, 1):
		return usage.Errorf("connections, pipeline, times, counts and rates must be positive")
	case p.Connections > maxInFlight/p.Pipeline:
		return usage.Errorf("connections × pipeline is over the limit of %d requests in flight: lower one of them", maxInFlight)
	case p.Stream && p.Pipeline > 1 && !p.HTTP2:
		return usage.Errorf("in HTTP/1.1 a stream holds up all that is behind it: leave out --pipeline, or add --http2")
	case max(p.Duration, p.Timeout) > maxTime, p.Duration == 0 && p.Rate.Mean() > 0 && float64(p.Requests)/p.Rate.Mean() > maxTime.Seconds():
		return usage.Errorf("a run or a timeout may last a year at most: check -d, -t, -n and --rate")
	case p.Duration > 0 && p.schedule().total == 0:
		return usage.Errorf("at %g a second no request is due within %v: raise --rate or --duration", p.Rate.Mean(), p.Duration)
	}
	return nil
}

// shareConnections gives each origin one, and the rest in proportion to its targets.
func (p *program) shareConnections() error {
	spare := p.Connections - len(p.origins)
	if spare < 0 {
		return usage.Errorf("the targets name %d servers, and each needs a connection: use -c %[1]d or more", len(p.origins))
	}
	seen, given := 0, 0
	for _, o := range p.origins {
		seen += len(o.requests)
		extra := spare*seen/len(p.Targets) - given
		o.connections, given = 1+extra, given+extra
	}
	return nil
}

func (p *program) compileExpectations() (err error) {
	for item := range strings.SplitSeq(strings.ToLower(cmp.Or(p.ExpectStatus, DefaultStatuses)), ",") {
		first, last, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			last = first
		}
		from, _ := strconv.Atoi(strings.Replace(first, "xx", "00", 1))
		to, _ := strconv.Atoi(strings.Replace(last, "xx", "99", 1))
		if from < 100 || to < from || to >= len(p.okStatus) {
			return usage.Errorf("--expect-status: %q is not a status: write a list such as 200,3xx,401-404", item)
		}
		for status := from; status <= to; status++ {
			p.okStatus[status] = true
		}
	}
	if p.keptBytes = maxSample; p.ExpectBody != "" {
		p.keptBytes = maxChecked
		if p.okBody, err = regexp.Compile(p.ExpectBody); err != nil {
			return usage.Errorf("--expect-body: %w", err)
		}
	}
	return nil
}

func (t TLS) config(http2 bool) (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify:          t.Insecure, //nolint:gosec // only with --insecure
		ServerName:                  t.ServerName,
		DynamicRecordSizingDisabled: true, // small first records would cost a write each
	}
	if host, _, err := net.SplitHostPort(t.ServerName); err == nil {
		config.ServerName = host
	}
	if t.Insecure {
		config.MinVersion = tls.VersionTLS10
		for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	if http2 {
		config.NextProtos = []string{"h2"}
	}
	if t.CA != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(t.CA) {
			return nil, usage.Errorf("--cacert holds no certificate: give a PEM file")
		}
	}
	if t.Cert != nil {
		pair, err := tls.X509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, usage.Errorf("--cert and --key must be a matching pair of PEM files: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// resolve looks up each origin once, so that no request waits for DNS.
func (p *program) resolve(ctx context.Context, lookup func(context.Context, string) ([]net.IPAddr, error)) error {
	ctx, cancel := context.WithTimeout(ctx, max(p.Timeout, DefaultTimeout))
	defer cancel()
	for _, o := range p.dialled() {
		if p.UnixSocket != "" {
			o.addrs = []net.Addr{&net.UnixAddr{Net: "unix", Name: p.UnixSocket}}
			continue
		}
		host, portText, _ := net.SplitHostPort(o.address)
		port, _ := strconv.Atoi(portText)
		ips, err := lookup(ctx, host)
		if err != nil {
			return fmt.Errorf("%w: check the host in the URL", err)
		}
		for _, ip := range ips {
			o.addrs = append(o.addrs, &net.TCPAddr{IP: ip.IP, Zone: ip.Zone, Port: port})
		}
	}
	return nil
}
