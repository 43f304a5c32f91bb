package settings

import (
	"context"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/twinlap/twinlap/internal/debugpages"
	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	defaultDuration = 10 * time.Second
	// A search takes about a dozen steps.
	defaultStep = 3 * time.Second
	// debugPatience is the timeout for --debug pages: enough for an overloaded server.
	debugPatience = 3 * time.Second
)

// Load is the settings of "load".
type Load struct {
	// Latencies asks for the full table of percentiles.
	Latencies bool
	// Debug is nil without --debug. Measurement sets it.
	Debug      *debugpages.Pages
	Prometheus Prometheus

	set         *Set
	request     request
	debug       string
	measurement load.Measurement
	pace        load.Pace
	generator   Generator
	coordinator fleet.Coordinator
}

// NewLoad declares the flags of "load" in s.
func NewLoad(s *Set) *Load {
	l := &Load{set: s}
	s.VarP(seconds(&l.pace.Duration, 0), "duration", "d", "how long to send; a bare number is seconds (default 10s, or 3s a step with --find-max)")
	s.VarP(count(&l.pace.Requests, 0), "requests", "n", "send exactly this many, with no time limit unless -d is given too")
	l.request.declare(s)
	s.Var(many(&l.measurement.Checks, load.ParseCheck), "fail-on", "exit with 3 if `EXPR` holds, such as 'p99>20ms', 'failed>0.1%' or 'rate<5000' (repeatable)")
	s.mark(name, "fail-on")
	s.BoolVar(&l.measurement.FindMax, "find-max", false, "search for the highest rate at which no --fail-on check trips")
	s.BoolVarP(&l.Latencies, "latencies", "l", false, "print the full percentile table")
	s.StringVar(&l.debug, "debug", "", "follow the server's heap, goroutines and collections: the `ADDRESS` of its vars and pprof, or a path such as /debug")
	s.mark(url, "debug")
	l.Prometheus.Declare(s)
	l.generator.Declare(s)
	s.Var(count(&l.coordinator.Agents, 0), "agents", "have `N` agents share the load; each runs 'twinlap agent'")
	DeclareLink(s, &l.coordinator.Link)
	return l
}

// Measurement checks the settings, and reads the files that they name.
func (l *Load) Measurement(ctx context.Context, version string) (m load.Measurement, err error) {
	m, urls := l.measurement, l.set.Words
	switch {
	case len(urls) > 1:
		return m, usage.Errorf("load takes one URL, and was given %d words: list several in --targets, or compare them with 'twinlap http'", len(urls))
	case len(urls) == 1 && l.request.targetsFile != "":
		return m, usage.Errorf("give a URL or --targets, not both")
	case m.FindMax && (l.pace.Requests > 0 || l.generator.log != ""):
		return m, usage.Errorf("--find-max makes many runs, so it takes neither --requests nor --log; -d sets the length of each")
	case len(urls) == 0 && l.request.listFile() == "":
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return m, usage.Errorf("name what to load, as in 'twinlap load localhost:8080/', or use --targets")
		}
		l.request.targetsFile = "-"
	}
	if err := l.checkFleet(version); err != nil {
		return m, err
	}
	// A pipe that stays open must not keep an interrupt waiting.
	read := make(chan error, 1)
	var plan load.Plan
	go func() {
		var err error
		plan, err = l.request.plan()
		read <- err
	}()
	select {
	case <-ctx.Done():
		return m, ctx.Err()
	case err := <-read:
		if err != nil {
			return m, err
		}
	}
	if m.Plan = plan; len(urls) == 1 && plan.Journey != nil {
		if m.Plan, err = plan.At(urls[0]); err != nil {
			return m, err
		}
	} else if len(urls) == 1 {
		m.Plan.Targets = []load.Target{l.request.target(urls[0])}
	}
	if m.Plan.Duration, m.Plan.Requests = l.pace.Duration, l.pace.Requests; l.pace == (load.Pace{}) {
		if m.Plan.Duration = defaultDuration; m.FindMax {
			m.Plan.Duration = defaultStep
		}
	}
	if err := m.Plan.Check(); err != nil {
		return m, err
	}
	if m.Plan, err = l.request.call.Complete(ctx, m.Plan); err != nil {
		return m, err
	}
	return m, l.findDebugPages(m.Plan)
}

func (l *Load) findDebugPages(plan load.Plan) error {
	if l.debug == "" {
		return nil
	}
	folder, err := debugURL(plan.Targets[0].URL, l.debug)
	if err != nil {
		return usage.Errorf("--debug: %w", err)
	}
	l.Debug = debugpages.New(folder, plan, debugPatience)
	return nil
}

func (l *Load) checkFleet(version string) error {
	c, given := &l.coordinator, l.set.Changed
	switch {
	case c.Agents == 0 && c.URL+c.Credentials+c.CA+c.Cert+c.Key == "":
		return nil
	case c.Agents < 1 || c.Agents > fleet.MaxAgents:
		return usage.Errorf("say how many agents are to send the load, with --agents from 1 to %d", fleet.MaxAgents)
	case given("log"):
		return usage.Errorf("agents send back histograms and not single requests: give --log to each 'twinlap agent'")
	case given("workers") || given("portable"):
		return usage.Errorf("each agent has its own --workers and --portable: give them to 'twinlap agent'")
	}
	return CompleteLink(&c.Link, version)
}

// Runner returns what sends the load: agents, or else this machine. Call finish afterwards.
func (l *Load) Runner(notify func(string)) (run load.Runner, finish func() error, err error) {
	if c := &l.coordinator; c.Agents > 0 {
		c.Notify = notify
		return c.Run, func() error {
			c.Close()
			return nil
		}, nil
	}
	options, closeLog, err := l.generator.Open(os.O_TRUNC)
	return load.Local(options), closeLog, err
}

// AgentWarnings returns the warnings about agents so far.
func (l *Load) AgentWarnings() []string { return l.coordinator.Warnings }
