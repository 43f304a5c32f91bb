package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/reach"
	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// briefRun takes a benchmark through its usual paths.
	briefRun = 2 * time.Millisecond
	// caseTime is about what it takes to measure a case and check the answer.
	caseTime = 10 * time.Second
)

// survey finds out which benchmarks of one package the change cannot reach, at one
// GOMAXPROCS. If the head reaches no changed code or file, the base would have done
// the same, so only the head is watched.
type survey struct {
	pattern    string
	base, head []item
	// change is nil if nothing can be ruled out.
	change *reach.Change
	// visits has the benchmarks that run on both sides, in the head's order.
	visits []*visit
}

// visit is what is known of one benchmark.
type visit struct {
	*entry
	hits reach.Hits
	// afterChanged is set if it reaches no change itself, but runs after a benchmark
	// that does, and may use the state which that one left.
	afterChanged bool
}

func (v *visit) doubt(reason string) { v.hits = v.hits.With(reach.Hits{Doubt: reason}) }

// survey sets the reach of the head's benchmarks, given each suite's items.
func (p *planner) survey(ctx context.Context, suites [][][]item) {
	start := time.Now()
	p.status("looking for what has changed")
	surveys := p.surveys(ctx, suites)
	// At least half of the time is kept for measuring, as far as there are cases that need it.
	limit := func(kept time.Duration) (context.Context, context.CancelFunc) {
		if p.Total == 0 {
			return context.WithCancel(ctx)
		}
		return context.WithDeadline(ctx, start.Add(p.Total-min(kept, p.Total/2)))
	}
	early, cancel := limit(p.Total)
	defer cancel()
	var visits []*visit
	for _, s := range surveys {
		s.watchAll(early)
		visits = append(visits, s.visits...)
	}
	reached := 0
	for _, v := range visits {
		if v.hits.Any() {
			reached++
		}
	}
	for _, s := range surveys {
		if slices.ContainsFunc(s.visits, func(v *visit) bool { return v.afterChanged || v.hits.Any() && reached > 1 }) {
			p.status("taking a first look at " + filepath.Base(s.visits[0].command.path))
			s.glimpseAll(early)
		}
	}
	late, cancel := limit(time.Duration(reached) * caseTime)
	defer cancel()
	p.watchEach(late, surveys)
	for _, v := range visits {
		if v.reach.Unchanged, v.reach.Changed = !v.hits.Any(), v.hits.Changed; len(v.hits.Changed) == 0 {
			v.reach.Unproven = redact.Known(v.hits.Doubt)
		}
	}
}

func (p *planner) surveys(ctx context.Context, suites [][][]item) (all []*survey) {
	var files reach.Files
	var unknown error
	files.Edited, files.Unpaired, files.Links, unknown = build.Differences(ctx, p.sides[0], p.sides[1])
	if p.sides[0].Record.Go != p.sides[1].Record.Go {
		unknown = errors.New("the two sides are built by different Go releases")
	}
	if proc.Portable() {
		unknown = errors.New("that needs Linux, and no --portable")
	}
	bySuite := make([][]*survey, len(suites))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, items := range suites {
		if len(items) < 2 || len(items[0]) == 0 || len(items[1]) == 0 || items[0][0].unprobed+items[1][0].unprobed != "" {
			continue
		}
		g.Go(func() error {
			change, err := changeBetween(items[0][0].binary, items[1][0].binary, files, unknown)
			procs := p.CPU
			if len(procs) == 0 {
				procs = []int{0}
			}
			for _, n := range procs {
				bySuite[i] = append(bySuite[i], newSurvey(cmp.Or(p.Bench, "."), items, n, change, err))
			}
			return nil
		})
	}
	_ = g.Wait() // none fails
	return slices.DeleteFunc(slices.Concat(bySuite...), func(s *survey) bool { return len(s.visits) == 0 })
}

func changeBetween(base, head *build.Binary, files reach.Files, unknown error) (*reach.Change, error) {
	if unknown != nil {
		return nil, unknown
	}
	before, errBefore := reach.Read(base.Symbols())
	after, errAfter := reach.Read(head.Symbols())
	if errBefore != nil || errAfter != nil {
		return nil, errors.New("the linker here does not describe the programs")
	}
	return reach.Between(before, after, files)
}

