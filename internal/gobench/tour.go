package gobench

import (
	"context"
	"strconv"
)

// tour is one process that goes through all of a package's benchmarks, as go test does.
type tour struct {
	*child
	leaves map[string]found
	// parents are the benchmarks that the process is within.
	parents []string
	// onBoundary is called whenever the probe reports entering or leaving a benchmark.
	onBoundary func()
}

func startTour(ctx context.Context, cmd command, pattern string, items []item) (*tour, error) {
	t := &tour{leaves: map[string]found{}, onBoundary: func() {}}
	for _, it := range items {
		t.leaves[it.name] = it.found
	}
	cmd.flags = []string{"-test.bench=" + pattern}
	if procs := items[0].procs; procs > 0 {
		cmd.flags = append(cmd.flags, "-test.cpu="+strconv.Itoa(procs))
	}
	var err error
	t.child, err = cmd.start(ctx)
	return t, err
}

// reach advances the process to the start of a benchmark, running those on the way
// once. The caller leaves the benchmark with the order "skip".
func (t *tour) reach(name string) (*session, error) {
	for {
		word, rest, err := t.read()
		if err != nil {
			return nil, err
		}
		t.onBoundary()
		if word == "left" {
			if d, _ := parseDeparture(rest); len(t.parents) > 0 && d.name == t.parents[len(t.parents)-1] {
				t.parents = t.parents[:len(t.parents)-1]
			}
			continue
		}
		entered, _ := strconv.Unquote(rest)
		switch leaf, known := t.leaves[entered]; {
		case entered == name:
			return &session{child: t.child, name: name}, nil
		case known && leaf.err != nil:
			t.order("skip")
		default:
			t.parents = append(t.parents, entered)
			t.order("once")
		}
	}
}

// end lets the process finish, so that it can clean up.
func (t *tour) end(failure error) {
	if failure == nil {
		_ = (&session{child: t.child}).finish() // a round will meet the same failure
	}
	t.close()
}
