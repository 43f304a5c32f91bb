package gobench

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/redact"
)

// found is a benchmark that has no sub-benchmarks, or one that failed.
type found struct {
	name string
	// skipped holds the reason, if it called Skip.
	skipped string
	err     error
	// took is the time of one iteration with its set-up.
	took time.Duration
}

// search learns the names of a binary's benchmarks in the only way there is:
// by running each of them once.
type search struct {
	found []found
	// over holds the benchmarks that are done with, which a restart after a crash skips.
	over   map[string]bool
	status func(string)
}

func discover(ctx context.Context, cmd command, pattern string, status func(string)) ([]found, error) {
	cmd.flags = []string{"-test.bench=" + pattern}
	s := search{over: map[string]bool{}, status: status}
	for {
		inside, err := s.run(ctx, cmd)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case inside == "":
			return s.found, err
		}
		s.over[inside] = true
		s.found = append(s.found, found{name: inside, err: err})
	}
}

// run goes through one process. If that dies within a benchmark, run names it.
func (s *search) run(ctx context.Context, cmd command) (inside string, err error) {
	c, err := cmd.start(ctx)
	if err != nil {
		return "", err
	}
	defer c.close()

	var stack []string
	var entered time.Time
	failures := false
	for {
		word, rest, err := c.read()
		switch {
		case err != nil && len(stack) > 0:
			return stack[len(stack)-1], err
		case errors.Is(err, errExited), err != nil && failures:
			return "", nil
		case err != nil:
			return "", err
		case word == "enter":
			name, _ := strconv.Unquote(rest)
			stack, entered = append(stack, name), time.Now()
			if s.over[name] {
				c.order("skip")
				continue
			}
			s.status("finding benchmarks: " + caseName(topName(name)))
			c.order("once")
		case word == "left":
			d, err := parseDeparture(rest)
			if err != nil {
				return "", err
			}
			stack = stack[:len(stack)-1]
			failures = failures || d.status == "failed"
			s.record(d, time.Since(entered))
		}
	}
}

func (s *search) record(d departure, took time.Duration) {
	if s.over[d.name] {
		return
	}
	s.over[d.name] = true
	switch d.status {
	case "ran":
		s.found = append(s.found, found{name: d.name, took: took})
	case "skipped":
		s.found = append(s.found, found{name: d.name, skipped: strings.TrimSpace("skipped " + strings.TrimSpace(redact.Output(d.output)))})
	case "failed":
		s.found = append(s.found, found{name: d.name, err: failure(d.name+" failed", d.output)})
	}
}

// caseName drops the prefix that every benchmark has.
func caseName(benchmark string) string {
	if name := strings.TrimPrefix(benchmark, "Benchmark"); name != "" && name[0] != '/' {
		return name
	}
	return benchmark
}
