package gobench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/result"
)

// This file is the fallback for Go releases that the probe does not fit: it runs an
// unmodified test binary with the usual flags, and parses its output.

// resultLine finds a result even after output that lacked its newline.
var resultLine = regexp.MustCompile(`Benchmark\S* *\t *\d+\t.*`)

// results runs the binary to its end, and hands each result to found.
func (c command) results(ctx context.Context, benchtime string, found func(name string, s compare.Sample)) error {
	// Only with -test.v are a name and its result printed at once.
	c.flags = append(slices.Clip(c.flags), "-test.v", "-test.benchmem", "-test.benchtime="+benchtime)
	ch, err := c.spawn(ctx, func(cmd *exec.Cmd, _, answers *os.File) (*sharedClock, error) {
		cmd.Stdout = answers
		return nil, nil
	})
	if err != nil {
		return err
	}
	defer ch.close()
	const quotedLines = 20
	var last []string
	for {
		word, rest, err := ch.read()
		if errors.Is(err, errExited) {
			return nil
		} else if err != nil {
			return errors.Join(err, failure("", strings.Join(last, "\n")))
		}
		last = append(last[max(0, len(last)-quotedLines):], word+" "+rest)
		if line := resultLine.FindString(word + " " + rest); line != "" {
			if reader := benchfmt.NewReader(strings.NewReader(line), ""); reader.Scan() {
				if r, ok := reader.Result().(*benchfmt.Result); ok {
					found("Benchmark"+string(r.Name), sampleOf(r))
				}
			}
		}
	}
}

func sampleOf(r *benchfmt.Result) compare.Sample {
	costs := map[string]float64{}
	for _, v := range r.Values {
		if v.OrigUnit != "" && v.Unit != result.SecPerOp {
			v.Unit, v.Value = v.OrigUnit, v.OrigValue // as the probe gives them
		}
		costs[v.Unit] = v.Value
	}
	return compare.Sample{Costs: costs}
}

func discoverUnprobed(ctx context.Context, cmd command, pattern string, status func(string)) (all []found, err error) {
	// With one processor, no number is added to the names.
	cmd.flags = []string{"-test.bench=" + pattern, "-test.cpu=1"}
	err = cmd.results(ctx, "1x", func(name string, _ compare.Sample) {
		status("finding benchmarks: " + caseName(name))
		all = append(all, found{name: name})
	})
	return all, err
}

func (s *subject) runUnprobed(ctx context.Context, r compare.Round, length time.Duration, aged bool) ([]compare.Sample, error) {
	samples := make([]compare.Sample, len(r.Variants))
	for _, i := range r.Rand.Perm(len(r.Variants)) {
		e := s.entries[r.Variants[i]]
		// Here each earlier benchmark takes as long as the one that is wanted.
		history := e.historyIf(aged)
		names := append(slices.Clone(history[:min(len(history), 2)]), e.name)
		err := e.command.selecting(names, e.procs).results(ctx, length.String(), func(name string, s compare.Sample) {
			procs, named := strings.CutPrefix(name, e.name)
			if _, err := strconv.Atoi(procs); named && (procs == "" || err == nil) {
				samples[i] = s
			}
		})
		if err == nil && samples[i].Costs == nil {
			err = fmt.Errorf("%s printed no result", e.name)
		}
		if err != nil {
			return nil, e.fault(err, false)
		}
	}
	return samples, nil
}
