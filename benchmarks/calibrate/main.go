// Calibrate measures how often twinlap is right and how long it takes, on
// changes whose true size is known, beside the usual ways to compare. It prints
// Markdown; docs/calibration.md describes the method.
//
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
	// Run makes trial number n. It fills in what was measured, and may leave the
	// trial's name, truth and noise to the caller.
	Run func(ctx context.Context, l *lab, n int) (trial, error)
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
	flag.StringVar(&o.cases, "cases", "", "only the cases that this `regexp` matches")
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
	chosen, err := o.experiments()
	if err != nil {
		return err
	}
	if o.list {
		for _, e := range chosen {
			fmt.Printf("%-28s %-24s %3d runs\n", e.Case, e.Method, e.Runs)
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

func (o options) experiments() ([]experiment, error) {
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
	var chosen []experiment
	for _, e := range allExperiments() {
		if cases.MatchString(e.Case) && methods.MatchString(e.Method) {
			e.Runs = cmp.Or(o.runs, e.Runs)
			chosen = append(chosen, e)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no experiment matches; -list shows them")
	}
	return chosen, nil
}

// measure always runs the experiment that is furthest behind, so that all meet
// the same hours of the machine, and a run that is cut short has some of each.
func measure(ctx context.Context, o options, chosen []experiment, log *trialLog) error {
	l, err := newLab(ctx, o.twinlap, strings.Fields(o.args))
	if err != nil {
		return err
	}
	for start := time.Now(); o.limit == 0 || time.Since(start) < o.limit; {
		var next experiment
		var nextKey key
		least := 1.0
		for _, e := range chosen {
			for noise := range strings.SplitSeq(o.noise, ",") {
				k := key{e.Case, e.Method, noise}
				if done := float64(len(log.trials.of(k))) / float64(e.Runs); done < least {
					next, nextKey, least = e, k, done
				}
			}
		}
		if least == 1 {
			break
		}
		n := len(log.trials.of(nextKey))
		l.noisy = nextKey.Noise == noisy
		t, err := next.Run(ctx, l, n)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", next.Case, next.Method, err)
		}
		t.key, t.Truth = nextKey, next.Truth
		fmt.Fprintf(os.Stderr, "%s, %s, %s, %d/%d: %s\n", t.Case, t.Method, t.Noise, n+1, next.Runs, t.summary())
		if err := log.add(t); err != nil {
			return err
		}
	}
	return nil
}
