// Calibrate measures how often twinlap is right and how long it takes, on
// changes whose true size is known, beside the usual ways to compare. It prints
// Markdown; docs/calibration.md describes the method.
//
//	go run ./benchmarks/calibrate
//	go run ./benchmarks/calibrate -cases 'work 5%' -methods twinlap -noise quiet
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

// experiment is one way to measure one known change.
type experiment struct {
	Case, Method string
	// Truth is the change that was made, as a fraction.
	Truth float64
	// Runs is the number of trials unless -runs says otherwise.
	Runs int
	// Run makes trial number n, and perhaps the next few. It fills in what was measured,
	// and leaves their name, truth and noise to the caller.
	Run func(ctx context.Context, l *lab, n int) (trials, error)
}

// singly is for a method that makes one trial at a time.
func singly(run func(context.Context, *lab, int) (trial, error)) func(context.Context, *lab, int) (trials, error) {
	return func(ctx context.Context, l *lab, n int) (trials, error) {
		t, err := run(ctx, l, n)
		return trials{t}, err
	}
}

func allExperiments() []experiment {
	return slices.Concat(
		benchExperiments(),
		httpExperiments(),
		execExperiments(),
	)
}

type options struct {
	cases, methods, noise  string
	results, twinlap, args string
	runs                   int
	limit                  time.Duration
	list, tables           bool
}

func main() {
	var o options
	flag.StringVar(&o.cases, "cases", "", "in place of the standard pass, the cases that this `regexp` matches")
	flag.StringVar(&o.methods, "methods", "", "only the methods that this `regexp` matches")
	flag.StringVar(&o.noise, "noise", "quiet,noisy", "quiet, noisy (beside a bursty CPU hog) or both")
	flag.IntVar(&o.runs, "runs", 0, "trials of each experiment (default: its own number; see -list)")
	flag.DurationVar(&o.limit, "for", 0, "start no trial after this long")
	flag.StringVar(&o.results, "results", "", "keep trials in this `file`; those that it holds count as done")
	flag.StringVar(&o.twinlap, "twinlap", "", "the `binary` to calibrate (default: build this module's)")
	flag.StringVar(&o.args, "args", "", "more `flags` for twinlap, such as --budget=15s")
	flag.BoolVar(&o.list, "list", false, "list the experiments and measure nothing")
	flag.BoolVar(&o.tables, "tables", false, "print the tables of -results and measure nothing")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	proc.Shutdown()
	if err != nil {
		fmt.Fprintln(os.Stderr, "calibrate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	chosen, err := o.series()
	if err != nil {
		return err
	}
	if o.list {
		for _, s := range chosen {
			fmt.Printf("%-28s %-24s %-6s %3d runs\n", s.Case, s.Method, s.noise, s.Runs)
		}
		return nil
	}
	log, err := openLog(o.results)
	if err != nil {
		return err
	}
	if !o.tables {
		err = measure(ctx, o, chosen, log)
	}
	printTables(os.Stdout, log.trials)
	return err
}

// series is an experiment on one kind of machine.
type series struct {
	experiment
	noise string
}

func (s series) key() key { return key{s.Case, s.Method, s.noise} }

func (o options) series() ([]series, error) {
	cases, casesErr := regexp.Compile(o.cases)
	methods, methodsErr := regexp.Compile(o.methods)
	if err := errors.Join(casesErr, methodsErr); err != nil {
		return nil, err
	}
	for noise := range strings.SplitSeq(o.noise, ",") {
		if noise != quiet && noise != noisy {
			return nil, fmt.Errorf("-noise %q: choose quiet, noisy or quiet,noisy", noise)
		}
	}
	var chosen []series
	for _, e := range allExperiments() {
		for noise := range strings.SplitSeq(o.noise, ",") {
			s := series{e, noise}
			if o.cases == "" {
				s.Runs = standardPass[s.key()]
			}
			if s.Runs > 0 && cases.MatchString(e.Case) && methods.MatchString(e.Method) {
				s.Runs = cmp.Or(o.runs, s.Runs)
				chosen = append(chosen, s)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no experiment matches; -list shows them")
	}
	return chosen, nil
}

// measure always runs the experiment that is furthest behind, so that all see the same
// changes in the machine's speed, and a run that is cut short has some of each.
func measure(ctx context.Context, o options, chosen []series, log *trialLog) error {
	l, err := newLab(ctx, o.twinlap, strings.Fields(o.args))
	if err != nil {
		return err
	}
	for start := time.Now(); o.limit == 0 || time.Since(start) < o.limit; {
		done := func(s series) float64 { return float64(len(log.trials.of(s.key()))) / float64(s.Runs) }
		next := slices.MinFunc(chosen, func(a, b series) int { return cmp.Compare(done(a), done(b)) })
		if done(next) >= 1 {
			break
		}
		n := len(log.trials.of(next.key()))
		l.noisy = next.noise == noisy
		made, err := next.Run(ctx, l, n)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", next.Case, next.Method, err)
		}
		for i, t := range made {
			t.key, t.Truth = next.key(), next.Truth
			fmt.Fprintf(os.Stderr, "%s, %s, %s, %d/%d: %s\n", t.Case, t.Method, t.Noise, n+i+1, next.Runs, t.summary())
			if err := log.add(t); err != nil {
				return err
			}
		}
	}
	return nil
}