func newSurvey(pattern string, items [][]item, procs int, change *reach.Change, unknown error) *survey {
	s := &survey{pattern: pattern, change: change}
	runs := map[string]bool{}
	for _, it := range items[0] {
		if it.procs == procs {
			s.base, runs[it.name] = append(s.base, it), it.err == nil && it.skipped == ""
		}
	}
	for i := range items[1] {
		it := &items[1][i]
		if it.procs != procs {
			continue
		}
		if s.head = append(s.head, *it); runs[it.name] && it.err == nil && it.skipped == "" {
			v := &visit{entry: &it.entry}
			if s.visits = append(s.visits, v); unknown != nil {
				v.doubt(unknown.Error())
			}
		}
	}
	return s
}

// watchFailure describes a failure of the survey. If the benchmark itself is at
// fault, that will show when it is measured.
func watchFailure(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return "there was no time to show that it is unchanged"
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return "it could not be watched: " + first
}

// watchAll runs every benchmark briefly, in one process. A change reached at start-up
// counts for all benchmarks, and one reached in a parent for its later sub-benchmarks.
func (s *survey) watchAll(ctx context.Context) {
	if s.change == nil || s.change.None() {
		return
	}
	cmd := s.visits[0].watchCommand(ctx)
	cmd.watch = s.change.Watch(func() {})
	defer cmd.watch.Close()
	t, err := startTour(ctx, cmd, s.pattern, s.head)
	if err == nil {
		defer func() { t.end(err) }()
	}
	met, inParent := false, map[string]reach.Hits{}
	t.onBoundary = func() {
		hits, parent := cmd.watch.Take(), ""
		if len(t.parents) > 0 {
			parent = t.parents[len(t.parents)-1]
		}
		met, inParent[parent] = met || hits.Any(), inParent[parent].With(hits)
	}
	for _, v := range s.visits {
		var session *session
		if err == nil {
			session, err = t.reach(v.name)
		}
		if err == nil {
			_, err = session.ramp(briefRun)
			v.hits = cmd.watch.Take()
			session.order("skip")
			t.parents = append(t.parents, v.name) // until its function has returned
		}
		for _, parent := range slices.Backward(append([]string{""}, t.parents...)) {
			v.hits = v.hits.With(inParent[parent])
		}
		if err != nil {
			v.hits = v.hits.With(cmd.watch.Take())
			v.doubt(watchFailure(ctx, err))
		}
		v.afterChanged, met = met && !v.hits.Any(), met || v.hits.Any()
	}
}

// watchEach reruns benchmarks that have reached no change so far, each in its own
// process. That finds code which runs only late, or only for its first user. Nothing is
// timed, so they run in parallel.
func (p *planner) watchEach(ctx context.Context, surveys []*survey) {
	var runs []func() bool
	for _, s := range surveys {
		late, clean := map[string]bool{}, map[string]bool{}
		for _, v := range s.visits {
			if v.hits.Any() || s.change.None() {
				continue
			}
			top := topName(v.name)
			if _, known := late[top]; !known {
				late[top] = s.change.MayComeLate(top)
			}
			siblings := slices.DeleteFunc(history(v.entry, nil), func(name string) bool { return !clean[name] || topName(name) != top })
			if clean[v.name] = true; late[top] {
				runs = append(runs, s.watcher(ctx, v, siblings, max(longRun, p.Benchtime)))
			} else if v.afterChanged {
				runs = append(runs, s.watcher(ctx, v, nil, briefRun))
			}
		}
	}
	var done atomic.Int64
	again := make([]bool, len(runs))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, run := range runs {
		g.Go(func() error {
			p.status(fmt.Sprintf("watching for changed code: %d of %d benchmarks", done.Add(1), len(runs)))
			again[i] = !run()
			return nil
		})
	}
	_ = g.Wait() // none fails
	for i, run := range runs {
		if again[i] {
			run()
		}
	}
}

// watcher returns a function that watches one benchmark, and reports false if it wants
// a second try: the first may have failed beside another process, or for want of history.
func (s *survey) watcher(ctx context.Context, v *visit, earlier []string, length time.Duration) func() bool {
	tried := false
	return func() bool {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		cmd := v.watchCommand(ctx)
		cmd.watch = s.change.Watch(stop)
		defer cmd.watch.Close()
		session, err := open(watching, cmd, v.name, v.procs, earlier)
		if err == nil {
			defer session.close()
			if _, err = session.ramp(length); err == nil {
				v.hits = cmd.watch.Take()
				_ = session.finish() // what the clean-up meets is not timed
				return true
			}
		}
		if v.hits = cmd.watch.Take(); v.hits.Any() {
			return true
		}
		if !tried && !errors.Is(err, errHung) {
			tried, earlier = true, history(v.entry, nil)
			return false
		}
		v.doubt(watchFailure(ctx, err))
		return true
	}
}
